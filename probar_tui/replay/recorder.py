"""Records what a page does, and saves it."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

from probar_tui.browser.tab import Tab
from probar_tui.replay.recording import Place, Recording, write_recording
from probar_tui.replay.saving import file_hashes, without_secrets
from probar_tui.replay.tape import Tape
from probar_tui.runner.clock import TAPE

_SURROUNDINGS = """({width: innerWidth, height: innerHeight, touch: navigator.maxTouchPoints > 0,
  locale: navigator.language, dark: matchMedia('(prefers-color-scheme: dark)').matches,
  timezone: Intl.DateTimeFormat().resolvedOptions().timeZone})"""


class Recorder:
    """Makes a recording, one visit for each tab."""

    def __init__(self, tape: Tape, surroundings: dict[str, Any] | None = None) -> None:
        """`surroundings` is filled in once, and may be shared by recorders whose tabs are alike."""
        self.tape, self._surroundings = tape, {} if surroundings is None else surroundings

    async def start(self, tab: Tab) -> None:
        """Starts a new visit."""
        recording = self.tape.recording
        recording.visits.append([])
        await self.tape.attach(tab, len(recording.visits) - 1)
        if not recording.created:
            recording.created = datetime.now(UTC).isoformat(timespec="seconds")
            recording.base = urlsplit(urljoin(self.tape.base_url, ".")).path
            if not self._surroundings:
                self._surroundings.update(await tab.evaluate(_SURROUNDINGS))
            vars(recording).update(self._surroundings)

    async def resume_at(self, place: Place) -> None:
        """Drops what the recording has after `place`, which has been played to, and records from there."""
        tape, visits = self.tape, self.tape.recording.visits
        del visits[place.visit + 1 :], visits[place.visit][place.document + 1 :]
        del visits[place.visit][place.document].items[place.item :]
        tape.recording.marks = [mark for mark in tape.recording.marks if mark.place <= place]
        tape.documents = {name: number for name, number in tape.documents.items() if number <= place.document}
        await tape.tab.prepare(f"{TAPE}?.cue(null)")
        await tape.clock.ask(f"{TAPE}.goLive({place.item})")

    async def save(self, path: Path, secrets: dict[str, str], *, last_visit_only: bool = False) -> Recording:
        recording = self.tape.recording
        visits = {number: visit for number, visit in enumerate(recording.visits) if visit}
        visits = dict([*visits.items()][-1:]) if last_visit_only else visits
        numbers = {old: new for new, old in enumerate(visits)}
        marks = [
            replace(mark, place=mark.place._replace(visit=numbers[mark.place.visit]))
            for mark in recording.marks
            if mark.place.visit in numbers
        ]
        recording = replace(recording, visits=list(visits.values()), marks=marks)
        kept = {response.url for document in recording.documents() for response in document.responses.values()}
        pages = {document.url.partition("?")[0].partition("#")[0] for document in recording.documents()}
        hashes = await file_hashes(self.tape.base_url, self.tape.files - kept | pages)
        recording = without_secrets(replace(recording, files=hashes), secrets)
        write_recording(path, recording)
        return recording
