"""Takes away all that a failure does not need."""

import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace

from probar_tui.explore.moves import LONG_HOLD_MS, Move, Moves

SHRINKING_S = 60
Attempt = Callable[[Moves], Awaitable[Moves | None]]
"""Gives those of the moves that were made up to the same failure; `None` if there was no such failure."""


class _Shrinker:
    def __init__(self, moves: Moves, attempt: Attempt) -> None:
        self.best, self._attempt = moves, attempt
        self._tried, self._end_s = {moves}, time.monotonic() + SHRINKING_S
        self.ends_with_a_wait = True
        """Moves take time too, and some may be there only for that."""

    async def takes(self, candidate: Moves) -> bool:
        if self.ends_with_a_wait and candidate and candidate[-1].type != "wait":
            candidate += (Move("wait", ms=1000),)
        if candidate in self._tried or time.monotonic() > self._end_s:
            return False
        self._tried.add(candidate)
        if (made := await self._attempt(candidate)) is not None:
            self.best = made
            self._tried.add(made)
        return made is not None

    async def keep_the_end(self) -> None:
        """Most failures need only the last few moves."""
        size = 1
        while size < len(self.best) and not await self.takes(self.best[-size:]):
            size *= 2

    async def remove_kinds(self) -> None:
        """All uses of one control or key at once."""
        for kind in dict.fromkeys(map(_kind, self.best)):
            await self.takes(tuple(move for move in self.best if _kind(move) != kind))

    async def hold_keys(self) -> None:
        """Many presses of a key may stand for holding it."""
        for move in dict.fromkeys(self.best):
            if move.type == "press" and self.best.count(move) > 3:
                first, rest = self.best.index(move), tuple(other for other in self.best if other != move)
                await self.takes((*rest[:first], replace(move, ms=LONG_HOLD_MS), *rest[first:]))

    async def remove_runs(self) -> None:
        size = max(1, len(self.best) // 2)
        while size:
            end = len(self.best)
            while end > 0:
                await self.takes(self.best[: max(0, end - size)] + self.best[end:])
                end = min(end - size, len(self.best))
            size //= 2

    async def remove_pairs(self) -> None:
        """Two moves may undo each other."""
        for start in reversed(range(len(self.best) - 1)):
            await self.takes(self.best[:start] + self.best[start + 2 :])

    async def simplify(self) -> None:
        for place in range(len(self.best)):
            while place < len(self.best) and await self._simplifies(place):
                pass

    async def _simplifies(self, place: int) -> bool:
        for move in _simpler(self.best[place]):
            if await self.takes((*self.best[:place], move, *self.best[place + 1 :])):
                return True
        return False


async def shrink(moves: Moves, attempt: Attempt) -> Moves:
    """Until no one move can go, or for `SHRINKING_S`."""
    shrinker, before = _Shrinker(moves, attempt), None
    await shrinker.keep_the_end()
    while shrinker.best != before:
        before = shrinker.best
        await shrinker.remove_kinds()
        await shrinker.hold_keys()
        await shrinker.remove_runs()
        await shrinker.remove_pairs()
        await shrinker.simplify()
    shrinker.ends_with_a_wait = False
    if shrinker.best and shrinker.best[-1].type == "wait":
        await shrinker.takes(shrinker.best[:-1])
    return shrinker.best


def _kind(move: Move) -> tuple[str, str, str]:
    return move.type, move.selector, move.key if move.type == "press" else ""


def _simpler(move: Move) -> Iterator[Move]:
    if move.type == "type":
        if move.key:
            yield replace(move, key="")
        length = len(move.text)
        yield from (replace(move, text=move.text[:kept]) for kept in (1, length // 2, length * 7 // 8) if length > 8)
    if move.type == "press" and move.ms:
        yield replace(move, ms=0)
    if move.type == "drag":
        yield replace(move, type="click", by=None)
    if move.type == "wait" and move.ms > 1000:
        yield replace(move, ms=1000)
