"""Follows a recording by its input alone: the app runs on its own clock, and gets real events."""

import asyncio
import json
import re
import time
from base64 import b64decode
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from probar_tui.actions.forms import Upload
from probar_tui.browser.failure import DocumentChanged, PageFailure, Unsupported
from probar_tui.browser.input import Button
from probar_tui.replay.comparison import Difference
from probar_tui.replay.player import Player
from probar_tui.replay.recording import Document, Mark, Place
from probar_tui.replay.settling import settle, values_ahead
from probar_tui.replay.step_actions import revived
from probar_tui.replay.tape import Tape
from probar_tui.runner.clock import TAPE
from probar_tui.runner.run import Run

LEAST_PATIENCE_S = 5
SLOWER = 8
"""How many times slower than in the recording the app may be."""
SLOWER_WHEN_LEARNING = 2
MAX_GAP_S = 2
_BUTTONS: tuple[Button, ...] = ("left", "middle", "right")
_MADE_UP = ("input", "scroll", "paste", "popstate", "hashchange")
"""Events that real input may not bring about."""


class InputFollower(Player):
    """A playbook's recording is followed by its actions, and a person's by the mouse and the keys."""

    def __init__(self, tape: Tape, run: Run, stops: Sequence[Mark]) -> None:
        super().__init__(tape, run.environment.project.settings.timeout_ms)
        self._run, self._stops = run, stops
        self._at = Place(0, 0, 0)
        self._scratch = TemporaryDirectory(prefix="probar-uploads-", ignore_cleanup_errors=True)
        self._is_pressed = False
        self._offset = 0.0, 0.0
        """How far the pressed element has moved since the recording."""

    def close(self) -> None:
        self._scratch.cleanup()

    async def follow_to(self, stop: Mark, give_up: Callable[[], object]) -> None:
        """From the stop before it. `give_up` says that the replay has its verdict, and need not wait."""
        tape, place = self._tape, stop.place
        if self._playing < 0:
            self._at = Place(place.visit, 0, 0)
        limit_s, failure = self._patience_s(place), ""
        try:
            if any(mark.actions for mark in tape.recording.marks):
                await self._perform(stop, limit_s, give_up)
            else:
                await self._send_input(place, limit_s)
        except Unsupported:
            raise
        except PageFailure as error:
            if tape.tab.gone:
                raise
            failure = "" if stop.status == "failed" else f"'{stop.id}' does not go as it did: {error.message}"
        if self._is_at_rest(stop) or failure:
            differences = await self._differences(place, 0 if failure else limit_s, give_up)
            if differences or not failure:
                tape.differ(place, differences)
        if failure:
            tape.diverge(place, failure)
        elif not tape.divergence:
            tape.compared.add(place)
        self._at = place

    def _patience_s(self, place: Place) -> float:
        recording = self._tape.recording
        took_s = max(0, recording.frame(place) - recording.frame(self._at)) / 60
        slower = SLOWER_WHEN_LEARNING if self._tape.comparison.learns else SLOWER
        return (
            0.5 if self._tape.divergence else min(LEAST_PATIENCE_S + slower * took_s, self._patience_ms / 1000 + took_s)
        )

    def _document(self, place: Place) -> Document:
        return self._tape.recording.visits[place.visit][place.document]

    def _is_at_rest(self, stop: Mark) -> bool:
        """Whether the last checkpoint shows the page after all input so far, and not half-way through its start."""
        document, place = self._document(stop.place), stop.place
        taken = max((item for item, _, _ in document.deliveries("checkpoint") if item < place.item), default=-1)
        since = (data for item, _, data in document.deliveries("input") if taken < item < place.item)
        is_starting = bool(stop.actions) and stop.actions[-1]["action"].get("type") in (
            "navigate",
            "reload",
            "back",
            "forward",
        )
        is_last = not any(other.place > place and other.place.visit == place.visit for other in self._stops)
        has_input = any(data.get("type") in ("keydown", "pointerdown", "input") for data in since)
        return taken >= 0 and not has_input and (is_last or not is_starting)

    async def _differences(self, place: Place, limit_s: float, give_up: Callable[[], object]) -> list[Difference]:
        document = self._document(place)
        later = (stop.place.item for stop in self._stops if stop.place[:2] == place[:2] and stop.place > place)
        ahead = values_ahead(document, place.item, next(later, len(document.items)))
        expected = document.pieces(place.item)
        return await settle(
            self._tape.clock, self._tape.comparison, expected, ahead=ahead, limit_s=limit_s, give_up=give_up
        )

    async def _perform(self, stop: Mark, limit_s: float, give_up: Callable[[], object]) -> None:
        tracker, uploads = self._run.current_tracker, self._uploads(stop.place)
        self._playing = max(self._playing, 0)
        for kept in stop.actions:
            action = revived(kept, self._run.variables)
            if isinstance(action, Upload):
                action = replace(action, path=self._written(*next(uploads, ({}, None))))
            await self._cue_next_document()
            performing, end_s = asyncio.ensure_future(tracker.perform([action])), time.monotonic() + limit_s
            try:
                while not (await asyncio.wait([performing], timeout=0.1))[0]:
                    if time.monotonic() > end_s or give_up():
                        raise PageFailure(f"its '{action.type}' does not end.")
                performing.result()
            finally:
                performing.cancel()
                await asyncio.wait([performing])
        await self._cue_next_document()

    async def _cue_next_document(self) -> None:
        """The one that is cued has been opened, so it is the turn of the one after it."""
        tape = self._tape
        cued = len(tape.documents) - 1
        if await tape.clock.ask(f"{TAPE}?.name()") == f"replay {cued}":
            await self._cue_document(cued + 1)

    def _inputs(self, end: Place) -> Iterator[tuple[int, Document, float, dict[str, Any]]]:
        """From the last stop on, each with its document and that one's number."""
        for number in range(self._at.document, end.document + 1):
            document = self._tape.recording.visits[end.visit][number]
            for item, at_ms, data in document.deliveries("input"):
                if self._at <= Place(end.visit, number, item) < end:
                    yield number, document, at_ms, data

    def _uploads(self, end: Place) -> Iterator[tuple[dict[str, Any], Document | None]]:
        return (
            (data, document)
            for _, document, _, data in self._inputs(end)
            if data.get("type") == "change" and "files" in data
        )

    def _written(self, data: dict[str, Any], document: Document | None) -> tuple[str, ...]:
        """The recording's own copies of the files."""
        paths = []
        for file in data.get("files", ()):
            if document is None or file.get("key") not in document.values:
                break
            path = Path(
                mkdtemp(dir=self._scratch.name), re.sub(r"^\.*$|\$(?=\{)|\0", "_", PureWindowsPath(file["name"]).name)
            )
            path.write_bytes(b64decode(document.values[file["key"]]["bytes"]))
            paths.append(str(path))
        if not paths:
            raise Unsupported(
                "The recording lacks a file that was uploaded.", "It keeps up to 16 MB, and none in a frame."
            )
        return tuple(paths)

    async def _send_input(self, end: Place, limit_s: float) -> None:
        last_ms, last_s = self._document(self._at).time_ms(self._at.item), time.monotonic()
        for number, _, at_ms, data in self._inputs(end):
            while self._playing < number:
                await self._reach(self._playing + 1)
            await asyncio.sleep(min((at_ms - last_ms) / 1000, MAX_GAP_S) - (time.monotonic() - last_s))
            last_ms, last_s = at_ms, time.monotonic()
            with suppress(DocumentChanged):
                await self._send(data, limit_s)
        while self._playing < end.document:
            await self._reach(self._playing + 1)

    async def _send(self, data: dict[str, Any], limit_s: float) -> None:
        tab, kind = self._tape.tab, data.get("type")
        x, y = data.get("clientX", 0), data.get("clientY", 0)
        button = _BUTTONS[data.get("button", 0) % len(_BUTTONS)]
        if kind == "pointerdown" and data.get("tag") not in ("select", "option"):
            now = await self._target(data, limit_s)
            self._offset, self._is_pressed = (now[0] - x, now[1] - y), True
            await tab.input.mouse(now, press=button)
        elif kind in ("pointermove", "dragover"):
            right, down = self._offset if self._is_pressed else (0, 0)
            await tab.input.mouse((x + right, y + down))
        elif kind in ("pointerup", "drop", "dragend") and self._is_pressed:
            self._is_pressed = False
            await tab.input.mouse((x + self._offset[0], y + self._offset[1]), release=button)
        elif kind == "wheel":
            await tab.input.mouse((x, y), wheel=(data.get("deltaX", 0), data.get("deltaY", 0)))
        elif kind in ("keydown", "keyup"):
            if kind == "keydown":
                await self._target(data, limit_s)
            with suppress(PageFailure):  # No keyboard has a key for every letter. Its input event makes up for it.
                await tab.input.key(str(data.get("key")), down=kind == "keydown")
        elif kind in _MADE_UP or (kind in ("change", "drop") and data.keys() & {"files", "chosen"}):
            if kind != "scroll":
                await self._target(data, limit_s, is_shown=False)
            await tab.evaluate(f"{TAPE}.makeUp({json.dumps(data)})")

    async def _target(self, data: dict[str, Any], limit_s: float, *, is_shown: bool = True) -> tuple[float, float]:
        """Waits for the event's element, and gives the point on it."""
        event, end_s = json.dumps(data), time.monotonic() + limit_s
        question = f"{TAPE}.aim({event})" if is_shown else f"{TAPE}.find({event}) && [0, 0]"
        while not (point := await self._tape.clock.ask(question)):
            if time.monotonic() > end_s:
                raise PageFailure(f"a {data.get('type')} went to {data.get('on')}, which is not there.")
            await asyncio.sleep(0.025)
        return point[0], point[1]
