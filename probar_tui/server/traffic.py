"""Counts, logs and heat. Recording a request costs the same however many came before, and all of it is bounded."""

import math
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from probar_tui.core.errors import Problem
from probar_tui.core.ring import Ring
from probar_tui.server.events import RequestServed

LOG_SIZE = 2000
MAX_PROBLEMS = 500
MAX_PATHS = 50_000
_MAX_DEPTH = 32
_SLOTS_PER_S = 10

# Warmth counts hits, each fading exponentially. Heat is its logarithm, so it falls in a straight line: one hit is
# about half way up the scale and cold after 10 s.
_FADE_S = 3
_COLD = math.exp(-10 / _FADE_S)
_HOTTEST = 30


@dataclass(frozen=True, slots=True)
class Stats:
    hits: int = 0
    heat: float = 0.0
    """From 0 to 1."""
    problem: Problem | None = None
    """What went wrong at the last request. A folder's is the newest of those still standing below it."""


@dataclass(slots=True)
class _Tally:
    hits: int = 0
    warmth: float = 0.0
    at_s: float = 0.0

    def warmth_at(self, now_s: float) -> float:
        return self.warmth * math.exp((self.at_s - now_s) / _FADE_S) if self.hits else 0.0


def _with_folders(path: str) -> Iterator[str]:
    yield path
    if path.count("/") > _MAX_DEPTH:  # Any URL can be asked for, however deep.
        path = "/".join(path.split("/", _MAX_DEPTH)[:_MAX_DEPTH]) + "/"
    while path:
        path = path.rpartition("/")[0]
        yield path


class Traffic:
    """What the server has answered: totals, recent requests and counts for each file."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.log = Ring[RequestServed](LOG_SIZE)
        self.problems = Ring[RequestServed](MAX_PROBLEMS)
        self._clock = clock
        self._slots: deque[list[int]] = deque(maxlen=_SLOTS_PER_S)
        self._tallies: OrderedDict[str, _Tally] = OrderedDict()
        self._troubles: dict[str, dict[str, Problem]] = {}
        """For each file and folder, the problems that stand at or below it."""
        self._missing: dict[str, int] = {}

    @property
    def total(self) -> int:
        return self.log.total

    @property
    def failed(self) -> int:
        """Requests with a problem."""
        return self.problems.total

    @property
    def standing(self) -> int:
        """Files whose last request had a problem."""
        return len(self._troubles.get("", ()))

    def per_second(self) -> float:
        """Requests in the last second."""
        oldest = int(self._clock() * _SLOTS_PER_S) - _SLOTS_PER_S
        return float(sum(requests for slot, requests in self._slots if slot > oldest))

    def stats(self, path: str) -> Stats:
        """For a file, or a folder with all below it; `""` is the root."""
        tally = self._tallies.get(path) or _Tally()
        heat = math.log(max(tally.warmth_at(self._clock()), _COLD) / _COLD) / math.log(_HOTTEST / _COLD)
        return Stats(tally.hits, heat, next(reversed(self._troubles.get(path, {}).values()), None))

    def missing(self) -> dict[str, int]:
        """The files whose last request was a 404, and how often each has been."""
        return self._missing.copy()

    def forget_missing(self) -> None:
        for file in list(self._missing):
            self._clear(file)

    def record(self, request: RequestServed) -> None:
        now_s = self._clock()
        self.log.append(request)
        slot = int(now_s * _SLOTS_PER_S)
        if not self._slots or self._slots[-1][0] != slot:
            self._slots.append([slot, 0])
        self._slots[-1][1] += 1
        if request.problem:
            self.problems.append(request)
        if request.file is None:
            return
        self._warm(request.file, now_s)
        if request.problem:
            self._note(request.file, request.problem, is_missing=request.status == 404)
        elif request.file in self._troubles:
            self._clear(request.file)

    def _warm(self, file: str, now_s: float) -> None:
        tallies = self._tallies
        for path in _with_folders(file):
            if tally := tallies.get(path):
                tallies.move_to_end(path)
            else:
                tally = tallies[path] = _Tally()
                if len(tallies) > MAX_PATHS:
                    tallies.popitem(last=False)
            tally.warmth = min(tally.warmth_at(now_s) + 1, _HOTTEST)
            tally.hits += 1
            tally.at_s = now_s

    def _note(self, file: str, problem: Problem, *, is_missing: bool) -> None:
        misses = self._missing.get(file, 0)
        self._clear(file)
        if is_missing:
            self._missing[file] = misses + 1
        for path in _with_folders(file):
            self._troubles.setdefault(path, {})[file] = problem
        if len(everything := self._troubles[""]) > MAX_PROBLEMS:
            self._clear(next(iter(everything)))

    def _clear(self, file: str) -> None:
        self._missing.pop(file, None)
        for path in _with_folders(file):
            if (below := self._troubles.get(path)) and below.pop(file, None) and not below:
                del self._troubles[path]
