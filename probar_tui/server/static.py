"""One file as an HTTP response: validators, ranges, the client's tag, and sending it."""

import asyncio
import re
from collections.abc import Mapping
from typing import BinaryIO, NamedTuple

from aiohttp import web

from probar_tui.core.errors import Problem
from probar_tui.files.mime import CSS, HTML, JAVASCRIPT, JSON, WASM
from probar_tui.files.packed import browser_lacks
from probar_tui.server.answer import Answer, vary_by_navigation
from probar_tui.server.content import Content
from probar_tui.server.inject import admit_client, client_tag, inject, is_navigation, is_worker, prefix_worker
from probar_tui.server.shaping import Pace
from probar_tui.wasm.sections import MAGIC

_RANGE = re.compile(r"bytes=(\d{0,19})-(\d{0,19})", re.ASCII | re.IGNORECASE)
_SCRIPT = ("a script", JAVASCRIPT, ".js or .mjs")
_WANTED = {
    **dict.fromkeys(("script", "worker", "sharedworker", "serviceworker", "audioworklet", "paintworklet"), _SCRIPT),
    "style": ("a style sheet", CSS, ".css"),
    "json": ("a JSON module", JSON, ".json"),
}


class Serving(NamedTuple):
    """How a file is to go out."""

    path: str
    kind: str
    encoding: str | None
    version: str
    """What a page is marked with."""
    base: str
    pace: Pace | None
    profile: str
    """The memory profiler's code, if it is on."""
    may_vary: bool
    """False if the user has set or removed the Vary header."""


async def answer_file(request: web.BaseRequest, serving: Serving, content: Content, headers: dict[str, str]) -> Answer:
    """A large file has been sent by the time this returns."""
    asked = request.headers
    path, kind, encoding, version, base, pace, profile, may_vary = serving
    problem = _undecodable(path, encoding, asked) if encoding else _mismatch(path, kind, asked, content.data)
    is_page = kind == HTML and not encoding and is_navigation(asked)
    is_prefixed = kind == JAVASCRIPT and not encoding and is_worker(asked)
    if kind in (HTML, JAVASCRIPT) and may_vary:
        vary_by_navigation(headers)
    etag = headers["ETag"] = f'"{content.tag}-{version}"' if is_page or is_prefixed else f'"{content.tag}"'
    holds_for = content.stamp if content.is_settled and not (is_page or is_prefixed) else None
    policy = next((name for name in headers if name.lower() == "content-security-policy"), None) if is_page else None
    if policy:
        headers[policy] = admit_client(headers[policy], f"{request.scheme}://{request.host}", base)
    if (known := asked.get("If-None-Match")) and (etag in known or known == "*"):
        return Answer(web.Response(status=304, headers=headers), 0, kind, path, problem, holds_for)

    headers["Content-Type"] = kind
    if encoding:
        headers["Content-Encoding"] = encoding
    has_body = request.method != "HEAD"
    if is_page or is_prefixed:
        page = await asyncio.to_thread(_read_all, content.file) if content.file else content.data
        tag = client_tag(version, base, has_policy=bool(policy))
        page, charset = inject(page, tag) if is_page else (prefix_worker(page, profile, base), None)
        if charset:
            headers["Content-Type"] = f"{kind}; charset={charset}"
        return Answer(web.Response(body=page, headers=headers), len(page) if has_body else 0, kind, path, problem)

    headers["Accept-Ranges"] = "bytes"
    status, size_bytes = 200, content.size_bytes
    span = range(size_bytes)
    wants_part = "Range" in asked and asked.get("If-Range", etag) == etag
    if wants_part and (part := parse_range(asked["Range"], size_bytes)) is not None:
        if not part:
            headers["Content-Range"] = f"bytes */{size_bytes}"
            return Answer(web.Response(status=416, headers=headers), 0, kind, path, problem)
        status, span = 206, part
        headers["Content-Range"] = f"bytes {span.start}-{span.stop - 1}/{size_bytes}"
    headers["Content-Length"] = str(len(span))
    if content.file is None or not has_body:
        body = content.data[span.start : span.stop] if has_body else None
        whole = web.Response(status=status, body=body, headers=headers)
        return Answer(whole, len(span) if has_body else 0, kind, path, problem, holds_for)

    response = web.StreamResponse(status=status, headers=headers)
    try:
        sent_bytes = await _send(request, response, content.file, span, pace)
    except OSError:  # The client has gone, as it does when a page reloads during a download.
        response.force_close()
        return Answer(response, max(0, content.file.tell() - span.start), kind, path, problem)
    if sent_bytes < len(span):
        response.force_close()  # Otherwise the client waits for ever for the rest.
        problem = Problem(f"'{path}' shrank while it was being sent.", "Load it again when the build has finished.")
    return Answer(response, sent_bytes, kind, path, problem, holds_for if status == 200 else None)


def parse_range(header: str, size_bytes: int) -> range | None:
    """Empty if it lies beyond the file. None if it is to be ignored: malformed, or several ranges."""
    match = _RANGE.fullmatch(header.strip())
    if not match or not (match[1] or match[2]):
        return None
    if not match[1]:
        return range(max(0, size_bytes - int(match[2])), size_bytes)
    if not match[2]:
        return range(int(match[1]), size_bytes)
    first, last = int(match[1]), int(match[2])
    return range(first, min(last + 1, size_bytes)) if first <= last else None


async def _send(
    request: web.BaseRequest, response: web.StreamResponse, file: BinaryIO, span: range, pace: Pace | None
) -> int:
    file.seek(span.start)
    await response.prepare(request)
    if pace:
        while chunk := file.read(min(pace.chunk_bytes, span.stop - file.tell())):
            await pace.carry(len(chunk))
            await response.write(chunk)
        return file.tell() - span.start
    if request.transport is None or request.transport.is_closing():
        raise ConnectionResetError
    return await asyncio.get_running_loop().sendfile(request.transport, file, span.start, len(span))


def _read_all(file: BinaryIO) -> bytes:
    file.seek(0)
    return file.read()


def _undecodable(path: str, encoding: str, asked: Mapping[str, str]) -> Problem | None:
    if browser_lacks(encoding, asked):
        hint = "Browsers take it only from localhost or over HTTPS: pass --https."
        return Problem(f"'{path}' is compressed with {encoding}, which this browser does not accept here.", hint)
    return None


def _mismatch(path: str, kind: str, asked: Mapping[str, str], head: bytes) -> Problem | None:
    destination = asked.get("Sec-Fetch-Dest")
    if kind == WASM and not head.startswith(MAGIC):
        found = f"starts with {head[:8]!r}" if head else "is empty"
        return Problem(f"'{path}' is not a WebAssembly module: it {found}.", "Build it again, or check what wrote it.")
    if destination in _WANTED and kind != _WANTED[destination][1]:
        role, wanted, extensions = _WANTED[destination]
        hint = f"Browsers expect {wanted} there. Check the URL, or end the file's name in {extensions}."
        return Problem(f"'{path}' was loaded as {role}, but its type is {kind}.", hint)
    return None
