"""The traces of browsers, of Go and of the sanitizers. They come from a page, so a line may hold anything."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from probar_tui.diagnosis.report import Report

MAX_FRAMES = 200
_MAX_LINE_CHARS = 5000
_V8 = re.compile(r"\s*at (?:(?P<name>.*) \((?P<place>[^ ]*)\)|(?:async )?(?P<bare>[^ ]+))")
_OTHERS = re.compile(r"\s*(?P<name>[^@]*)@(?P<place>\[wasm code\]|.*wasm-function\[\S*|[^ ]*:\d+)")
_FUNCTION = re.compile(r"wasm-function\[(?:(\d{1,9})|(.+))\](?::0x([0-9a-f]{1,16}))?")
_POSITION = re.compile(r"(.*?)(?::(\d{1,9}))?(?::(\d{1,9}))?")
_BARE_OFFSET = re.compile(r"(?:^|\.wasm[:+])0x([0-9a-f]{1,16})\)?$", re.IGNORECASE)
_UNNAMED = re.compile(r"\$func\d+|\d+|<\?>|null\.<anonymous>")
_GO_TRACE = re.compile(r"^goroutine \d+ .*\]:\n((?:\S.*\n\s+\S.*(?:\n|$))+)", re.MULTILINE)
_GO_FRAME = re.compile(r"^(?:created by (\S+).*|(\S+)\(.*\))\n\s+(.+\.(?:go|s)):(\d{1,9})", re.MULTILINE)
_SANITIZER_TRACE = re.compile(r"(?:^ +#\d+ 0x[0-9a-f]+ .*(?:\n|$))+", re.MULTILINE)
_SANITIZER_FRAME = re.compile(r"#\d+ 0x([0-9a-f]{1,7}) ")
"""A frame of JavaScript has eight digits."""


@dataclass(frozen=True)
class RawFrame:
    name: str
    url: str = ""
    """Of its script or module. A module that was made from a buffer has none that can be fetched."""
    line: int | None = None
    column: int | None = None
    is_wasm: bool = False
    index: int | None = None
    offset: int | None = None
    file: str = ""
    """A source file that the runtime has named itself."""
    is_sampled: bool = False
    """It comes from a profiler, so its offset or line is only where its function starts."""
    callees: frozenset[int] | None = None
    """For a function that is spinning: the offsets of those that it was seen to call."""


def parse(trace: str) -> list[RawFrame]:
    if go := _GO_TRACE.search(trace):
        found = _GO_FRAME.findall(go[1])
        frames = [RawFrame(maker or name, file=file, line=int(line)) for maker, name, file, line in found]
    elif sanitizer := _SANITIZER_TRACE.search(trace):
        frames = [RawFrame("", is_wasm=True, offset=int(at, 16)) for at in _SANITIZER_FRAME.findall(sanitizer[0])]
    else:
        frames = [frame for line in trace.splitlines() if (frame := parse_line(line))]
    return frames[:MAX_FRAMES]


def parse_loosely(text: str) -> list[RawFrame]:
    """For a stack that has been through a log or a tracker, which may add to each line or put it all in JSON."""
    if _GO_TRACE.search(text) or _SANITIZER_TRACE.search(text):
        return parse(text)
    frames = []
    for line in text.replace("\\n", "\n").splitlines():
        line = line[:_MAX_LINE_CHARS].strip(" \t\"',}")
        if frame := parse_line(line) or parse_line(line[max(0, line.find(" at ")) :]):
            frames.append(frame)
        elif (function := _FUNCTION.search(line)) and function[1]:
            offset = int(function[3], 16) if function[3] else None
            frames.append(RawFrame("", is_wasm=True, index=int(function[1]), offset=offset))
        elif bare := _BARE_OFFSET.search(line):
            frames.append(RawFrame("", is_wasm=True, offset=int(bare[1], 16)))
    return frames


def parse_line(text: str) -> RawFrame | None:
    """One line of a browser's trace. `None` also for a frame of probar's own."""
    text = text.rstrip()[:_MAX_LINE_CHARS]
    if not (match := _V8.fullmatch(text) or _OTHERS.fullmatch(text)):
        return None
    name, place = match["name"] or "", match["place"] or match.groupdict().get("bare") or ""
    if function := _FUNCTION.search(place) or _FUNCTION.search(name):
        name = function[2] or ("" if "wasm-function" in name else re.sub(r"^.*\.wasm\.|^\$(?!func)", "", name))
        return RawFrame(
            name="" if _UNNAMED.fullmatch(name) else name,
            url=place.partition("wasm-function")[0].removesuffix(":").removeprefix("[wasm code]"),
            is_wasm=True,
            index=int(function[1]) if function[1] else None,
            offset=int(function[3], 16) if function[3] else None,
        )
    if re.fullmatch(r"<anonymous>:.*|.*:0:0", place) or "/__probar/" in place:
        return None
    url, line, column = position.groups() if (position := _POSITION.fullmatch(place)) else (place, None, None)
    return RawFrame(name, url, int(line) if line else None, int(column) if column else None)


def trace_of_crash(reports: Iterable[Report]) -> str:
    """The most telling trace among a runtime's last words. What it throws afterwards is often only its exit."""
    reports = list(reports)
    logged = "\n".join(report.text for report in reports if report.kind == "log")
    if _GO_TRACE.search(logged) or _SANITIZER_TRACE.search(logged):
        return logged
    errors = [report for report in reports if report.kind in ("uncaught", "exit") or report.level in ("warn", "error")]
    traces = [report.stack or report.text for report in reversed(errors)]
    thrown = (report.stack for report in reversed(errors) if report.kind == "uncaught")
    return next((trace for trace in traces if "wasm-function" in trace), None) or next(thrown, "")
