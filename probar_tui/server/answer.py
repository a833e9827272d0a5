"""A response with what the log says about it, and the answers that the server words itself."""

from typing import NamedTuple

from aiohttp import web

from probar_tui.core.errors import Problem
from probar_tui.files.stamp import Stamp
from probar_tui.server.events import Route
from probar_tui.server.inject import PAGE_VARY

METHODS = "GET, HEAD, OPTIONS"


class Answer(NamedTuple):
    response: web.StreamResponse
    size_bytes: int = 0
    content_type: str = ""
    file: str | None = None
    problem: Problem | None = None
    holds_for: Stamp | None = None
    """Set if the same request gets this same answer for as long as the file has this stamp."""
    route: Route = Route()


def vary_by_navigation(headers: dict[str, str]) -> None:
    headers["Vary"] = f"{headers['Vary']}, {PAGE_VARY}" if "Vary" in headers else PAGE_VARY


def written(request: web.BaseRequest, status: int, body: bytes, kind: str, headers: dict[str, str]) -> Answer:
    headers["Content-Type"] = f"{kind}; charset=utf-8"
    headers["X-Content-Type-Options"] = "nosniff"
    return Answer(
        web.Response(status=status, body=body, headers=headers), len(body) if request.method != "HEAD" else 0, kind
    )


def redirect(request: web.BaseRequest, url_path: str, headers: dict[str, str]) -> Answer:
    """A temporary redirect. A browser would remember a permanent one for the next project on this port."""
    query = request.rel_url.raw_query_string
    headers["Location"] = url_path + (f"?{query}" if query and query.isascii() else "")
    return Answer(web.Response(status=302, headers=headers))


def options(request: web.BaseRequest, headers: dict[str, str]) -> Answer:
    headers["Allow"] = METHODS
    if "Access-Control-Allow-Origin" in headers:
        headers["Access-Control-Allow-Methods"] = METHODS
        wanted = request.headers.get("Access-Control-Request-Headers", "*")
        headers["Access-Control-Allow-Headers"] = wanted if wanted.isascii() else "*"
    return Answer(web.Response(status=204, headers=headers), route=Route("options"))


async def broken_off(request: web.BaseRequest, headers: dict[str, str]) -> Answer:
    """Sends the headers and then drops the connection. With no headers, a browser would silently retry."""
    response = web.StreamResponse(headers={**headers, "Content-Length": "1024"})
    response.force_close()
    await response.prepare(request)
    return Answer(response)
