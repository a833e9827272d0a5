"""What kind of path a recording holds, told from what happens in it."""

import hashlib
import re
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from probar_tui.core.errors import InputError
from probar_tui.core.text import shorten
from probar_tui.replay.recording import read_recording

REPEATS = 8
_BAD_STATE = re.compile(r"err(or)?\b|error|fail|invalid|denied|offline|crash|reject", re.IGNORECASE)
_EXTREME = re.compile(r"\s*|-\d.*|0|\d{5,}|.{100,}|.*[^\x00-\u024f].*", re.DOTALL)


class Tape(NamedTuple):
    path: Path
    kinds: dict[str, str]
    """Of happy, error and edge, each with its reason."""
    digest: str
    fault: str = ""


def read_tape(path: Path) -> Tape:
    try:
        recording = read_recording(path)
    except InputError as error:
        return Tape(path, {}, "", error.problem.message[0].lower() + error.problem.message[1:].rstrip("."))
    documents = recording.documents()
    inputs = [data for one in documents for _, _, data in one.deliveries("input")]
    presses = [(one.get("on"), one.get("key")) for one in inputs if one.get("type") in ("pointerdown", "keydown")]
    typed = [str(one.get("value")) for one in inputs if one.get("type") == "input" and "value" in one]
    replies = [reply for one in documents for reply in one.responses.values()]
    errors = [f"it enters '{one.state}'" for one in recording.marks if _BAD_STATE.search(one.state or "")]
    errors += [f"{shorten(one.url, 40)} fails" for one in replies if not 0 < one.status < 400]
    edges = [f"it enters {shorten(value, 20)!r}" for value in typed if _EXTREME.fullmatch(value)]
    runs = (len(list(same)) for _, same in groupby(presses))
    edges += [f"it presses one control {length} times running" for length in runs if length >= REPEATS]
    if not (presses or typed or errors) or not any(one.deliveries("checkpoint") for one in documents):
        return Tape(path, {}, "", "nothing is done in it")
    kinds = {"error": errors[0]} if errors else {"happy": "it has input and no error"}
    digest = hashlib.sha256(repr((presses, typed, errors)).encode()).hexdigest()
    return Tape(path, kinds | ({"edge": edges[0]} if edges else {}), digest)
