"""The causes that lie in a module: missing, not what it claims, or not given what it needs."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import BinaryIO, TypeVar
from urllib.parse import unquote

from probar_tui.core.text import nearest
from probar_tui.diagnosis.report import Report
from probar_tui.diagnosis.visit import Fetched, Visit, is_probe, name_of, source_of
from probar_tui.wasm.checks import GENERATED, Diagnostic, check_file, check_imports, impostor, stale_glue
from probar_tui.wasm.contents import Import, read_exports, read_imports

T = TypeVar("T")

_NOT_A_FUNCTION = re.compile(r"\b(?:wasm\w*|exports)(?:\.|\[['\"])([\w$]+)['\"\]]* is not a function")
_PREBUNDLED = "/.vite/deps/"
_EXCLUDE_IT = "Add its package to optimizeDeps.exclude in Vite's config."
_NAMED_IMPORT = re.compile(r"""Import #\d+ (?:module=)?"([^"]*)"(?: (?:function=)?"([^"]*)")?""")


def read(module: Fetched | None, reader: Callable[[BinaryIO], T]) -> T | None:
    if module and module.open:
        with suppress(OSError, ValueError), module.open() as file:
            return reader(file)
    return None


def named(subject: str, diagnostic: Diagnostic) -> Diagnostic:
    return diagnostic._replace(what=f"{subject} {diagnostic.what}.")


def missing(request: Fetched, code: str) -> Diagnostic:
    name = f"'{name_of(request.path)}'"
    if request.status != 404 and request.problem:
        return Diagnostic(
            code, f"{name} did not load ({request.status}): {request.problem.message}", request.problem.hint
        )
    if _PREBUNDLED in request.path:
        return Diagnostic(code, f"{name} is missing: Vite's pre-bundling left it behind.", _EXCLUDE_IT)
    if similar := request.similar():
        asked, remedy = unquote(request.path), "Correct the address, or the file's name."
        if asked.endswith(f"/{similar[0]}"):
            folder = asked.removesuffix(similar[0])
            if unquote(request.referrer).startswith(folder):  # A relative address, on a route of a single-page app.
                remedy = f"The page names it by a relative path. Write '/{similar[0]}', or add <base href=\"/\">."
            else:
                remedy = f"If it is built to be served there, pass --base {folder}."
        elif f"/{similar[0]}" in (f"{asked}.gz", f"{asked}.br"):
            remedy = "Unpack that, or ask for it by its full name and list it under 'encodings' in probar.yaml."
        return Diagnostic(code, f"{name} is missing (404), but there is '{similar[0]}'.", remedy)
    remedy = request.problem.hint if request.problem else "Check its address, and that the build wrote it."
    return Diagnostic(code, f"{name} is missing ({request.status or 'no answer'}).", remedy)


def module_causes(
    visit: Visit, fetched: Sequence[Fetched], errors: list[Report], *, ailing: bool
) -> Iterator[tuple[Diagnostic, Report | None]]:
    """Each with the report that it explains. An app that works may have tried a module and then taken another."""
    if not ailing and visit.counts["instantiated"]:
        loaded = {source_of(report, fetched) for report in visit.said("instantiated")}
        fetched = [other for other in fetched if other not in loaded and other.status < 400]
    latest = {other.path: other for other in fetched}
    for request in latest.values():
        if request.is_module and request.status >= 400:
            yield missing(request, "module-missing"), None
        elif request.is_module and request.destination == "script":
            what = f"'{name_of(request.path)}' is imported like JavaScript, which only a bundler can do."
            yield (
                Diagnostic("module-needs-bundler", what, "Build for the web, as with `wasm-pack build --target web`."),
                None,
            )
    for refusal in visit.said("refused"):
        module = source_of(refusal, fetched)
        thrown = any(error.text == refusal.text for error in visit.said("uncaught"))
        # Libraries fall back to a buffer when streaming is refused.
        recovered = visit.counts["instantiated"] and ("MIME" in refusal.text or not (module or ailing))
        if (thrown or not (is_probe(refusal, fetched) or recovered)) and (diagnostic := _why_refused(refusal, module)):
            yield diagnostic, refusal
    for error in errors:
        wanted = _NOT_A_FUNCTION.search(error.text)
        if diagnostic := (wanted and _lacks_export(wanted[1], visit, fetched)) or _minified_apart(
            error, visit, fetched
        ):
            yield diagnostic, error


def _why_refused(refusal: Report, module: Fetched | None) -> Diagnostic | None:
    """`None` where the module is not at fault."""
    name = f"'{name_of(module.path if module else refusal.url)}'" if module or refusal.url else "The module"
    if (refusal.status or 0) >= 400 or (module and module.status >= 400):
        if not (module or refusal.url):  # The app made the response itself, from one whose request is reported.
            return None
        return missing(module or Fetched(refusal.url, int(refusal.status or 0)), "module-missing")
    if _PREBUNDLED in (module.path if module else refusal.url):  # Vite answers with the app's page.
        return Diagnostic("module-missing", f"{name} is missing: Vite's pre-bundling left it behind.", _EXCLUDE_IT)
    diagnostic = read(module, check_file) or (
        impostor(refusal.head.encode("latin-1", "replace")) if refusal.head else None
    )
    if diagnostic := diagnostic or (impostor(b"<") if refusal.type.startswith("text/html") else None):
        return named(name, diagnostic)
    text = refusal.text.partition("(): ")[2] or refusal.text
    if "MIME" in text:
        what = f"{name} is sent as '{refusal.type}', and streaming needs application/wasm."
        return Diagnostic("module-wrong-type", what, "End its name in .wasm, or set the type on its server.")
    if refusal.text.startswith("LinkError") or "import" in text.lower():
        return named(name, _why_unlinked(refusal, module, text))
    if refusal.text.startswith("CompileError") and not re.search(r"Security Policy|CSP|[Oo]ut of memory", text):
        if re.search(r"past end|fell off end|unexpected end|BufferSource argument is empty", text):
            return named(name, Diagnostic("module-cut-short", f"is cut short: {text}", "Build or fetch it again."))
        remedy = "Build it again; if it uses a new feature of WebAssembly, update the browser or turn that off."
        return Diagnostic("module-invalid", f"{name} does not compile: {text}.", remedy)
    return None


def _why_unlinked(refusal: Report, module: Fetched | None, text: str) -> Diagnostic:
    imports = read(module, read_imports)
    first = _NAMED_IMPORT.search(text)
    if first and first[1].startswith("wasm:"):
        remedy = 'Compile it with the option {builtins: ["js-string"]}, in a browser that has them.'
        return Diagnostic("import-missing", f"imports from '{first[1]}', which the browser did not provide", remedy)
    if imports is None and first:
        imports = [Import(first[1], first[2] or "*", "")]
    imports = [wanted for wanted in imports or () if wanted.module != refusal.constants]
    if diagnostic := check_imports(imports, refusal.provided) if imports and refusal.provided is not None else None:
        return diagnostic
    remedy = (
        "Give it a value of the kind and size that it was built for; if the JavaScript is generated, build both again."
    )
    culprit = f"its import {first[1]}.{first[2]}" if first and first[2] else "one of its imports"
    return Diagnostic("import-mismatch", f"does not accept {culprit}: {text}", remedy)


def _lacks_export(name: str, visit: Visit, fetched: Sequence[Fetched]) -> Diagnostic | None:
    modules = {source_of(report, fetched) for report in visit.said("instantiated")}
    exports = [read(module, read_exports) for module in modules if module]
    if not exports or any(found is None or any(export.name == name for export in found) for found in exports):
        return None
    subject = " or ".join(sorted(f"'{name_of(module.path)}'" for module in modules if module))
    names = [export.name for found in exports for export in found or ()]
    if (near := nearest(name, names, 1)) and not any(map(GENERATED.match, names)):
        remedy = "Correct the call; if the JavaScript is generated, build both again."
        return Diagnostic("export-missing", f"{subject} has no export '{name}', but there is '{near[0]}'.", remedy)
    return named(subject, stale_glue(f"the JavaScript calls {name}, which the module does not export"))


def _minified_apart(error: Report, visit: Visit, fetched: Sequence[Fetched]) -> Diagnostic | None:
    """Detects minified Emscripten glue from another build. Matching glue offers exactly what the module imports."""
    for made in visit.said("instantiated") if "is not a function" in error.text else ():
        module, offered = source_of(made, fetched), (made.provided or {}).get("a")
        wanted = {other.name for other in read(module, read_imports) or () if other.module == "a"}
        if module and offered and wanted and wanted != offered:
            evidence = f"the glue offers {len(offered)} imports, and the module takes {len(wanted)}"
            return named(f"'{name_of(module.path)}'", stale_glue(evidence))
    return None
