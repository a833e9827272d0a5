"""The recording's format: JSON, compressed with gzip. `docs/replay.md` describes it."""

import gzip
import json
import os
import re
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, ValidationError

from probar_tui.config.allowed import AllowedErrors
from probar_tui.config.validation import adapter
from probar_tui.core.errors import InputError, Location
from probar_tui.core.storage import write_atomically
from probar_tui.core.units import format_size

FORMAT, VERSION, SUFFIX = "probar-recording", 2, ".probar-recording"
MAX_BYTES = 256 * 1024 * 1024
FRAME_MS = 1000 / 60

_Pixels = Annotated[int, Field(gt=0, le=10_000)]
Way = Literal["tape", "inputs"]
"""How a replay follows a recording: turn by turn, or by its input alone."""
Item = float | tuple[float, str] | tuple[float, str, dict[str, Any]]


@dataclass
class Response:
    url: str
    status: int
    """0 where the request failed."""
    headers: list[tuple[str, str]]
    body: str
    """In base 64."""


@dataclass
class Document:
    url: Annotated[str, Field(pattern=r"^(/|https?://)")]
    seed: int
    epoch: float
    items: list[Item] = field(default_factory=list)
    responses: dict[str, Response] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)
    """What else the app was given: files, sockets' messages, the sizes of chunks, readings of the audio clock."""

    def deliveries(self, key: str) -> list[tuple[int, float, dict[str, Any]]]:
        """Each one's place, time and data."""
        return [
            (n, item[0], item[2])
            for n, item in enumerate(self.items)
            if isinstance(item, tuple) and len(item) == 3 and item[1] == key
        ]

    def pieces(self, before: int) -> dict[str, Any]:
        """The page at the last checkpoint before that place."""
        found: dict[str, Any] = {}
        for place, _, changes in self.deliveries("checkpoint"):
            if place < before:
                found |= changes
        return {name: value for name, value in found.items() if value is not None}

    def time_ms(self, before: int | None = None) -> float:
        return next((item[0] for item in reversed(self.items[:before]) if isinstance(item, tuple)), 0)


class Place(NamedTuple):
    """On the tape: before this item of this document, in this visit."""

    visit: int
    document: int
    item: int


@dataclass
class Mark:
    """The end of a playbook's step."""

    place: Place
    id: str
    status: str
    message: str = ""
    state: str | None = None
    actions: list[dict[str, Any]] = field(default_factory=list)
    """What the step did in the page, each as `action` and the `variables` that it used."""
    failed_checks: list[str] = field(default_factory=list)
    """The conditions that did not hold."""


@dataclass(kw_only=True)
class Recording:
    """One recorded visit: its documents, their input and their checkpoints."""

    format: str = FORMAT
    version: int = VERSION
    name: str = ""
    created: str = ""
    browser: str = ""
    base: str = "/"
    """The path that the app was served under."""
    root: str = ""
    """The folder that was served, from the project's."""
    width: _Pixels = 1280
    height: _Pixels = 720
    touch: bool = False
    dark: bool = False
    locale: str = ""
    timezone: str = ""
    visits: list[list[Document]] = field(default_factory=list)
    """Each starts in a fresh browser context."""
    marks: list[Mark] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of the app's own files."""
    functions: dict[str, str] = field(default_factory=dict)
    uncontrolled: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    """Secrets, which stand in the file as `${secret:NAME}` and come from the environment."""
    port: Annotated[int, Field(ge=0, le=65535)] = 0
    storage: str | None = None
    """The name of the saved storage that its pages started with."""
    allow_errors: AllowedErrors = ()
    errors: dict[int, list[str]] = field(default_factory=dict)
    """By visit, what the app threw or crashed with."""
    is_thorough: bool = False
    """Its checkpoints have canvases and memory too."""
    follow: Way = "tape"
    """`inputs` if it is known that its tape cannot be followed."""
    why_not_tape: str = ""
    unstable: dict[Way, list[str]] = field(default_factory=dict)
    """For each way that `record` has tried, the pieces that differed though the app was unchanged."""

    @property
    def is_loose(self) -> bool:
        """The app uses something that the tape does not control. Version 1 makes no allowance for that."""
        return bool(self.uncontrolled) and self.version > 1

    def documents(self) -> list[Document]:
        return [document for visit in self.visits for document in visit]

    def frame(self, place: Place) -> int:
        """Sixtieths of a second since the first document began."""
        visit = self.visits[place.visit]
        earlier = [
            *(document for before in self.visits[: place.visit] for document in before),
            *visit[: place.document],
        ]
        return int(
            (sum(document.time_ms() for document in earlier) + visit[place.document].time_ms(place.item + 1)) / FRAME_MS
        )

    @property
    def duration_ms(self) -> float:
        return sum(document.time_ms() for document in self.documents())


def write_recording(path: Path, recording: Recording) -> None:
    text = json.dumps(asdict(recording), separators=(",", ":"))
    write_atomically(path, gzip.compress(text.encode(), compresslevel=6, mtime=0))


def read_recording(path: Path, *, with_secrets: bool = False) -> Recording:
    def refuse(why: str, hint: str = "Record it again with `probar record`, or fetch the whole file.") -> InputError:
        return InputError(why, hint, Location(path))

    try:
        with gzip.open(path) as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise refuse(f"The recording holds more than {format_size(MAX_BYTES)}.", "Record a shorter session.")
        data = json.loads(content)
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise refuse("This is not a probar recording.")
        if data.get("version") not in (1, VERSION):
            raise refuse(
                f"The recording's format, version {data.get('version')}, is newer than this probar.", "Update probar."
            )
        recording: Recording = adapter(Recording).validate_python(data)
        for mark in recording.marks:
            recording.frame(mark.place)
    except EOFError as error:
        raise refuse("The recording is cut off.") from error
    except gzip.BadGzipFile as error:
        raise refuse(
            "The recording is damaged."
            if "CRC" in str(error) or "length" in str(error)
            else "This is not a probar recording."
        ) from error
    except OSError as error:
        raise InputError.unreadable(path, error) from error
    except (zlib.error, ValueError, ValidationError, IndexError, RecursionError) as error:
        raise refuse("The recording is damaged.") from error
    if not (with_secrets and recording.variables):
        return recording
    if unset := [name for name in recording.variables if name not in os.environ]:
        raise refuse(
            f"The recording types a secret that it does not hold: {', '.join(unset)}.", "Set it in the environment."
        )
    names = "|".join(map(re.escape, recording.variables))
    text = re.sub(rf"\$\{{secret:({names})\}}", lambda found: json.dumps(os.environ[found[1]])[1:-1], content.decode())
    revealed: Recording = adapter(Recording).validate_python(json.loads(text))
    return revealed


def place_for(path: Path, *, is_whole: bool) -> Path:
    """Where to save a recording. One that was cut short goes beside an earlier one, and not over it."""
    return path if is_whole or not path.exists() else path.with_suffix(f".partial{path.suffix}")
