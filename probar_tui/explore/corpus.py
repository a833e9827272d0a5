"""The sequences of moves that have reached something new, from one exploration to the next."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random

from pydantic import ValidationError

from probar_tui.config.validation import adapter
from probar_tui.core.errors import SetupError
from probar_tui.core.storage import write_atomically
from probar_tui.explore.moves import Move, Moves

FORMAT_VERSION = 1
MAX_SEQUENCES, MAX_MOVES = 100, 300


@dataclass(frozen=True)
class _Stored:
    format_version: int
    sequences: list[tuple[Move, ...]]


class Corpus:
    def __init__(self, file: Path, *, resumes: bool) -> None:
        """Without `resumes`, the stored sequences are kept and not used."""
        self._file, self._resumes = file, resumes
        self._sequences, self._stored = list[Moves](), list[Moves]()
        with suppress(OSError, ValidationError):  # Without it, exploring only starts from nothing.
            self._stored = adapter(_Stored).validate_json(file.read_bytes()).sequences

    def add(self, moves: Sequence[Move]) -> None:
        """It takes the place of any that it continues."""
        if len(moves) <= MAX_MOVES:
            others = [known for known in self._sequences if known != tuple(moves[: len(known)])]
            self._sequences = [*others, tuple(moves)][-MAX_SEQUENCES:]

    def start(self, random: Random) -> Moves:
        """How a new page begins: with nothing, with a known sequence, or with parts of two."""
        roll = random.random()
        if self._resumes and self._stored and (roll < 0.7 or not self._sequences):
            return self._stored.pop()
        if roll > 0.5 or not self._sequences:
            return ()
        first, second = random.choice(self._sequences[-10:]), random.choice(self._sequences)
        if roll > 0.15:
            return first
        return first[: random.randint(0, len(first))] + second[random.randint(0, len(second)) :]

    def save(self) -> None:
        stored = _Stored(FORMAT_VERSION, [*self._stored, *self._sequences][-MAX_SEQUENCES:])
        with suppress(SetupError):  # A read-only project is still explored.
            write_atomically(self._file, json.dumps(asdict(stored)))
