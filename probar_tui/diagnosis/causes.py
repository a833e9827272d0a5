"""Names the cause of a blank page, and its remedy. A symptom is reported only where no cause accounts for it."""

import re
from collections.abc import Iterator, Sequence

from probar_tui.core.errors import Problem
from probar_tui.diagnosis.crashes import IS_MODULE, crashes, errors_of, failed_fetch, located
from probar_tui.diagnosis.modules import missing, module_causes, read
from probar_tui.diagnosis.remedies import known_error
from probar_tui.diagnosis.runtimes.base import brief
from probar_tui.diagnosis.stacks.parsing import trace_of_crash
from probar_tui.diagnosis.stacks.resolver import Stacks
from probar_tui.diagnosis.visit import Fetched, Visit, is_probe, name_of, origin_of, path_of, source_of
from probar_tui.server.events import Diagnosed
from probar_tui.wasm.checks import Diagnostic
from probar_tui.wasm.contents import read_imports

MOST = 10
_BARE = re.compile(r"""(?:resolve module specifier|The specifier|Module (?:name|specifier),) ["“']([^"”']+)""")
_BARE_IN_SOURCE = re.compile(
    rb"""^[ \t]*import\s*(?:[\w$*{},\s]{1,500}?from\s*)?["']([^"'./:][^"':]*)["']""", re.MULTILINE
)
_SHARED = re.compile(
    r"SharedArrayBuffer|crossOriginIsolated|Cross.Origin.Isolation|COOP|shared (state|memory)", re.IGNORECASE
)
_EXHAUSTED = re.compile(
    r"out of memory|could not allocate memory|cannot enlarge memory|maximum memory size exceeded|\bOOM\b|rust_oom"
    r"|memory allocation of \d+ bytes failed|allocation failed|unable to grow instance memory|handle_alloc_error",
    re.IGNORECASE,
)
_NEEDS_HTTPS = re.compile(
    r"[Ss]ecure [Cc]ontext|randomUUID is not a"
    r"|reading '(digest|getUserMedia|getDirectory|register|requestAdapter|addModule)'"
)
_WORKERS = ("worker", "sharedworker")


def diagnose(visit: Visit, fetched: Sequence[Fetched], stacks: Stacks) -> list[Diagnosed]:
    """The causes of this visit's failure. It may read modules, so call it in a thread."""
    started = visit.compiling or not all(is_probe(report, fetched) for report in visit.said("instantiated"))
    errors = errors_of(visit, started=visit.compiling or bool(visit.counts["instantiated"]))
    crash = visit.errors.crash
    ailing = bool(errors or crash or visit.counts["worker_failed"]) or not started
    diagnostics = [
        *foreign_service_worker(visit, fetched),
        *_blocked(visit, ailing=ailing),
        *_no_shared_memory(visit, fetched, ailing=ailing),
        *_out_of_memory(visit, ailing=ailing),
        *_stale_hashes(visit, ailing=ailing),
        *_bare_imports(visit),
    ]
    explained = {diagnostic.code for diagnostic in diagnostics}
    for diagnostic, report in module_causes(visit, fetched, errors, ailing=ailing):
        if not (report and explained & {"not-isolated", "insecure-context"} and _SHARED.search(report.text)):
            diagnostics.append(diagnostic)
    diagnostics += _unloaded_scripts(visit, fetched, ailing=ailing, elsewhere_too=ailing and not diagnostics)
    diagnostics += _failed_workers(visit, fetched, accounted_for=bool(diagnostics))
    # A runtime that never started only repeats, in its own words, a cause that has been found.
    if crash and not explained and (visit.counts["instantiated"] or not diagnostics):
        crash = located(crash, stacks.read(trace_of_crash(visit.errors.output.reports), fetched))
        diagnostics.insert(0, crash._replace(remedy=crash.remedy + failed_fetch(fetched)))
    diagnostics = diagnostics or list(_insecure(visit, ailing=ailing)) or list(crashes(visit, errors, fetched, stacks))
    return _as_events(diagnostics)


def mishaps(visit: Visit, fetched: Sequence[Fetched]) -> list[Diagnosed]:
    """Warnings for an app that started: faults that would be reported as causes if it had not."""
    return _as_events(
        [*_blocked(visit, ailing=True), *_unloaded_scripts(visit, fetched, ailing=True), *cut_off_popups(visit)]
    )


def cut_off_popups(visit: Visit) -> Iterator[Diagnostic]:
    for report in visit.said("popup_cut_off"):
        what = f"Cross-origin isolation (COOP) cut off the popup at {report.url}: it cannot answer the page."
        remedy = (
            "If it has to, as for signing in, pass --isolation off; or sign in by redirect, which works with it on."
        )
        yield Diagnostic("popup-cut-off", what, remedy)


def _insecure(visit: Visit, *, ailing: bool) -> Iterator[Diagnostic]:
    if not ailing or visit.hello is None or visit.hello.secure:
        return
    if visit.counts["asked_secure"] or any(
        _NEEDS_HTTPS.search(report.text) for report in visit.said("uncaught", "log")
    ):
        what = "The app needs a secure context, and plain HTTP to another machine is not one."
        yield Diagnostic("insecure-context", what, "Open it at localhost, or pass --https.")


def _stale_hashes(visit: Visit, *, ailing: bool) -> Iterator[Diagnostic]:
    for report in visit.said("unloaded") if ailing else ():
        if report.type == "integrity" and report.text == "file":
            what = f"'{name_of(report.url)}' does not match the integrity hash that the app gives for it."
            remedy = (
                "Build again, and serve that one build. Check that nothing changes the file, such as Git's autocrlf."
            )
            yield Diagnostic("stale-integrity", what, remedy)


def _as_events(diagnostics: list[Diagnostic]) -> list[Diagnosed]:
    return [
        Diagnosed(diagnostic.code, Problem(diagnostic.what, diagnostic.remedy), diagnostic.stack)
        for diagnostic in dict.fromkeys(diagnostics)
    ][:MOST]


def foreign_service_worker(visit: Visit, fetched: Sequence[Fetched]) -> Iterator[Diagnostic]:
    """Detects another project's service worker: the browser keeps requesting its script, and gets a 404."""
    asked = [other for other in fetched if other.destination == "serviceworker" and other.status == 404]
    if asked and not visit.counts["registers"]:
        what = (
            f"A service worker left by another project ('{name_of(asked[-1].path)}') answers this address's requests."
        )
        remedy = "Unregister it in the browser's developer tools, under Application, or serve on another --port."
        yield Diagnostic("foreign-service-worker", what, remedy)


def _blocked(visit: Visit, *, ailing: bool) -> Iterator[Diagnostic]:
    for report in visit.said("csp"):
        # Libraries try eval() to learn whether they may, and an app can do without a picture or a style.
        if not ailing and (report.url == "eval" or not report.text.startswith(("script-", "worker-"))):
            continue
        if report.url == "wasm-eval":
            what, remedy = "compiling WebAssembly", "Add 'wasm-unsafe-eval' to its script-src."
        elif report.url in ("inline", "eval"):
            what = {"inline": f"an inline {report.text.partition('-')[0]}", "eval": "eval()"}[report.url]
            remedy = f"Move the code to a file, or allow it in {report.text.removesuffix('-elem')}."
        else:
            what, remedy = f"'{report.url}'", f"Allow its origin in {report.text.removesuffix('-elem')}."
        yield Diagnostic("blocked-by-csp", f"The Content-Security-Policy (CSP) blocked {what}.", remedy)
    for report in visit.said("coep"):
        what = f"Cross-origin isolation (COEP) blocked '{report.url}', which does not allow being embedded."
        remedy = "Add the crossorigin attribute, serve it from here, or pass --isolation credentialless."
        yield Diagnostic("blocked-by-coep", what, remedy)


def _no_shared_memory(visit: Visit, fetched: Sequence[Fetched], *, ailing: bool) -> Iterator[Diagnostic]:
    if not ailing or visit.hello is None or visit.hello.isolated:
        return
    complained = any(
        _SHARED.search(report.text) for report in visit.said("uncaught", "log", "refused", "worker_failed")
    )
    imports = (read(source_of(report, fetched), read_imports) or () for report in visit.said("refused"))
    if not (complained or any(other.shared for found in imports for other in found)):
        return
    if visit.hello.secure:
        what = "The app needs SharedArrayBuffer, and the page is not cross-origin isolated."
        yield Diagnostic("not-isolated", what, "Serve it with COOP and COEP headers: --isolation on.")
    else:
        what = "The app needs SharedArrayBuffer, and plain HTTP to another machine is not a secure context."
        yield Diagnostic("insecure-context", what, "Open it at localhost, or pass --https.")


def _out_of_memory(visit: Visit, *, ailing: bool) -> Iterator[Diagnostic]:
    for report in visit.said("uncaught", "refused", "log", "worker_failed") if ailing else ():
        if _EXHAUSTED.search(f"{report.text} {report.stack}"):
            remedy = "Ask for less, or raise the module's maximum memory and let it grow, up to 4 GB."
            yield Diagnostic("out-of-memory", f"The app ran out of memory: {brief(report.text)}.", remedy)
            return


def _bare(name: str, where: str = "") -> Diagnostic:
    remedy = "Workers have no import map: use a path such as './x.js', or bundle it." if where else ""
    what = f"'{name}' is a bare import{where}, and no import map says where it is."
    return Diagnostic(
        "bare-import", what, remedy or "Add it to a <script type=\"importmap\">, or use a path such as './x.js'."
    )


def _bare_imports(visit: Visit) -> Iterator[Diagnostic]:
    for report in visit.said("uncaught", "log", "worker_failed"):
        if found := _BARE.search(report.text):
            yield _bare(found[1], f" in the worker '{name_of(report.source)}'" if report.source else "")


def _unloaded_scripts(
    visit: Visit, fetched: Sequence[Fetched], *, ailing: bool, elsewhere_too: bool = False
) -> Iterator[Diagnostic]:
    # An app that starts has done without what it loads with `async` or import().
    if not (ailing or any(report.text == "script" and not report.handled for report in visit.said("unloaded"))):
        return
    workers = {path_of(report.url) for report in visit.said("worker")}
    latest = {other.path: other for other in fetched if other.path not in workers and not other.is_module}
    own = [
        request
        for request in latest.values()
        if request.destination in ("script", *_WORKERS) and (request.problem or request.status >= 400)
    ]
    for request in own:
        if request.status >= 400:
            yield missing(request, "script-missing")
        elif request.problem:
            yield Diagnostic("script-wrong-type", request.problem.message, request.problem.hint)
    origin = origin_of(visit.hello.url) if visit.hello else ""
    for report in visit.said("unloaded") if not own else ():
        if report.type == "integrity" and report.text != "file" and report.url.startswith(f"{origin}/"):
            what = f"'{name_of(report.url)}' does not match the integrity hash that the page gives for it."
            yield Diagnostic(
                "stale-integrity", what, "Build the page again, or put in the hash that `probar lint` gives."
            )
            return
    # Another site's script often fails without harm, as analytics do behind a blocker.
    for report in visit.said("unloaded") if elsewhere_too and not own else ():
        if report.text == "script":
            subject = (
                f"'{report.url}', or a module that it imports," if report.url else "A module that the page imports"
            )
            remedy = "Check the address and the network; under isolation, another site must allow it with CORS."
            yield Diagnostic("script-missing", f"{subject} did not load.", remedy)


def _failed_workers(visit: Visit, fetched: Sequence[Fetched], *, accounted_for: bool) -> Iterator[Diagnostic]:
    for report in visit.said("worker_failed"):
        script = next((other for other in reversed(fetched) if other.path == path_of(report.url)), None)
        subject = f"The worker '{name_of(report.url)}' failed to start"
        if script and script.status >= 400:
            cause = missing(script, "worker-failed")
            yield cause._replace(what=f"{subject}: {cause.what}")
        elif script and script.problem:
            yield Diagnostic("worker-failed", f"{subject}: {script.problem.message}", script.problem.hint)
        elif IS_MODULE.search(report.text):
            yield Diagnostic(
                "worker-failed", f"{subject}: it is a module.", 'Start it with new Worker(url, {type: "module"}).'
            )
        elif not report.text and (bare := read(script, lambda file: _BARE_IN_SOURCE.search(file.read(1 << 20)))):
            yield _bare(bare[1].decode(errors="replace"), f" in the worker '{name_of(report.url)}'")
        elif not accounted_for and (known := known_error(report.text, [])):
            yield known._replace(what=f"{subject}: {known.what}")
        elif not accounted_for:
            place = re.sub(r"https?://[^/]*/", "", report.stack)
            reason = (
                f"{brief(report.text)} {place}".strip() or "its script, or one that it imports, did not load or parse"
            )
            yield Diagnostic("worker-failed", f"{subject}: {reason}.", "Mend the worker's script.")
