"""Which compressed files the browser should unpack, and what is inside them.

Unity's builds count on the server for it. Any other archive is taken to be the app's own business, except a script,
which the app has no way to unpack.
"""

import os
import re
from collections.abc import Mapping

from probar_tui.files.access import Access, matcher
from probar_tui.files.mime import JAVASCRIPT, UNKNOWN, extension, mime_type

_EXTENSIONS = {".br", ".gz", ".zst", ".unityweb"}
_UNITY_PART = re.compile(r".*\.(wasm|js|data|mem|symbols\.json)", re.IGNORECASE | re.DOTALL)
_UNITY_SIGN = re.compile(r".*(\.loader\.js|\.framework\.js(\.\w+)?|unityloader\.js)", re.IGNORECASE | re.DOTALL)
GZIP_MAGIC = b"\x1f\x8b"
_NOT_PACKED = re.compile(rb"\0asm|[\t-\r -~]{12}")


def browser_lacks(encoding: str, headers: Mapping[str, str]) -> bool:
    is_browser = headers.get("User-Agent", "").startswith("Mozilla")
    return is_browser and encoding not in headers.get("Accept-Encoding", encoding)


class Packing:
    """Remembers, for each version of a compressed file, how it should be served."""

    def __init__(self, access: Access, encodings: Mapping[str, str]) -> None:
        self._access = access
        self._settled = [(matcher([glob], "encodings"), name) for glob, name in reversed(list(encodings.items()))]

    def of(self, path: str, head: bytes, headers: Mapping[str, str]) -> tuple[str, str | None]:
        """The file's type, and its Content-Encoding. `head` is its first bytes."""
        ending = extension(path)
        inner = path[: -len(ending)] if ending in _EXTENSIONS else path
        for matches, encoding in self._settled:
            if matches(path):
                return (mime_type(path), None) if encoding == "none" else (mime_type(inner), encoding)
        if inner == path or not (ending == ".unityweb" or self._is_for_the_browser(inner, ending)):
            return mime_type(path), None
        if head.startswith(GZIP_MAGIC):
            return mime_type(inner), "gzip"
        if ending == ".gz" or _NOT_PACKED.match(head):  # Brotli has no magic number to look for.
            return mime_type(inner), None
        if ending == ".unityweb" and browser_lacks("br", headers):
            return UNKNOWN, None  # These builds carry a slower unpacker of their own.
        return mime_type(inner), "br"

    def _is_for_the_browser(self, inner: str, ending: str) -> bool:
        if ending == ".zst" or not _UNITY_PART.fullmatch(inner):
            return False
        location = self._access.locate(inner)
        folder = os.path.dirname(location)
        try:
            if os.path.basename(folder) == "Build" or any(map(_UNITY_SIGN.fullmatch, os.listdir(folder))):
                return True
        except OSError:
            return False
        # Beside the plain file, as in Blazor's output, it is only ever asked for by an app that unpacks it.
        return (mime_type(inner) == JAVASCRIPT or ending == ".br") and not os.path.exists(location)
