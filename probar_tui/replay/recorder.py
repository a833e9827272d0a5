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
            recording.port = urlsplit(self.tape.base_url).port or 0
            recording.base = urlsplit(urljoin(self.tape.base_url, ".")).path
            if not self._surroundings:
                self._surroundings.update(await tab.evaluate(_SURROUNDINGS))
            vars(recording).update(self._surroundings)

    async def resume_at(self, place: Place) -> bool:
        """Drops what the recording has after `place`, which has been played to, and records from there if it can."""
        tape, visits = self.tape, self.tape.recording.visits
        del visits[place.visit + 1 :], visits[place.visit][place.document + 1 :]
        del visits[place.visit][place.document].items[place.item :]
        tape.recording.marks = [mark for mark in tape.recording.marks if mark.place <= place]
        tape.documents = {name: number for name, number in tape.documents.items() if number <= place.document}
        await tape.tab.prepare(f"{TAPE}?.cue(null)")
        return bool(await tape.clock.ask(f"{TAPE}.goLive({place.item})"))

    def drop_from(self, visit: int) -> None:
        """So that it can be recorded anew."""
        recording = self.tape.recording
        del recording.visits[visit:]
        recording.marks = [mark for mark in recording.marks if mark.place.visit < visit]

    def note_errors(self, errors: list[str]) -> None:
        self.tape.recording.errors[self.tape.visit] = errors

    async def save(self, path: Path, secrets: dict[str, str], *, last_visit_only: bool = False) -> Recording:
        """Returns the recording with its secrets, which the file does not have."""
        recording = self.tape.recording
        visits = {number: visit for number, visit in enumerate(recording.visits) if visit}
        visits = dict([*visits.items()][-1:]) if last_visit_only else visits
        numbers = {old: new for new, old in enumerate(visits)}
        marks = [
            replace(mark, place=mark.place._replace(visit=numbers[mark.place.visit]))
            for mark in recording.marks
            if mark.place.visit in numbers
        ]
        errors = {numbers[visit]: texts for visit, texts in recording.errors.items() if visit in numbers and texts}
        recording = replace(recording, visits=list(visits.values()), marks=marks, errors=errors)
        kept = {response.url for document in recording.documents() for response in document.responses.values()}
        pages = {document.url.partition("?")[0].partition("#")[0] for document in recording.documents()}
        hashes = await file_hashes(self.tape.base_url, self.tape.files - kept | pages)
        recording = replace(recording, files=hashes)
        write_recording(path, without_secrets(recording, secrets))
        return recording
