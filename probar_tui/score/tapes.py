"""What kind of path a recording holds, told from what happens in it."""

import hashlib
import os
import re
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from probar_tui.core.errors import InputError
from probar_tui.core.text import shorten
from probar_tui.replay.recording import Recording, read_recording
from probar_tui.wasm.filenames import lasting_name

REPEATS = 8
_BAD_STATE = re.compile(r"err(or)?\b|error|fail|invalid|denied|offline|crash|reject", re.IGNORECASE)
_EXTREME = re.compile(r"\s*|-\d.*|0|\d{5,}|.{100,}|.*[^\x00-\u024f].*", re.DOTALL)


class Tape(NamedTuple):
    path: Path
    kinds: dict[str, str]
    """Of happy, error and edge, each with its reason."""
    digest: str
    fault: str = ""


class App(NamedTuple):
    """What a recording is held to."""

    root: Path
    has_page: bool
    modules: set[str]
    """Their lasting names."""


def read_tape(path: Path, app: App) -> Tape:
    try:
        recording = read_recording(path)
    except InputError as error:
        return Tape(path, {}, "", error.problem.message[0].lower() + error.problem.message[1:].rstrip("."))
    if lacking := _foreign_files(recording, app):
        return Tape(path, {}, "", f"it is of another app, which loads {shorten(lacking[0], 60)}")
    documents = recording.documents()
    inputs = [data for document in documents for _, _, data in document.deliveries("input")]
    presses = [
        (other.get("on"), other.get("key")) for other in inputs if other.get("type") in ("pointerdown", "keydown")
    ]
    typed = [str(other.get("value")) for other in inputs if other.get("type") == "input" and "value" in other]
    replies = [reply for document in documents for reply in document.responses.values()]
    errors = [f"it enters '{mark.state}'" for mark in recording.marks if _BAD_STATE.search(mark.state or "")]
    errors += [f"{shorten(reply.url, 40)} fails" for reply in replies if not 0 < reply.status < 400]
    edges = [f"it enters {shorten(value, 20)!r}" for value in typed if _EXTREME.fullmatch(value)]
    runs = (len(list(same)) for _, same in groupby(presses))
    edges += [f"it presses one control {length} times running" for length in runs if length >= REPEATS]
    if not (presses or typed or errors) or not any(document.deliveries("checkpoint") for document in documents):
        return Tape(path, {}, "", "nothing is done in it")
    kinds = {"error": errors[0]} if errors else {"happy": "it has input and no error"}
    digest = hashlib.sha256(repr((presses, typed, errors)).encode()).hexdigest()
    return Tape(path, kinds | ({"edge": edges[0]} if edges else {}), digest)


def _foreign_files(recording: Recording, app: App) -> list[str]:
    """The files that show it to be of another app. Before the app is built there may be no way to tell."""
    names = [unquote(urlsplit(url).path).removeprefix(recording.base) for url in recording.files]
    if app.modules and (modules := [name for name in names if ".wasm" in name]):
        return modules if app.modules.isdisjoint(map(lasting_name, modules)) else []
    parts = [name for name in names if Path(name).suffix not in ("", ".html")]
    return parts if app.has_page and not any(os.path.exists(app.root / name) for name in parts) else []
