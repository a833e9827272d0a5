"""Reads a HAR file, as browsers' developer tools and Playwright export it."""

import json
from base64 import b64decode
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote_plus, urlencode

from probar_tui.core.errors import InputError, Location
from probar_tui.core.exchange import Exchange
from probar_tui.core.text import decode
from probar_tui.core.units import format_size

MAX_HAR_BYTES = 512 * 2**20
MAX_REPLY_CHARS = 2**20
_HINT = "Export it again from the Network panel of the browser's developer tools."
_MALFORMED = (KeyError, TypeError, ValueError, AttributeError)


def read_har(path: Path) -> list[Exchange]:
    """In the order in which they began."""
    try:
        if path.stat().st_size > MAX_HAR_BYTES:
            raise InputError(f"It is larger than {format_size(MAX_HAR_BYTES)}.", "Record less.", Location(path))
        entries = list(json.loads(decode(path.read_bytes()))["log"]["entries"])
    except OSError as error:
        raise InputError.unreadable(path, error) from error
    except json.JSONDecodeError as error:
        raise InputError(f"This is not valid JSON: {error.msg}.", _HINT, Location(path, error.lineno)) from error
    except (*_MALFORMED, RecursionError) as error:
        raise InputError("This is not a HAR file: it has no log.entries.", _HINT, Location(path)) from error
    timed = []
    for number, entry in enumerate(entries, 1):
        try:
            began = entry.get("startedDateTime")
            timed.append((datetime.fromisoformat(began).timestamp() if began else 0, _exchange(entry)))
        except _MALFORMED as error:
            raise InputError(f"Entry {number:,} is not a request with its reply.", _HINT, Location(path)) from error
    return [exchange for _, exchange in sorted(timed, key=lambda pair: pair[0])]


def _exchange(entry: dict[str, Any]) -> Exchange:
    request, response = entry["request"], entry["response"]
    headers, reply_headers = _headers(request), _headers(response)
    posted, content = request.get("postData") or {}, response.get("content") or {}
    if posted.get("mimeType"):
        headers.setdefault("content-type", str(posted["mimeType"]))
    if content.get("mimeType"):
        reply_headers.setdefault("content-type", str(content["mimeType"]))
    text = str(content.get("text") or "")
    if len(text) > MAX_REPLY_CHARS or "wasm" in reply_headers.get("content-type", ""):
        text = ""
    elif content.get("encoding") == "base64":
        text = b64decode(text).decode(errors="replace")
    return Exchange(
        method=request["method"].upper(),
        url=request["url"].strip(),
        headers=headers,
        body=_body(posted, headers),
        status=int(response["status"]),
        reply_headers=reply_headers,
        reply_text=text,
    )


def _headers(message: dict[str, Any]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for header in message.get("headers") or ():
        name, value = header["name"].lower(), str(header["value"])
        separator = {"set-cookie": "\n", "cookie": "; "}.get(name, ", ")
        headers[name] = headers[name] + separator + value if name in headers else value
    return headers


def _body(posted: dict[str, Any], headers: dict[str, str]) -> bytes | None:
    if posted.get("text"):
        return (
            b64decode(posted["text"]) if posted.get("encoding") == "base64" else posted["text"].encode(errors="replace")
        )
    if posted.get("params") and "multipart" not in headers.get("content-type", ""):
        fields = [(unquote_plus(field["name"]), unquote_plus(field.get("value", ""))) for field in posted["params"]]
        return urlencode(fields).encode()
    return b"" if headers.get("content-length", "0") == "0" else None
