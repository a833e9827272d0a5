"""Checks each module against the JavaScript that instantiates it, and against the server's settings."""

import re
from collections.abc import Iterator

from probar_tui.config.lint_codes import Code, Severity
from probar_tui.files.scan import join
from probar_tui.lint.facts import FactsOf, Module, Script, known
from probar_tui.lint.realms import Realms
from probar_tui.lint.results import Finding, Spot
from probar_tui.lint.site import Site
from probar_tui.wasm.checks import GENERATED, Diagnostic, check_imports, stale_glue

_CODES = {"glue-mismatch": Code.STALE_GLUE, "import-missing": Code.IMPORT_NOT_PROVIDED}


def check_module(site: Site, file: str, facts_of: FactsOf, realms: Realms) -> Iterator[Finding]:
    if not (module := facts_of(file).module):
        return
    users = [*realms.users.get(file, ())]
    glue = [script for script in dict.fromkeys((*users, *_beside(site, file, facts_of))) if script.generated]
    glue = [candidate for candidate in glue if "WebAssembly" in candidate.words or candidate.calls]
    # A bundle may hold the glue of several modules, and which of them a call is for cannot be told.
    bundled = (facts_of(other).module for other, scripts in realms.users.items() if not scripts.keys().isdisjoint(glue))
    exports = module.exports.union(*(other.exports for other in bundled if other))
    if judged := _against_glue(module, glue, exports, users) if glue else _against_users(module, users, realms):
        diagnostic, severity, script = judged
        message = f"It {diagnostic.what}".replace("its JavaScript glue", f"its glue {script.spot.file}")
        yield Finding(Spot(file), severity, _CODES[diagnostic.code], message, diagnostic.remedy)
    isolating = "cross-origin-embedder-policy" in map(str.lower, site.settings.headers)
    if module.shares_memory and site.settings.isolation == "off" and not isolating:
        has_fallback = any("crossOriginIsolated" in script.words and not script.generated for script in realms.reached)
        message = "It uses shared memory, which needs cross-origin isolation, and isolation is off"
        suggestion = "Set isolation: on, and send COOP and COEP headers from your host too."
        yield Finding(Spot(file), "warning" if has_fallback else "error", Code.NOT_ISOLATED, message, suggestion)


def _beside(site: Site, file: str, facts_of: FactsOf) -> Iterator[Script]:
    """The scripts beside a module that have its name, which is how build tools name the glue."""
    folder, _, name = file.rpartition("/")
    stem = name[: -len(".wasm")]
    for other in (f"{name}{ending}" for name in (stem, stem.removesuffix("_bg")) for ending in (".js", ".mjs")):
        if other in site.listing(folder).files and (script := facts_of(join(folder, other)).script):
            yield script


def _against_glue(
    module: Module, glue: list[Script], exports: set[str], users: list[Script]
) -> tuple[Diagnostic, Severity, Script] | None:
    """A name that is nowhere in the glue's text is one that it cannot provide."""
    words = frozenset().union(*(script.words for script in glue))
    if module.links_at_run_time or any(len(script.errors) == 2 for script in glue):
        return None
    minified = {other.name for other in module.imports if other.module == "a"}
    offers = [keys for script in glue for keys in script.minified_imports]
    if minified and offers and not any(minified <= keys for keys in offers):
        return stale_glue(f"the glue has no list of the module's {len(minified)} imports"), "error", glue[0]
    if minified and offers and minified not in offers:
        return stale_glue(f"the glue lists more imports than the module's {len(minified)}"), "warning", glue[0]
    imports = [other for other in module.imports if GENERATED.match(other.name) or other.module == "env"]
    imports = [other for other in imports if re.fullmatch(r"[\w$]+", other.name)]
    if diagnostic := check_imports(imports, {other.module: words for other in imports}):
        if {"a"} in offers and diagnostic.code != "glue-mismatch":
            return stale_glue("the glue is minified, and the module's imports are not"), "error", glue[0]
        # A page can add to the glue's import object, and an import map can supply `env`.
        return diagnostic, "error" if diagnostic.code == "glue-mismatch" else "warning", glue[0]
    # One with no sign of wasm-bindgen, and whose exports are all in use, is a wrapper that unpacks the real module.
    offered = {name for name in module.exports if name != "memory" and not name.startswith("__")}
    is_in_use = bool(offered) and offered <= words.union(*(script.words for script in users))
    is_bindgen = any(name.startswith("__wb") for name in (*module.exports, *(wanted.name for wanted in module.imports)))
    for script in (script for script in glue if is_bindgen or not is_in_use or script.calls & module.exports):
        if lacking := sorted(script.calls - exports):
            return stale_glue(f"the glue calls {lacking[0]}, which the module does not export"), "error", script
    return None


def _against_users(module: Module, users: list[Script], realms: Realms) -> tuple[Diagnostic, Severity, Script] | None:
    has_constants = any("importedStringConstants" in script.words for script in users)
    imports = [
        wanted
        for wanted in module.imports
        if not (wanted.module.startswith("wasm:") or (has_constants and wanted.kind == "global"))
    ]
    for script in users:
        names_one = sum(load.role == "wasm" for load in script.loads) == 1
        if names_one and script.provides is not None and (diagnostic := check_imports(imports, script.provides)):
            return diagnostic._replace(remedy=f"{diagnostic.remedy} See {script.spot.file}."), "error", script
    makers = [
        user for user in users if "WebAssembly" in user.words and user.provides is None and "Proxy" not in user.words
    ]
    scripts = {*makers, *realms.reached}
    if makers and not any(script.opaque or any("//" in load.url for load in script.loads) for script in scripts):
        imports = [
            other for other in imports if other.module not in known("any") | known("page") and other.name.isidentifier()
        ]
        words = {other.name for other in imports if any(other.name in script.words for script in scripts)}
        if diagnostic := check_imports(imports, {other.module: words for other in imports}):
            return diagnostic, "warning", makers[0]
    return None
