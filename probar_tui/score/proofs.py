"""What each run leaves in `.probar/proofs/`: its verdict, and a hash of every file that the verdict rests on."""

import asyncio
import hashlib
import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path

from probar_tui.actions.accessible import ASPECTS
from probar_tui.config.project import Project
from probar_tui.core.errors import SetupError
from probar_tui.core.storage import write_atomically
from probar_tui.files.stamp import stamp_of
from probar_tui.runner.hook import RunHook
from probar_tui.runner.results import RunResult
from probar_tui.runner.run import Run

FOLDER = "proofs"
_SERVING = (
    "root",
    "isolation",
    "entry",
    "spa",
    "base",
    "mounts",
    "proxy",
    "headers",
    "encodings",
    "faults",
    "throttle",
)


@dataclass(frozen=True)
class Proof:
    subject: str
    """The playbook, recording, scenario or baseline, from the project's folder."""
    passed: bool
    name: str = ""
    lane: str = ""
    """The label of the browser config. The name is a key of the stored file."""
    states: list[str] = field(default_factory=list)
    transitions: list[str] = field(default_factory=list)
    baselines: list[str] = field(default_factory=list)
    controls: list[str] = field(default_factory=list)
    aspects: list[str] = field(default_factory=list)
    """Of accessibility, those that it found something to judge by."""
    files: dict[str, str] = field(default_factory=dict)
    serving: str = ""


def named(project: Project, path: Path) -> str:
    return Path(os.path.relpath(path.resolve(), project.folder)).as_posix()


class ProofKeeper(RunHook):
    """Leaves the proof of a playbook's run."""

    def __init__(self, run: Run) -> None:
        self._project, self._served, self._began_s = run.environment.project, run.environment.served, time.time()
        self._included = run.playbook.included

    async def after_finish(self, result: RunResult) -> RunResult:
        if self._served:
            await asyncio.to_thread(_keep_run, self._project, result, {*self._served, *self._included}, self._began_s)
        return result


def _keep_run(project: Project, run: RunResult, served: Iterable[Path], since_s: float) -> None:
    taken = [name for name, why_not in run.coverage.transitions.items() if why_not is None] if run.coverage else []
    held = {verdict.check.condition for step in run.steps for verdict in step.verdicts if verdict.holds}
    proof = Proof(
        subject=named(project, run.playbook),
        passed=run.status == "passed",
        name=run.name,
        lane=run.browser_config.label,
        states=sorted({state for path in run.paths for state in path}),
        transitions=taken,
        baselines=sorted(named(project, path) for path in run.baselines),
        controls=list(run.controls),
        aspects=[aspect for aspect in ASPECTS if f"accessible {aspect}" in held],
    )
    if run.status != "incomplete":
        keep(project, proof, served, since_s)


def keep(project: Project, proof: Proof, served: Iterable[Path], since_s: float) -> None:
    """A run of another folder's or server's app proves nothing here, nor does one during which a file was saved."""
    names = {proof.subject, *(named(project, path) for path in served)}
    key = hashlib.sha256(repr((proof.subject, proof.name, proof.lane)).encode()).hexdigest()[:16]
    with suppress(SetupError, OSError, ValueError):  # A read-only project still gets its verdict.
        is_own = project.root.is_relative_to(project.folder) or project.settings.root != "."
        stamps = filter(None, (stamp_of(str(project.folder / name)) for name in names))
        if is_own and len(names) > 1 and not any(since_s < stamp.mtime_ns / 1e9 <= time.time() for stamp in stamps):
            files = {name: _digest(project.folder / name) for name in (*sorted(names), *proof.baselines)}
            whole = replace(proof, files=files, serving=_serving(project))
            write_atomically(project.state_folder / FOLDER / f"{key}.json", json.dumps(asdict(whole)))


def stored(project: Project) -> Iterator[Proof]:
    """They are a cache: one that cannot be read is as good as none."""
    for path in sorted((project.state_folder / FOLDER).glob("*.json")):
        with suppress(OSError, ValueError, TypeError):
            if isinstance((proof := Proof(**json.loads(path.read_bytes()))).files, dict):
                yield proof


def current_and_stale(project: Project) -> tuple[list[Proof], dict[str, str]]:
    """Those that are of the files as they are now; and for the subject of each other one, a file that has changed."""
    digest, current, stale = cache(_digest), [], {}
    serving = _serving(project)
    for proof in stored(project):
        changed = (name for name, known in proof.files.items() if digest(project.folder / name) != known)
        if name := "probar.yaml" if proof.serving != serving else next(changed, ""):
            stale[proof.subject] = name
        elif proof.files:
            current.append(proof)
    return current, stale


def _serving(project: Project) -> str:
    """The settings that change what a page gets. A hash, since a header may hold a secret."""
    return hashlib.sha256(repr([getattr(project.settings, name) for name in _SERVING]).encode()).hexdigest()


def _digest(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return ""
