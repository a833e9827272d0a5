"""Waits for a page that runs on its own clock to show what a checkpoint has."""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from probar_tui.replay.comparison import Comparison, Difference
from probar_tui.replay.recording import Document
from probar_tui.runner.clock import TAPE, PageClock

POLL_S = 0.05


def values_ahead(document: Document, start: int, end: int) -> dict[str, list[Any]]:
    """What each piece went on to be, between these places."""
    ahead = defaultdict(list)
    for place, _, changes in document.deliveries("checkpoint"):
        for name, value in changes.items() if start <= place < end else ():
            ahead[name].append(value)
    return ahead


async def settle(
    clock: PageClock,
    comparison: Comparison,
    expected: Mapping[str, Any],
    *,
    ahead: Mapping[str, list[Any]],
    limit_s: float,
    give_up: Callable[[], object] = bool,
) -> list[Difference]:
    """Gives what still differs when the time is up.

    The app may be slower than it was, or quicker. So a piece agrees once it has shown its expected value, or one of
    those `ahead`.
    """
    now: dict[str, Any] = {}
    agreed: set[str] = set()
    document, end_s = None, time.monotonic() + limit_s
    while True:
        poll = f"{TAPE}?.poll({json.dumps(comparison.kinds)}, {TAPE}.name() !== {json.dumps(document)})"
        if answer := await clock.ask(poll):
            name, changes = json.loads(answer)
            now, document = (now if name == document else {}) | changes, name
            for piece in expected.keys() | now.keys():
                if now.get(piece) in (expected.get(piece), *ahead.get(piece, ())) and (
                    piece in expected or now.get(piece)
                ):
                    agreed.add(piece)
        differences = [
            Difference(piece, expected.get(piece), now.get(piece))
            for piece in (*expected, *(piece for piece in now if piece not in expected))
            if comparison.covers(piece) and piece not in agreed and now.get(piece) != expected.get(piece)
        ]
        if not differences or time.monotonic() > end_s or give_up():
            return differences
        await asyncio.sleep(POLL_S)
