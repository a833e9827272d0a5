"""Puts the client's tag at the top of a page, leaving the rest of it byte for byte.

Only what may come before a page's first element is parsed, so no script, string or attribute can be mistaken for the
place. The tag has no line break, and comes before any `<base>` or Content-Security-Policy that the page declares.
"""

import codecs
import re
import secrets
from collections.abc import Mapping
from urllib.parse import quote

from probar_tui.page import telemetry

OWN_PREFIX = "/__probar/"
CLIENT_URL = f"{OWN_PREFIX}client.js"
WORKER_URL = f"{OWN_PREFIX}worker.js"
PAGE_VARY = "Sec-Fetch-Dest, Sec-Fetch-Mode"
"""Without Accept: a service worker's cache compares that header, and would then miss a page that it has stored."""
NONCE = secrets.token_urlsafe(16)
"""For a Content-Security-Policy with 'strict-dynamic', under which no address admits a script."""

_PRESCAN_BYTES = 1024
_BOMS = ((codecs.BOM_UTF8, "latin-1"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be"))
_SPACE = r"[\t\n\f\r ]"
_COMMENT = r"<!--(?:-?>|.*?--!?>)"
_ATTRIBUTES = rf"""(?=[\t\n\f\r />])(?:={_SPACE}*+(?:"[^"]*+"|'[^']*+'|[^\t\n\f\r >]*+)|[^>])*+>"""
_FLAGS = re.IGNORECASE | re.DOTALL | re.ASCII
_PROLOGUE = re.compile(
    rf"(?:{_SPACE}*+(?:{_COMMENT}|<!(?!--)[^>]*+>|<\?[^>]*+>|<html{_ATTRIBUTES}))*+(?:{_SPACE}*+<head{_ATTRIBUTES})?",
    _FLAGS,
)
_MARKUP = re.compile(rf"{_COMMENT}|<([a-z][^\t\n\f\r />]*+){_ATTRIBUTES}", _FLAGS)
_LEAD = re.compile(rb"(?:\xef\xbb\xbf)?(?:#![^\n]*+\n)?(?:\s++|//[^\n]*+\n|/\*.*?\*/)*+", re.DOTALL)
_IMPORT = re.compile(rb"""import(?:\s*+["'{*]|\s++[\w$])""")
_STRICT = re.compile(rb"""(["'])use strict\1""")
_CHARSET = re.compile(r"""(?:<meta[\s/]+|http-equiv.*?|(?=.*http-equiv).*?)charset\s*=\s*["']?\s*([\w.:-]+)""", _FLAGS)


def is_navigation(headers: Mapping[str, str]) -> bool:
    """Whether a browser will show the answer as a page, as opposed to handing its bytes to the app."""
    destination, mode = headers.get("Sec-Fetch-Dest"), headers.get("Sec-Fetch-Mode")
    if destination is None and mode is None:  # Browsers send neither over plain HTTP to another machine.
        return headers.get("Accept", "").startswith("text/html") and "X-Requested-With" not in headers
    # A navigation that a service worker passes on keeps its mode and loses its destination.
    return destination in ("document", "iframe", "frame") or (mode == "navigate" and destination in ("empty", None))


def is_worker(headers: Mapping[str, str]) -> bool:
    """A worker's own script. What a module worker imports has the same destination, and the mode `cors`."""
    is_own_script = headers.get("Sec-Fetch-Mode") == "same-origin"
    return is_own_script and headers.get("Sec-Fetch-Dest") in ("worker", "sharedworker", "serviceworker")


def own_url(route: str, base: str) -> str:
    """One of probar's routes, under the app's base: a proxy in front may pass on nothing else."""
    return quote(base).rstrip("/") + route


def worker_script(profile: str = "") -> bytes:
    return f"({telemetry()})(null, false, {profile});".encode()


def prefix_worker(script: bytes, profile: str = "", base: str = "/") -> bytes:
    """Has the reporter run before a worker's first statement, and moves none of the worker's lines.

    A request does not say whether the script is a module. So the reporter is written after the script, as a function,
    which is hoisted in both kinds. An import would run ahead of that, so before one, the reporter is imported too.
    """
    if script.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return script
    lead = _LEAD.match(script)
    assert lead is not None  # Every part of it is optional.
    head, body = script[: lead.end()], script[lead.end() :]
    if _IMPORT.match(body):
        return head + f'import "{own_url(WORKER_URL, base)}";'.encode() + body
    strict = b'"use strict";' if _STRICT.match(body) else b""
    call = b"(function(){__probarWatch()})();"
    return (
        head
        + strict
        + call
        + body
        + b"\n;function __probarWatch() { try {\n"
        + worker_script(profile)
        + b"\n} catch {} }\n"
    )


def admit_client(header: str, origin: str, base: str = "/") -> str:
    """A Content-Security-Policy that also lets the client load and connect, and nothing else besides."""
    return ",".join(_admitting(policy, origin + own_url(OWN_PREFIX, base)) for policy in header.split(","))


def _admitting(policy: str, own_folder: str) -> str:
    directives = {words[0].lower(): words[1:] for part in reversed(policy.split(";")) if (words := part.split())}
    needs = {
        ("script-src-elem", "script-src", "default-src"): own_folder,
        ("connect-src", "default-src"): f"ws{own_folder.removeprefix('http')}",
    }
    added = {}
    for names, source in needs.items():
        name = next((name for name in names if name in directives), None)
        if name and "script-src" in names and "'strict-dynamic'" in map(str.lower, directives[name]):
            added[name] = [*directives[name], f"'nonce-{NONCE}'"]
        elif name and not {"'self'", "*"} & set(directives[name]):
            added[names[-2] if name == "default-src" else name] = [
                *(directive for directive in directives[name] if directive != "'none'"),
                source,
            ]
    return "; ".join(" ".join((name, *words)) for name, words in (directives | added).items()) if added else policy


def client_tag(version: str, base: str = "/", *, reload_on_any: bool = False, has_policy: bool = False) -> str:
    options = (
        (f' data-base="{quote(base)}"' if base != "/" else "")
        + (" data-any" if reload_on_any else "")
        + (f' data-policy nonce="{NONCE}"' if has_policy else "")
    )
    return f'<script src="{own_url(CLIENT_URL, base)}" data-version="{version}"{options}></script>'


def inject(page: bytes, tag: str) -> tuple[bytes, str | None]:
    """The new page, and its declared charset if the tag pushed that past where browsers look for it."""
    bom, encoding = next((pair for pair in _BOMS if page.startswith(pair[0])), (b"", "latin-1"))
    if not bom and b"\0" in page[:2]:  # UTF-16 that only a guess could read, or not a page at all.
        return page, None
    text = page[len(bom) :].decode(encoding, "replace")
    prologue = _PROLOGUE.match(text)
    assert prologue is not None  # Every part of it is optional.
    place = len(bom) + len(prologue[0].encode(encoding))
    return page[:place] + tag.encode(encoding) + page[place:], None if bom else _displaced_charset(text, len(tag))


def _displaced_charset(text: str, by_bytes: int) -> str | None:
    for markup in _MARKUP.finditer(text, 0, _PRESCAN_BYTES):
        if (markup[1] or "").lower() == "meta" and (declared := _CHARSET.search(markup[0])):
            if markup.end() + by_bytes <= _PRESCAN_BYTES:
                return None
            # A page that can be read as ASCII is not UTF-16, so browsers take that declaration as UTF-8.
            return "utf-8" if declared[1].lower().startswith("utf-16") else declared[1]
    return None
