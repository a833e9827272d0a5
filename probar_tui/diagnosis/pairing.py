"""Joins the two reports of one uncaught error: the page's own, and the browser's."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from probar_tui.diagnosis.report import Report

GRACE_S = 0.5
_MAX_WAITING = 200


class Pairing:
    """Passes each error on once.

    The page's report says more, and also tells of errors that were cancelled. The browser's also comes from places
    where probar's script does not run, and from a page that has hung since. Either may come first.
    """

    def __init__(self, accept: Callable[[Report], object]) -> None:
        self._accept = accept
        self._from_page: dict[Report, asyncio.TimerHandle] = {}
        self._from_driver: dict[Report, asyncio.TimerHandle] = {}
        self._count = 0

    @property
    def is_settled(self) -> bool:
        return not self._from_driver and not any(map(_may_be_cancelled, self._from_page))

    def from_page(self, report: Report) -> None:
        if report.handled:
            self._accept(report)
        elif twin := next((other for other in self._from_driver if _are_same(report, other)), None):
            self._from_driver.pop(twin).cancel()
            self._accept(report)
        else:
            if not _may_be_cancelled(report):
                self._accept(report)
            self._from_page[report] = asyncio.get_running_loop().call_later(GRACE_S, self._page_alone, report)

    def from_driver(self, text: str, frames: list[str]) -> None:
        self._count += 1
        report = Report("uncaught", id=f"driver/{self._count}", text=text, stack="\n".join(frames))
        if twin := next((other for other in self._from_page if _are_same(other, report)), None):
            self._from_page.pop(twin).cancel()
            if _may_be_cancelled(twin):
                self._accept(twin)
        elif len(self._from_driver) < _MAX_WAITING:
            self._from_driver[report] = asyncio.get_running_loop().call_later(GRACE_S, self._driver_alone, report)
        else:
            self._accept(report)

    def _page_alone(self, report: Report) -> None:
        del self._from_page[report]
        if _may_be_cancelled(report):  # The browser has kept quiet, so it was.
            self._accept(replace(report, handled=True))

    def _driver_alone(self, report: Report) -> None:
        del self._from_driver[report]
        self._accept(report)


def _may_be_cancelled(report: Report) -> bool:
    """A worker cannot tell whether the page that started it has cancelled its error."""
    return report.type == "cancellable"


def _are_same(from_page: Report, from_driver: Report) -> bool:
    """Whether both report one error. Texts are compared only for an Error, which both word alike."""
    is_error = from_driver.stack and not from_page.text.startswith(("C++ exception", "WebAssembly.Exception"))
    message = from_driver.text.partition(": ")[2] or from_driver.text
    return not is_error or message[:40] in from_page.text
