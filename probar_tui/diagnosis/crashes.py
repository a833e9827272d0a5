"""What an error says of itself, where no request or module accounts for it."""

import re
from collections.abc import Iterator, Sequence

from probar_tui.core.frames import Stack
from probar_tui.diagnosis.modules import missing, read
from probar_tui.diagnosis.remedies import known_error, trap_remedy
from probar_tui.diagnosis.report import Report
from probar_tui.diagnosis.runtimes.base import brief
from probar_tui.diagnosis.stacks.resolver import Stacks
from probar_tui.diagnosis.visit import Fetched, Visit, name_of, path_of
from probar_tui.wasm.checks import Diagnostic
from probar_tui.wasm.contents import read_exports

IS_MODULE = re.compile(
    r"import statement outside a module|(import|export) declarations may only|'?import\.meta'? (outside|may only)"
    r"|Unexpected (token|keyword) 'export'"
)
_BUG = re.compile(
    r"\b(RuntimeError|ReferenceError): |\bTypeError: .*(is not a (function|constructor)|Cannot read prop|is undefined)"
)
_FOR_NODE = re.compile(r"ReferenceError: (require|module|exports|__dirname) is not defined")
_TOO_EARLY = re.compile(
    r"""of undefined \(reading '([\w$]+)'|property "([\w$]+)", wasm is undefined|`(\w+)` called before runtime init"""
)


def errors_of(visit: Visit, *, started: bool) -> list[Report]:
    """The uncaught errors, and the logged ones if they are plain bugs or the app has not started.

    Logged errors count because apps often end in `.catch(console.error)`.
    """
    logged = (report for report in visit.said("log") if report.level == "error" and report.stack)
    return visit.said("uncaught") + [report for report in logged if _BUG.search(report.text) or not started]


def failed_fetch(fetched: Sequence[Fetched]) -> str:
    """A sentence on data that the app asked for and did not get, which may or may not be why it failed."""
    latest = {other.path: other for other in fetched if other.destination in ("empty", "fetch", "xhr")}
    failed = next((request for request in latest.values() if request.status >= 400), None)
    return f" It may be because {missing(failed, '').what}" if failed else ""


def crashes(visit: Visit, errors: list[Report], fetched: Sequence[Fetched], stacks: Stacks) -> Iterator[Diagnostic]:
    traps = [report for report in visit.said("refused") if report.text.startswith("RuntimeError")]
    for error in [*errors, *traps][:1]:
        stack = stacks.read(error.stack, fetched)
        frames = [str(stack.headline)] if stack else []
        found = (
            _unparsed(error, visit, fetched)
            or _mistake(error, frames, fetched)
            or known_error(error.text, frames, name_of(error.source))
            or _symptom(error, stack, fetched)
        )
        yield found._replace(stack=stack)


def located(crash: Diagnostic, stack: Stack) -> Diagnostic:
    """A runtime's own account of its crash, with the place in the user's code unless it names that already."""
    return crash._replace(what=with_headline(crash.what, stack), stack=stack)


def with_headline(message: str, stack: Stack) -> str:
    headline = stack.headline
    if headline is None or headline.library or not headline.module:
        return message
    if headline.file and f"{headline.file.rpartition('/')[2]}:{headline.line}" in message:
        return message
    return f"{message.removesuffix('.')}, {headline}{'.' if message.endswith('.') else ''}"


def _unparsed(error: Report, visit: Visit, fetched: Sequence[Fetched]) -> Diagnostic | None:
    for reply in (report for report in visit.said("unparsed") if report.text in error.text):
        if (reply.status or 0) >= 400:
            seen = next((other for other in reversed(fetched) if other.path == path_of(reply.url)), None)
            return missing(seen or Fetched(reply.url, int(reply.status or 0)), "data-missing")
        what = f"'{name_of(reply.url)}' is not JSON: {brief(reply.text.partition(': ')[2])}."
        return Diagnostic("data-invalid", what, "Mend the file; `probar lint` gives the line.")
    return None


def _mistake(error: Report, frames: Sequence[str], fetched: Sequence[Fetched]) -> Diagnostic | None:
    place = f" ({frames[0]})" if frames else ""
    if IS_MODULE.search(error.text):
        what = f"A module is loaded as a plain script{place}."
        return Diagnostic("script-is-module", what, 'Load it with <script type="module">.')
    if found := _FOR_NODE.search(error.text):
        what = f"The JavaScript was built for Node.js: it uses {found[1]}{place}."
        return Diagnostic("built-for-node", what, "Build for the web, as with `wasm-pack build --target web`.")
    if found := _TOO_EARLY.search(error.text):
        name = found[found.lastindex or 0]
        exports = (export.name for other in fetched if other.is_module for export in read(other, read_exports) or ())
        if not found[1] or name.startswith("__wbindgen") or name in exports:
            what = f"The module is called before it is ready{place}."
            return Diagnostic("module-not-ready", what, "Wait for it first, as with `await init()`.")
    return None


def _symptom(error: Report, stack: Stack, fetched: Sequence[Fetched]) -> Diagnostic:
    where, lead = f" in the worker '{name_of(error.source)}'" if error.source else "", failed_fetch(fetched)
    reason = error.text.partition("RuntimeError: ")[2]
    if reason and (inside := Stack(tuple(frame for frame in stack.frames if frame.module))):
        what = f"The module trapped{where}: {brief(reason)}, {inside.headline}."
        return Diagnostic("trap", what, f"{trap_remedy(reason, inside)}{lead}")
    how, place = "The app logged" if error.kind == "log" else "Uncaught", f", {stack.headline}" if stack else ""
    remedy = "Mend the code there." if stack else "It came with no stack: search the code for that text."
    return Diagnostic("uncaught-error", f"{how} {brief(error.text)}{where}{place}.", remedy + lead)
