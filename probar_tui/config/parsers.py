"""Reads the settings that have a syntax of their own, alike from a flag, a variable and `probar.yaml`.

Each function raises `ValueError` with the reason and the remedy.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from probar_tui.config.fields import spelled
from probar_tui.core.units import parse_ms


class Link(NamedTuple):
    kilobits_per_s: float
    latency_ms: float


MAX_SHARDS = 1000
LINKS = {
    "2g": Link(280, 800),
    "slow-3g": Link(400, 400),
    "3g": Link(1600, 300),
    "4g": Link(9000, 170),
    "dsl": Link(1500, 50),
    "cable": Link(5000, 28),
}
_RATE = re.compile(r"(\d+\.?\d*)\s*([km])bps(?:\s*/(.+))?")
_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_OUR_HEADERS = {"connection", "content-encoding", "content-length", "content-range", "content-type", "date", "etag"}
_OUR_HEADERS |= {"transfer-encoding", "upgrade"}
MAX_WORKERS, MAX_AUTO_WORKERS, MAX_RETRIES = 64, 8, 100


def link(text: str) -> Link | None:
    word = text.strip().lower()
    if word in ("", "off", "false"):
        return None
    if word in LINKS:
        return LINKS[word]
    if not (match := _RATE.fullmatch(word)) or not float(match[1]):
        raise ValueError(f"'{text}' is not a profile; use {', '.join(LINKS)}, or a rate such as 2mbps or 500kbps/200ms")
    return Link(float(match[1]) * (1000 if match[2] == "m" else 1), parse_ms(match[3] or 0))


def throttle(value: object) -> str:
    return str(value).strip().lower() if link(str(value)) else ""


def _names(path: object) -> list[str]:
    names = [name for name in str(path).strip().split("/") if name]
    if re.search(r"[?#\\*:\x00-\x1f]", str(path)) or {".", ".."} & set(names) or names[:1] == ["__probar"]:
        raise ValueError(f"'{path}' is not a path of the site; write it as /name")
    return names


def base(value: object) -> str:
    return "/" + "".join(f"{name}/" for name in _names(value))


def _pairs(value: object, separator: str, example: str) -> Iterator[tuple[str, str]]:
    """A mapping, or one or more lines that each hold a pair."""
    if isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, dict | list):
                raise ValueError(f"the value of '{key}' must be plain text, as in {example}")
            yield str(key), "" if item is None else str(spelled(item))
        return
    for line in value if isinstance(value, list | tuple) else str(value).splitlines():
        key, found, item = str(line).partition(separator)
        if not found:
            raise ValueError(f"'{line}' has no '{separator}'; write it as {example}")
        yield key.strip(), item.strip()


def header_pairs(value: object) -> dict[str, str]:
    found = {}
    for name, text in _pairs(value, ":", "'Name: value'"):
        text = " ".join(text.split())
        if not _TOKEN.fullmatch(name) or not (text.isascii() and text.isprintable()):
            raise ValueError(f"'{name}' is not a header of plain ASCII; write it as 'Name: value'")
        found[name] = text
    return found


def headers(value: object) -> dict[str, str]:
    """Headers to add to the server's responses."""
    for name in (found := header_pairs(value)):
        if name.lower() in _OUR_HEADERS:
            raise ValueError(f"{name} differs from file to file, and probar sets it; see the 'encodings' setting")
    return found


def address(text: str) -> str:
    with suppress(ValueError):
        url = urlsplit(text.strip())
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return url._replace(path=url.path or "/").geturl()
    raise ValueError(f"'{text}' is not an address; write it as http://localhost:8080/")


def proxies(value: object) -> dict[str, str]:
    found = {}
    for prefix, target in _pairs(value, "=", "/api=http://localhost:3000"):
        url = urlsplit(re.sub(r"^ws", "http", target))
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0 or url.query or url.fragment:
            raise ValueError(f"'{target}' is not an address; write it as http://localhost:3000")
        found["/" + "/".join(_names(prefix))] = url.geturl()
    return found


def mounts(value: object) -> dict[str, str]:
    found = {"/".join(_names(path)): folder for path, folder in _pairs(value, "=", "/assets: ../assets")}
    if "" in found or not all(found.values()):
        raise ValueError("a mount needs a path below / and a folder, as in /assets: ../assets")
    return found


def encodings(value: object) -> dict[str, str]:
    found = {glob: name.lower() or "none" for glob, name in _pairs(value, "=", "'*.data.gz': gzip")}
    for name in set(found.values()) - {"br", "gzip", "zstd", "none"}:
        raise ValueError(f"'{name}' is not an encoding; use br, gzip, zstd or none")
    return found


def workers(value: object) -> int:
    word = str(value).strip().lower()
    if word == "auto":  # A browser keeps about two cores busy, and two workers gain even on two cores.
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return min(max(cores // 2, min(cores, 2)), MAX_AUTO_WORKERS)
    if not word.isdecimal() or not 1 <= int(word) <= MAX_WORKERS:
        raise ValueError(f"'{value}' is not a number of workers; give 1 to {MAX_WORKERS}, or auto")
    return int(word)


def retries(value: object) -> int:
    if not str(value).strip().isdecimal() or int(str(value)) > MAX_RETRIES:
        raise ValueError(f"'{value}' is not a number of retries; give 0 to {MAX_RETRIES}")
    return int(str(value))


def shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]) <= MAX_SHARDS:
        raise ValueError(f"'{text}' is not a shard; write the second of four as 2/4")
    return int(found[1]), int(found[2])
