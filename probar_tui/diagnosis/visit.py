"""The evidence about one load of one page."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import BinaryIO
from urllib.parse import unquote

from probar_tui.core.errors import Problem
from probar_tui.core.text import shorten
from probar_tui.diagnosis.errors import Errors
from probar_tui.diagnosis.report import Report
from probar_tui.files.mime import WASM

KEPT_OF_A_KIND = 50
_PROBE_BYTES = 1024


def path_of(url: str) -> str:
    """An address without its origin and query. A page may send anything, so it is not parsed."""
    url = url.partition("#")[0].partition("?")[0]
    return "/" + url.split("/", 3)[3] if url.startswith("http") and url.count("/") > 2 else url


def origin_of(url: str) -> str:
    return "/".join(url.split("/")[:3])


def name_of(url: str) -> str:
    return "a blob" if url.startswith("blob:") else shorten(unquote(path_of(url)).lstrip("/"), 100)


@dataclass(frozen=True)
class Fetched:
    """A request that failed, or that was for a module or a worker, as the server or the browser saw it."""

    path: str
    status: int
    content_type: str = ""
    size_bytes: int | None = None
    destination: str = ""
    """Sec-Fetch-Dest: script, worker, serviceworker and so on."""
    problem: Problem | None = None
    similar: Callable[[], Sequence[str]] = tuple
    open: Callable[[], BinaryIO] | None = None
    """Its bytes. Only what was really served can be opened, whatever a page says."""
    at: float = 0
    referrer: str = ""
    """The path of the page or script that asked."""

    @property
    def is_module(self) -> bool:
        return self.content_type == WASM or self.path.lower().endswith((".wasm", ".wasm.gz", ".wasm.br"))


class Visit:
    """What one document and its workers have reported."""

    def __init__(self, hello: Report | None = None, errors: Errors | None = None) -> None:
        self.hello, self.errors = hello, errors or Errors()
        self.began = time.time() - ((hello and hello.age_ms) or 0) / 1000
        self.counts: Counter[str] = Counter()
        self._reports: list[Report] = []

    def add(self, report: Report) -> bool:
        """Whether it can bear on the diagnosis. The first of a kind are kept: a cause comes before its effects."""
        crash = self.errors.crash
        if report.kind == "memory" or not self.errors.counts(report):
            return False
        if report.kind == "log" and report.level not in ("warn", "error"):
            return self.errors.crash != crash
        self.counts[report.kind] += 1
        if self.counts[report.kind] > KEPT_OF_A_KIND:
            return report.kind in ("log", "uncaught")
        self._reports.append(report)
        return report.kind != "compiling"

    def said(self, *kinds: str) -> list[Report]:
        return [report for report in self._reports if report.kind in kinds]

    @property
    def compiling(self) -> bool:
        return self.counts["compiling"] > sum(self.counts[kind] for kind in ("compiled", "instantiated", "refused"))


def source_of(report: Report, fetched: Sequence[Fetched]) -> Fetched | None:
    """The request that a module came from. For a buffer, the one of that size."""
    newest_first = list(reversed(fetched))
    if report.url:
        return next((request for request in newest_first if request.path == path_of(report.url)), None)
    if report.size is None:
        return None
    return next((request for request in newest_first if request.is_module and request.size_bytes == report.size), None)


def is_probe(report: Report, fetched: Sequence[Fetched]) -> bool:
    """Whether it is a tiny module made from bytes in a script, as libraries use to test the browser."""
    return not report.url and report.size is not None and report.size < _PROBE_BYTES and not source_of(report, fetched)
