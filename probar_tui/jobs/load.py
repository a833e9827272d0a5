"""The job behind `probar load-test` and the Load tab."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from probar_tui.config.project import CONFIG_NAME, Project, open_folder, project_folder
from probar_tui.core.events import Bus
from probar_tui.files.access import Access
from probar_tui.files.resolve import resolve
from probar_tui.jobs.build import build_project
from probar_tui.jobs.result import JobResult
from probar_tui.load.flags import Flags
from probar_tui.load.plan import Plan
from probar_tui.load.result import Result
from probar_tui.load.run import LoadRun


@dataclass(frozen=True, kw_only=True)
class Options:
    """A load test, settled. `settle` makes one from a scenario and flags."""

    plan: Plan
    project: Project | None = None
    """Is served where the plan has no address."""
    scenario: Path | None = None
    processes: int = 1
    cluster: str = ""


@dataclass(frozen=True, kw_only=True)
class LoadResult(JobResult):
    figures: Result


def settle(flags: Flags, scenario: Path | None, root: Path | None = None, usual: Project | None = None) -> Options:
    """The local app is `root`, else the scenario's own, else `usual`, else the current folder's."""
    written = named = None
    if scenario:
        from probar_tui.load.scenario import read_scenario  # pydantic is slow to import.

        written, named = read_scenario(scenario)
        written = replace(written, url="") if root else written
        if not (named or usual) and ((folder := project_folder(scenario.resolve())) / CONFIG_NAME).is_file():
            named = folder
    if (plan := flags.plan(written)).url:
        return Options(plan=plan, scenario=scenario)
    project = usual if usual and not (root or named) else open_folder(root or named)
    return Options(plan=plan, project=project, scenario=scenario)


class LoadTest:
    """The job as an object, because a front end reads and steers `load` while it runs."""

    def __init__(self, options: Options, bus: Bus) -> None:
        self.options, self._bus = options, bus
        self.load = LoadRun(options.plan, options.project, bus, options.processes, options.cluster)
        self.result: LoadResult | None = None

    async def build(self) -> None:
        """Builds the local app. The dashboard has done so already."""
        if self.options.project:
            await build_project(self.options.project, self._bus)

    async def run(self) -> LoadResult:
        """Once the load has begun, it ends with a result even when it is cancelled."""
        began_s = time.time()
        figures, has_lost = await self.load.play(), bool(self.load.lost)
        self.result = LoadResult(
            passed=figures["passed"], interrupted=figures["interrupted"], setup_failed=has_lost, figures=figures
        )
        if not self.result.interrupted:
            self._prove(began_s, passed=self.result.passed and not has_lost)
        return self.result

    def _prove(self, began_s: float, *, passed: bool) -> None:
        project, scenario = self.options.project, self.options.scenario
        if project and scenario:
            from probar_tui.score import proofs  # Slow to import.

            access = Access(project.root, project.settings)
            paths = (resolve(access, request.path.partition("?")[0]).path for request in self.options.plan.requests)
            proof = proofs.Proof(proofs.named(project, scenario), passed)
            proofs.keep(project, proof, [Path(access.locate(path)) for path in paths], began_s)
