"""What came of the mutants, and the score."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any, Literal

from pydantic import ValidationError

from probar_tui.config.project import Project
from probar_tui.config.validation import adapter
from probar_tui.core.errors import SetupError
from probar_tui.core.storage import write_atomically

Status = Literal["killed", "survived", "not_covered", "timeout"]

FORMAT_VERSION = 1
FILE_NAME = "mutants.json"
_Z_95 = 1.96


@dataclass(frozen=True, kw_only=True)
class Tried:
    id: str
    file: str
    line: int
    column: int
    function: str
    change: str
    status: Status
    killed_by: str | None = None
    """The playbook that failed, or never ended."""
    ran_by: tuple[str, ...] = ()
    """Those that ran it without noticing."""

    @property
    def was_noticed(self) -> bool:
        return self.status in ("killed", "timeout")


@dataclass(frozen=True, kw_only=True)
class Mutation:
    mutants: Sequence[Tried]
    possible: int
    """How many there were to choose from."""
    chosen: int
    """How many were to be tried, by all shards together."""
    seed: int = 0
    plan: str = ""
    """A hash of those that were chosen."""

    @property
    def score(self) -> float | None:
        """The percentage that was noticed. One that nothing reaches was not."""
        return 100 * sum(mutant.was_noticed for mutant in self.mutants) / len(self.mutants) if self.mutants else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's, at 95%, for the score of all the possible mutants. Only a whole random sample has one."""
        tried = len(self.mutants)
        if self.score is None or tried != self.chosen or tried >= self.possible:
            return None
        # Those that were tried are known, so only the rest are in doubt.
        share, weight = self.score / 100, _Z_95**2 * (self.possible - tried) / (self.possible - 1) / tried
        middle, reach = share + weight / 2, math.sqrt(weight * share * (1 - share) + weight**2 / 4)
        least, most = share * tried / self.possible, 1 - (1 - share) * tried / self.possible
        return 100 * max(least, (middle - reach) / (1 + weight)), 100 * min(most, (middle + reach) / (1 + weight))

    def as_json(self) -> dict[str, Any]:
        score = None if self.score is None else round(self.score, 2)
        interval = self.interval and [round(edge, 2) for edge in self.interval]
        return {"format_version": FORMAT_VERSION, "score": score, "interval": interval, **asdict(self)}


def remember(project: Project, mutation: Mutation) -> None:
    with suppress(SetupError):  # A read-only project still gets its result.
        write_atomically(project.state_folder / FILE_NAME, json.dumps(mutation.as_json()))


def read_mutation(content: bytes | str) -> Mutation | None:
    with suppress(ValidationError):
        mutation: Mutation = adapter(Mutation).validate_json(content)
        return mutation
    return None


def last_mutation(project: Project) -> Mutation | None:
    with suppress(OSError):
        return read_mutation((project.state_folder / FILE_NAME).read_bytes())
    return None
