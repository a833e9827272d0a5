"""The debug trace: what was asked, how it was resolved, and what was answered."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from probar_tui.core.errors import Problem
from probar_tui.core.text import count, one_line, shorten
from probar_tui.core.units import format_clock, format_ms
from probar_tui.core.variables import without_credentials
from probar_tui.files.mime import HTML, WASM
from probar_tui.files.similar import similar_files
from probar_tui.jobs.serve import Workspace
from probar_tui.reports.printer import Line
from probar_tui.server.events import RequestServed
from probar_tui.server.inject import is_navigation
from probar_tui.server.views import status_line

MAX_LINE_CHARS = 500
_STYLES = {"REQUEST": "cyan", "RESOLVE": "blue", "RESPONSE": "green", "ERROR": "bold red", "WARNING": "bold yellow"}
_RULES = {
    "file": "Static file",
    "index": "Directory index (index.html)",
    "listing": "Directory listing (there is no index.html)",
    "redirect": "Redirect to the folder's own address",
    "entry": "Redirect to the app's page",
    "fallback": "Single-page fallback (--spa)",
    "missing": "Not found",
    "refused": "Refused",
    "proxy": "Proxy",
    "fault": "Fault from probar.yaml",
    "held": "Failed at a breakpoint",
    "options": "Answer to OPTIONS",
}
_SECRET_HEADERS = ("authorization", "cookie", "token", "secret", "key")
_ISOLATING = ("require-corp", "credentialless")


class Block(NamedTuple):
    at: float
    category: str
    lines: list[str]

    def pieces(self, *, compact: bool = False) -> Line:
        """`compact` leaves out the time, for a narrow screen."""
        clock, style = "" if compact else f"[{format_clock(self.at)}] ", _STYLES.get(self.category, "magenta")
        first, *rest = (shorten(one_line(line), MAX_LINE_CHARS) for line in self.lines)
        margin = ("\n" + " " * (len(clock) + 8) + "│ ", "dim")
        head = ((clock, "dim"), (f"{self.category:<8}", style), ("│ ", "dim"), (first, "bold"))
        return (*head, *(piece for line in rest for piece in (margin, line)))


def problem_lines(problem: Problem) -> list[str]:
    return [str(problem), *([f"Suggestion: {problem.hint}"] if problem.hint else [])]


def startup_blocks(workspace: Workspace, at: float) -> Iterator[Block]:
    server, settings = workspace.server, workspace.project.settings
    yield Block(at, "SERVER", [f"Binding to {' and '.join(server.bound)}"])
    routes = [
        f"*   {prefix.rstrip('/')}/* -> proxy to {without_credentials(url)}" for prefix, url in settings.proxy.items()
    ]
    routes += [f"GET {settings.base}{path}/* -> static files in {folder}" for path, folder in settings.mounts.items()]
    routes += [f"GET {settings.base}* -> static files in {workspace.project.root}"]
    if settings.spa:
        routes.append(f"GET {settings.base}* -> the app's page, for a navigation that finds none")
    yield Block(
        at, "SERVER", ["Registered routes:", *(f"  {route}" for route in (*routes, "GET /__probar/* -> probar"))]
    )
    cors = (
        "enabled (Access-Control-Allow-Origin: *)"
        if settings.cors
        else "for localhost pages only; --cors lets any site in"
    )
    yield Block(at, "SERVER", [f"CORS headers: {cors}"])
    isolation = (
        f"enabled, {server.policy.headers(None).get('Cross-Origin-Embedder-Policy')} (SharedArrayBuffer support)"
    )
    off = "disabled. SharedArrayBuffer and WebAssembly threads need them: pass --isolation on"
    yield Block(at, "SERVER", [f"COOP/COEP headers: {off if settings.isolation == 'off' else isolation}"])
    hindrances = [f"Throttled to {settings.throttle}"] if settings.throttle else []
    hindrances += [f"Fault for {fault.path}" for fault in settings.faults]
    hindrances += [f"Breakpoint on requests for {glob}" for glob in server.holds.globs]
    if hindrances:
        yield Block(at, "SERVER", hindrances)


class Tracer:
    """Turns the server's events into the blocks of the debug trace."""

    def __init__(self, workspace: Workspace) -> None:
        self._access, self._index = workspace.server.access, workspace.index
        self._similar = lru_cache(maxsize=256)(lambda path, _version: similar_files(workspace.index, path))

    def blocks(self, request: RequestServed, *, headers: bool = False) -> Iterator[Block]:
        """With `headers`, every header of the request and the response."""
        began = request.at - request.duration_ms / 1000
        asked = request.request_headers
        lines = [f"{request.method} {request.url}", f"Client: {request.client}"]
        wanted = (
            asked if headers else {name: asked[name] for name in ("User-Agent", "Origin", "Range") if name in asked}
        )
        yield Block(began, "REQUEST", lines + [_header(*pair) for pair in wanted.items()])
        yield Block(began, "RESOLVE", list(self._resolution(request)))
        yield Block(request.at, "RESPONSE", list(_response(request, headers=headers)))
        yield from self.troubles(request)

    def troubles(self, request: RequestServed) -> Iterator[Block]:
        title = f"{request.method} {request.url}"
        if problem := request.problem:
            is_error = request.status >= 400 or request.route.rule == "fault"
            what = ("File not found. " if request.route.rule == "missing" else "") + problem.message
            lines = [title, f"{'Error' if is_error else 'Warning'}: {what}"]
            if request.route.rule == "missing" and request.file:
                lines += ["Searched paths:"]
                lines += [f"  {n}. {self._access.locate(path)}" for n, path in enumerate(request.route.searched, 1)]
                if similar := self._similar(request.file, self._index.version):
                    lines.append(f"Similar files: {', '.join(self._access.base + path for path in similar)}")
            elif not is_error and request.content_type:
                lines.append(f"Content-Type sent: {request.content_type}")
            yield Block(request.at, "ERROR" if is_error else "WARNING", lines + problem_lines(problem)[1:])
        elif advice := _isolation_advice(request):
            yield Block(request.at, "WARNING", [title, *advice])

    def _resolution(self, request: RequestServed) -> Iterator[str]:
        rule, searched, note = request.route
        yield f"Path: {request.url.partition('?')[0]}"
        if rule == "proxy":
            yield f"Forwarded to: {searched[0]}"
        elif request.file and rule != "missing":
            yield f"Resolved: {self._access.locate(request.file)}"
        if rule in ("listing", "entry", "fallback"):
            yield f"Searched: {', '.join(searched)}"
        yield f"Rule: {_RULES.get(rule, 'None applies')}" + (f" ({note})" if note else "")


def _response(request: RequestServed, *, headers: bool) -> Iterator[str]:
    sent, origin = request.response_headers, request.request_headers.get("Origin")
    yield f"Status: {status_line(request.status)}"
    if request.content_type:
        is_right = request.content_type == WASM and not request.problem
        note = "  ← what WebAssembly.instantiateStreaming needs" if is_right else ""
        yield f"Content-Type: {request.content_type}{note}"
    yield f"Content-Length: {request.size_bytes}"
    shown = ("Content-Encoding", "Content-Range", "Location")
    for name, value in sent.items():
        if name in shown or (headers and name not in ("Content-Type", "Content-Length")):
            yield _header(name, value)
    if origin and origin.partition("://")[2] != request.request_headers.get("Host"):
        allowed = sent.get("Access-Control-Allow-Origin") in (origin, "*")
        yield (
            f"CORS: {origin} may {'' if allowed else 'not '}read this"
            + ("" if allowed else "; no Access-Control-Allow-Origin names it")
        )
    yield f"Latency: {format_ms(request.duration_ms)}"


def _isolation_advice(request: RequestServed) -> list[str]:
    asked, sent = request.request_headers, request.response_headers
    if request.content_type != HTML or request.status >= 300 or not is_navigation(asked):
        return []
    lacks = "this page has no SharedArrayBuffer and no WebAssembly threads."
    if (
        sent.get("Cross-Origin-Embedder-Policy") not in _ISOLATING
        or sent.get("Cross-Origin-Opener-Policy") != "same-origin"
    ):
        return [f"Without COOP and COEP headers, {lacks}", "Suggestion: If the app needs them, pass --isolation on."]
    if "Sec-Fetch-Mode" not in asked and asked.get("User-Agent", "").startswith("Mozilla"):
        return [
            f"Outside a secure context COOP and COEP have no effect, so {lacks}",
            "Suggestion: Use localhost, or --https.",
        ]
    return []


def _header(name: str, value: str) -> str:
    is_secret = any(word in name.lower() for word in _SECRET_HEADERS)
    return f"{name}: ({count(len(value), 'character')}, hidden)" if is_secret else f"{name}: {value}"
