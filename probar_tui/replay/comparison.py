"""What a replay compares, what it leaves out and why, and how a difference is worded.

A checkpoint is made of pieces, each named "KIND PLACE". `page/tape-pieces.js` and `page/tape-memory.js` read them.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from probar_tui.core.text import shorten
from probar_tui.replay.recording import Recording, Way

LEVELS = ("page", "canvas", "memory")
ADDRESS = "text the address"
UNREADABLE = "unreadable"
SHOWN = 3
_LEVEL_OF = {"text": "page", "field": "page", "markup": "page", "canvas": "canvas", "memory": "memory"}
_RESTLESS_AFTER = 3
_MODULE = re.compile(r"\.wasm(\.gz|\.br)?$", re.IGNORECASE)


def kind_of(piece: str) -> str:
    return piece.partition(" ")[0]


def described(piece: str) -> str:
    kind, _, place = piece.partition(" ")
    place = place if len(place) <= 70 else f"…{place[-69:]}"
    wordings = {"markup": "the markup of {}", "canvas": "the pixels of {}", "memory": "WebAssembly memory {}"}
    return (wordings | {"error": "the error '{}'"}).get(kind, "{}").format(place)


class Difference(NamedTuple):
    piece: str
    was: str | None
    now: str | None

    def __str__(self) -> str:
        what = described(self.piece)
        if kind_of(self.piece) == "memory":
            return f"{what} differs {self.now}"
        if kind_of(self.piece) == "canvas" and self.was and self.now:
            sizes = self.now.split()[0], self.was.split()[0]
            return f"{what} differ" + ("" if sizes[0] == sizes[1] else ": they are {}, and were {}".format(*sizes))
        quote = "‹{}›" if kind_of(self.piece) == "markup" else '"{}"'
        if self.was is None:
            return f"{what} is {quote.format(self.now)}, and was not there"
        now = "gone" if self.now is None else quote.format(self.now)
        return f"{what} is {now}, and was {quote.format(self.was)}"


def summed_up(differences: Iterable[Difference]) -> str:
    """What a user would see first comes first."""
    ranked = sorted(differences, key=lambda found: (list(_LEVEL_OF).index(kind_of(found.piece)), None in found))
    more = f"; and {len(ranked) - SHOWN} more" if len(ranked) > SHOWN else ""
    return "; ".join(map(str, ranked[:SHOWN])) + more


def error_piece(text: str) -> str:
    """One error has the same name in another build and on another port."""
    return "error " + shorten(re.sub(r"\S*(https?|blob):\S+|0x[\da-f]+|\d+", "…", text.partition("\n")[0]), 80)


class LeftOut(NamedTuple):
    what: str
    why: str


@dataclass(frozen=True, kw_only=True)
class Circumstances:
    """What bears on the choice of what to compare."""

    asked_for: Collection[str] = ()
    """The levels that the user named. Without any, all that can be expected to agree."""
    changed_files: Sequence[str] = ()
    browser: str = ""
    learns: bool = False
    """The app is unchanged, and whatever differs is noted as unstable."""


class Comparison:
    """For one way of following one recording."""

    def __init__(self, recording: Recording, way: Way, circumstances: Circumstances) -> None:
        self.way, self.learns = way, circumstances.learns
        self._recording, self._circumstances = recording, circumstances
        checkpoints = [data for document in recording.documents() for _, _, data in document.deliveries("checkpoint")]
        self._present = {name for data in checkpoints for name in data}
        if recording.version == 1:
            has_memory = any(name.startswith("WebAssembly") for name in self._present)
            self._present = {"text body", *(["memory 1"] if has_memory else [])}
        self._kinds_left_out = {kind: why for kind in _LEVEL_OF if (why := self._why_not(kind))}
        self._pieces_left_out = {
            name: "the browser does not let it be read"
            for data in checkpoints
            for name, value in data.items()
            if value == UNREADABLE
        }
        if way == "inputs":
            self._pieces_left_out |= dict.fromkeys(
                _restless(recording), "it changes with time, which only an exact replay controls"
            )
        self.unstable = dict.fromkeys(recording.unstable.get(way, ()))

    def _why_not(self, kind: str) -> str:
        recording, circumstances, level = self._recording, self._circumstances, _LEVEL_OF[kind]
        is_asked_for = level in circumstances.asked_for
        if circumstances.asked_for and not is_asked_for:
            return "--compare does not name it"
        if recording.version == 1 and kind == "canvas":
            return "a version 1 recording has none"
        if recording.version > 1 and level != "page" and not recording.is_thorough:
            return "a test's own recording has none; `probar record` keeps them"
        if self.way == "inputs" and kind in ("markup", "memory"):
            return "it can be compared only in an exact replay"
        is_unwanted_memory = kind == "memory" and not (is_asked_for or circumstances.learns)
        if recording.is_loose and (kind == "markup" or is_unwanted_memory):
            return f"it may depend on {', '.join(recording.uncontrolled)}"
        if kind == "memory" and not is_asked_for and (module := self._new_module()):
            return f"{module} is a new build"
        if kind == "canvas" and not is_asked_for and circumstances.browser not in ("", recording.browser):
            return f"they were drawn by {recording.browser}"
        return ""

    def _new_module(self) -> str:
        """A module that is in no file of its own may be in any."""
        has_files = any(map(_MODULE.search, self._recording.files))
        return next((path for path in self._circumstances.changed_files if not has_files or _MODULE.search(path)), "")

    @property
    def kinds(self) -> dict[str, bool]:
        return {kind: kind not in self._kinds_left_out for kind in _LEVEL_OF}

    def covers(self, piece: str) -> bool:
        return not (kind_of(piece) in self._kinds_left_out or piece in self._pieces_left_out or piece in self.unstable)

    def for_page(self) -> dict[str, Any]:
        """As `page/tape.js` takes it."""
        return {
            "kinds": self.kinds,
            "leftOut": [*self._pieces_left_out, *self.unstable],
            "learns": self.learns,
            "checksTargets": bool(self._circumstances.changed_files) and self._recording.version > 1,
        }

    def compared(self) -> list[str]:
        """The levels of which something is left. The address, or markup with no text, does not stand for a page."""
        covered = {kind_of(piece) for piece in self._present - {ADDRESS} if self.covers(piece)}
        if any(kind_of(piece) != "markup" for piece in self._present - {ADDRESS}):
            covered.discard("markup")
        elif self.covers(ADDRESS):
            covered.add("text")
        return [level for level in LEVELS if level in map(_LEVEL_OF.get, covered)]

    def unchecked(self) -> list[str]:
        """The levels that the user named, which the app has and of which nothing is left."""
        present = {_LEVEL_OF.get(kind_of(piece)) for piece in self._present}
        return [level for level in self._circumstances.asked_for if level in present and level not in self.compared()]

    def left_out(self) -> Iterator[LeftOut]:
        recording, present = self._recording, set(map(kind_of, self._present))
        if not recording.is_thorough:
            present |= {"canvas"} if recording.version == 1 else {"canvas", "memory"}
        names = {"text": "the page", "markup": "markup", "canvas": "canvas pixels", "memory": "WebAssembly memory"}
        for kind, name in names.items():
            is_implied = kind == "markup" and "text" in self._kinds_left_out
            if kind in self._kinds_left_out and (kind in present or kind == "markup") and not is_implied:
                yield LeftOut(name, self._kinds_left_out[kind])
        if recording.version == 1:
            yield LeftOut("shadow roots and frames", "a version 1 recording has none")
        if "threads" in recording.uncontrolled or "workers" in recording.uncontrolled:
            yield LeftOut("the memory of workers and threads", "they run on their own clocks")
        if self.kinds["memory"]:
            yield from self._unsampled()
        unstable = dict.fromkeys(self.unstable, "it differed in a replay of the unchanged app")
        for piece, why in (self._pieces_left_out | unstable).items():
            if kind_of(piece) not in self._kinds_left_out:
                yield LeftOut(described(piece), why)

    def _unsampled(self) -> Iterator[LeftOut]:
        windows = (
            (name, window)
            for document in self._recording.documents()
            for _, _, data in document.deliveries("checkpoint")
            for name, window in data.items()
            if kind_of(name) == "memory" and isinstance(window, dict) and self.covers(name)
        )
        for name in dict.fromkeys(
            name for name, window in windows if (window.get("from"), window.get("to")) != (0, window.get("blocks"))
        ):
            yield LeftOut(
                f"parts of {described(name)}", "a checkpoint covers up to 8 MB, and the next one goes on from there"
            )


def _restless(recording: Recording) -> Iterator[str]:
    """The pieces that were still changing at the end of a stretch with no input, as an animation's do."""
    for document in recording.documents():
        stretches: list[list[dict[str, Any]]] = [[]]
        for item in document.items:
            if isinstance(item, tuple) and len(item) == 3 and item[1] == "checkpoint":
                stretches[-1].append(item[2])
            elif isinstance(item, tuple) and item[1] in ("input", "script") and stretches[-1]:
                stretches.append([])
        for stretch in stretches:
            # A progress bar also changes, but comes to rest.
            last = stretch[-_RESTLESS_AFTER:] if len(stretch) > _RESTLESS_AFTER else [{}]
            yield from (name for name in last[0] if all(name in changes for changes in last))
