"""The run's end of `page/tape.js`: takes in what a page records, and plays a recording in a fresh one."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from probar_tui.browser.failure import DocumentChanged, PageFailure
from probar_tui.browser.tab import PATIENCE_S, Tab
from probar_tui.core.waiting import within
from probar_tui.page import script
from probar_tui.replay.recording import Document, Place, Recording, Response, write_recording
from probar_tui.replay.saving import file_hashes, without_secrets

_TAPE = "window.__probarTape"
_SURROUNDINGS = """({width: innerWidth, height: innerHeight, touch: navigator.maxTouchPoints > 0,
  locale: navigator.language, dark: matchMedia('(prefers-color-scheme: dark)').matches,
  timezone: Intl.DateTimeFormat().resolvedOptions().timeZone})"""
LEAVING_S = 0.15

RunScript = Callable[[dict[str, Any]], Awaitable[None]]


@cache
def _boot() -> str:
    parts = ", ".join(script(f"tape-{name}") for name in ("input", "state", "answers"))
    return f"if (window === top && location.protocol.startsWith('http')) {_TAPE} ??= ({script('tape')})([{parts}]);"


class Divergence(NamedTuple):
    frame: int
    what: str


class Deck:
    """One recording, and the tab that it is being made or played in."""

    def __init__(self, recording: Recording, base_url: str, patience_ms: float) -> None:
        self.recording, self.base_url = recording, base_url
        self.divergence: Divergence | None = None
        self.compared: set[Place] = set()
        self.patience_ms = patience_ms
        self._tab: Tab | None = None
        self._visit, self._playing = 0, -1
        self._names: dict[str, int] = {}
        """The visit's documents, by what the page calls them."""
        self._files: set[str] = set()
        self._options: dict[str, Any] = {}

    async def record(self, tab: Tab) -> None:
        """Starts a new visit."""
        self.recording.visits.append([])
        await self._attach(tab, len(self.recording.visits) - 1)
        if not self.recording.created:
            self.recording.created = datetime.now(UTC).isoformat(timespec="seconds")
            self.recording.base = urlsplit(urljoin(self.base_url, ".")).path
            vars(self.recording).update(await tab.evaluate(_SURROUNDINGS))

    async def cue(self, tab: Tab, visit: int) -> None:
        """Readies a fresh tab to play a visit from its start."""
        await self._attach(tab, visit)
        self._playing = -1
        await self._cue(0)

    async def set(self, **options: object) -> None:
        before, self._options = self._options, self._options | options
        if self._tab and not self._tab.gone and before != self._options:
            await self._tab.prepare(call := f"void {_TAPE}?.set({json.dumps(self._options)})")
            await self._ask(call)

    async def hold(self, *, still: bool) -> None:
        await self._ask(f"void {_TAPE}?.{'hold' if still else 'release'}()")

    async def mark(self) -> Place | None:
        """Takes a checkpoint, and gives the place after it. None for a page that is blank, hung or gone."""
        if not (found := await self._ask(f"{_TAPE}?.mark()")):
            return None
        if found[0] not in self._names:
            await self.flush()
        return Place(self._visit, self._names[found[0]], found[1]) if found[0] in self._names else None

    async def flush(self) -> None:
        await self._ask(f"{_TAPE}?.flush()", waits=True)

    async def play_to(self, place: Place, run_script: RunScript) -> None:
        """On from where it is. What differs from the recording is noted in `divergence`, and the replay goes on."""
        documents = self.recording.visits[place.visit]
        for number in range(max(0, self._playing), place.document + 1):
            if number != self._playing:
                await self._reach(number)
            end = place.item if number == place.document else len(documents[number].items)
            play = f"{_TAPE}.play({min(end, len(documents[number].items))}, {self.patience_ms})"
            try:  # A link that the last call clicked may have been followed since.
                while data := await self._page.evaluate(f"{_TAPE}?.name() === 'replay {number}' ? {play} : 'left'"):
                    if data == "left":
                        raise DocumentChanged("The page navigated away.")
                    await run_script(data)
            except DocumentChanged:
                if number == len(documents) - 1:
                    self._diverge(Place(place.visit, number, end), "the page navigated, and did not in the recording")

    async def go_live(self, place: Place) -> None:
        """Drops what the recording has after `place`, which has been played to, and records from there."""
        visits = self.recording.visits
        del visits[place.visit + 1 :], visits[place.visit][place.document + 1 :]
        del visits[place.visit][place.document].items[place.item :]
        self.recording.marks = [mark for mark in self.recording.marks if mark.place <= place]
        self._names = {name: number for name, number in self._names.items() if number <= place.document}
        await self._page.prepare(f"{_TAPE}?.cue(null)")
        await self._ask(f"{_TAPE}.goLive({place.item})")

    async def save(self, path: Path, secrets: dict[str, str], *, last_visit_only: bool = False) -> Recording:
        recording = self.recording
        visits = {number: visit for number, visit in enumerate(recording.visits) if visit}
        visits = dict([*visits.items()][-1:]) if last_visit_only else visits
        numbers = {old: new for new, old in enumerate(visits)}
        marks = [
            replace(one, place=one.place._replace(visit=numbers[one.place.visit]))
            for one in recording.marks
            if one.place.visit in numbers
        ]
        recording = replace(recording, visits=list(visits.values()), marks=marks)
        kept = {answer.url for one in recording.documents() for answer in one.responses.values()}
        paths = self._files - kept | {one.url.partition("?")[0].partition("#")[0] for one in recording.documents()}
        recording = without_secrets(replace(recording, files=await file_hashes(self.base_url, paths)), secrets)
        write_recording(path, recording)
        return recording

    @property
    def _page(self) -> Tab:
        assert self._tab is not None
        return self._tab

    async def _attach(self, tab: Tab, visit: int) -> None:
        self._tab, self._visit, self._names = tab, visit, {}
        await tab.expose("__probarTaped", lambda text: self._hear(json.loads(text)) if tab is self._tab else None)
        await tab.prepare(f"{_boot()} {_TAPE}?.set({json.dumps(self._options)});")

    async def _cue(self, number: int) -> None:
        documents = self.recording.visits[self._visit]
        if number < len(documents):
            self._names[name := f"replay {number}"] = number
            document = vars(documents[number]) | {"name": name}
            document["responses"] = {key: asdict(one) for key, one in documents[number].responses.items()}
            await self._page.prepare(f"{_TAPE}?.cue(JSON.parse({json.dumps(json.dumps(document))}))")

    async def _reach(self, number: int) -> None:
        """Waits for the document if the app is on its way there, and otherwise goes there, as its user did."""
        tab, url = self._page, self.recording.visits[self._visit][number].url

        async def arrived() -> bool:
            return bool(await self._ask(f"{_TAPE}?.name()") == f"replay {number}")

        if number:
            await asyncio.sleep(LEAVING_S)
        if not (number and (tab.navigating or await arrived())):
            if url.startswith(self.recording.base):
                url = "./" + url.removeprefix(self.recording.base)
            if number and "#" in url:  # Or it may be only a move within the same document.
                await tab.goto("about:blank")
            await tab.goto(urljoin(self.base_url, url))
        async with asyncio.timeout(self.patience_ms / 1000):
            while not await arrived():
                await asyncio.sleep(0.02)
        self._playing = number
        await self._cue(number + 1)

    async def _ask(self, expression: str, *, waits: bool = False) -> Any:
        if self._tab and not self._tab.gone and not (self._tab.navigating and not waits):
            with suppress(PageFailure, TimeoutError):
                return await within(self._tab.evaluate(expression), PATIENCE_S)
        return None

    def _hear(self, message: dict[str, Any]) -> None:
        documents = self.recording.visits[self._visit]
        if message["name"] not in self._names and "url" in message:
            self._names[message["name"]] = len(documents)
            documents.append(Document(message["url"], message["seed"], message["epoch"]))
        if (number := self._names.get(message["name"])) is None:
            return
        documents[number].items += (tuple(one) if isinstance(one, list) else one for one in message["items"])
        documents[number].responses |= {key: Response(**one) for key, one in message.get("responses", {}).items()}
        self.recording.uncontrolled = sorted({*self.recording.uncontrolled, *message.get("uncontrolled", ())})
        self._files.update(message.get("files", ()))
        self.compared.update(Place(self._visit, number, int(item)) for item in message.get("compared", ()))
        for item, what in message.get("divergence", {}).items():
            self._diverge(Place(self._visit, number, int(item)), what)

    def _diverge(self, place: Place, what: str) -> None:
        self.divergence = self.divergence or Divergence(self.recording.frame(place), what)
