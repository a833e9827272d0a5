"""Plays a recording in a fresh page."""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable
from dataclasses import asdict, replace
from typing import Any
from urllib.parse import urljoin

from probar_tui.browser.failure import DocumentChanged
from probar_tui.browser.tab import Tab
from probar_tui.replay.recording import Document, Place
from probar_tui.replay.tape import Tape
from probar_tui.runner.clock import TAPE

LEAVING_S = 0.15
RunScript = Callable[[dict[str, Any]], Awaitable[None]]


class Player:
    """Plays a recording's tape. What differs is noted in the tape's `divergence`; where it cannot go on, in `stuck`."""

    def __init__(self, tape: Tape, patience_ms: float) -> None:
        self._tape, self._patience_ms = tape, patience_ms
        self._only_at: Place | None = None
        self._playing = -1
        """The number of the document that is open."""
        self._given: dict[int, Document] = {}
        """What the page has been given of each document."""

    async def cue(self, tab: Tab, visit: int, only_at: Place | None = None) -> None:
        """Readies a fresh tab to play a visit from its start. With `only_at`, no earlier checkpoint is compared."""
        self._only_at = only_at
        await self._tape.attach(tab, visit)
        self._playing = -1
        await self._cue_document(0)

    async def extend(self, only_at: Place) -> None:
        """For a recording that is still being made: gives the page what has been added, and a new place to compare."""
        self._only_at, number = only_at, self._playing
        if number >= 0:
            given, now = self._given[number], self._tape.recording.visits[self._tape.visit][number]
            more = replace(
                now,
                items=now.items[len(given.items) :],
                responses={key: value for key, value in now.responses.items() if given.responses.get(key) is not value},
                values={key: value for key, value in now.values.items() if given.values.get(key) is not value},
            )
            await self._tape.tab.evaluate(f"{TAPE}.extend({self._for_page(more, number)})")
        await self._cue_document(number + 1)

    async def play_to(self, place: Place, run_script: RunScript, *, is_the_end: bool = False) -> None:
        """Plays on from where it is."""
        documents, tab = self._tape.recording.visits[place.visit], self._tape.tab
        for number in range(max(0, self._playing), place.document + 1):
            if number != self._playing:
                await self._reach(number)
            end = place.item if number == place.document else len(documents[number].items)
            ends = is_the_end and number == place.document
            play = f"{TAPE}.play({min(end, len(documents[number].items))}, {self._patience_ms}, {json.dumps(ends)})"
            try:  # A link that the last call clicked may have been followed since.
                while data := await tab.evaluate(f"{TAPE}?.name() === 'replay {number}' ? {play} : 'left'"):
                    if data == "left":
                        raise DocumentChanged("The page navigated away.")
                    if data == "stuck":
                        return
                    await run_script(data)
            except DocumentChanged:
                if number == len(documents) - 1:
                    what = "the page navigated, and did not in the recording"
                    self._tape.diverge(Place(place.visit, number, end), what)

    async def _cue_document(self, number: int) -> None:
        tape = self._tape
        documents = tape.recording.visits[tape.visit]
        if number < len(documents):
            tape.documents[f"replay {number}"] = number
            await tape.tab.prepare(f"{TAPE}?.cue({self._for_page(documents[number], number)})")

    def _for_page(self, part: Document, number: int) -> str:
        """An expression for this part of the document with that number, all of which the page then has."""
        whole = self._tape.recording.visits[self._tape.visit][number]
        self._given[number] = replace(
            whole, items=[*whole.items], responses={**whole.responses}, values={**whole.values}
        )
        data = vars(part) | {"name": f"replay {number}", "plan": self._plan(number)}
        if self._tape.comparison.way == "inputs":
            data["items"] = None
        data["responses"] = {key: asdict(response) for key, response in part.responses.items()}
        return f"JSON.parse({json.dumps(json.dumps(data))})"

    def _plan(self, number: int) -> dict[str, Any]:
        recording, only_at = self._tape.recording, self._only_at
        if only_at is None:
            compares_from = 0
        elif number == only_at.document:
            compares_from = only_at.item - 1
        else:
            compares_from = sys.maxsize
        return self._tape.comparison.for_page() | {
            "version": recording.version,
            "isLoose": recording.is_loose,
            "isThorough": recording.is_thorough,
            "comparesFrom": compares_from,
        }

    async def _reach(self, number: int) -> None:
        """Waits for the document if the app is on its way there, and otherwise goes there, as its user did."""
        tape, base = self._tape, self._tape.recording.base
        url = tape.recording.visits[tape.visit][number].url

        async def arrived() -> bool:
            return bool(await tape.clock.ask(f"{TAPE}?.name()") == f"replay {number}")

        if number:
            await asyncio.sleep(LEAVING_S)
        if not (number and (tape.tab.navigating or await arrived())):
            if url.startswith(base):
                url = "./" + url.removeprefix(base)
            if number and "#" in url:  # Or it may be only a move within the same document.
                await tape.tab.goto("about:blank")
            await tape.tab.goto(urljoin(tape.base_url, url))
        async with asyncio.timeout(self._patience_ms / 1000):
            while not await arrived():
                await asyncio.sleep(0.02)
        self._playing = number
        await self._cue_document(number + 1)
