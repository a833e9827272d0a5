"""What the Debugger tab runs, and the job that runs it."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from probar_tui.config.browsers import BrowserConfig
from probar_tui.config.project import Project, project_folder
from probar_tui.core.events import Bus
from probar_tui.debugger.breakpoints import Breakpoints
from probar_tui.debugger.controller import Mode
from probar_tui.jobs import replay as replay_job
from probar_tui.jobs import test
from probar_tui.jobs.environment import with_profiling_for
from probar_tui.jobs.selection import Selection
from probar_tui.jobs.serve import Workspace
from probar_tui.jobs.suite.options import Filters
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.playbook.matrix import Matrix, MatrixOverrides
from probar_tui.runner.results import RunResult


def project_of(playbook: CompiledPlaybook, served: Project) -> Project:
    """With `probar dist`, the playbook's project is above the served folder, and the run's files belong there."""
    folder = project_folder(playbook.path.resolve())
    return replace(served, folder=folder) if folder in served.folder.parents else served


@dataclass
class Launch:
    """What `probar test --step` or `replay --step` asks of the tab, and where the tab leaves its results."""

    playbooks: list[CompiledPlaybook]
    mode: Mode
    breakpoints: Breakpoints
    url: str | None = None
    headed: bool = False
    overrides: MatrixOverrides = field(default_factory=MatrixOverrides)
    updates_snapshots: bool = False
    replay: replay_job.Options | None = None
    """Set when the first playbook stands for this recording."""
    only_config: BrowserConfig | None = None
    """Where a failure that is being opened took place."""
    until: str = ""
    """The step at which that failure took place. The run pauses there."""
    results: dict[tuple[Path, str], RunResult] = field(default_factory=dict)

    def suite_options(
        self, playbooks: list[CompiledPlaybook], workspace: Workspace, *, last_failed: bool
    ) -> test.Options:
        """Each worker has a server of its own, as in `probar test`."""
        served = workspace.project.having(build="")
        return test.Options(
            selection=Selection(
                playbooks, {playbook.path: project_of(playbook, served) for playbook in playbooks}, self.url
            ),
            overrides=self.overrides,
            filters=Filters(last_failed=last_failed),
            update_snapshots=self.updates_snapshots,
            headed=self.headed,
            mode="off",
        )

    async def run(self, playbook: CompiledPlaybook, workspace: Workspace, bus: Bus) -> None:
        """Runs the job of `probar test` or `probar replay` for one playbook, in one browser."""
        project = with_profiling_for(workspace.project, [playbook])
        # The driven browser does not trust probar's certificate, and a memory budget needs a server that profiles.
        server = workspace.server if project == workspace.project and not project.settings.https else None
        project = project.having(build="")  # The dashboard builds as files are saved.
        if self.replay and playbook.is_replay:
            options = replace(
                self.replay,
                project=project,
                browsers=self.replay.browsers[:1],
                breakpoints=self.breakpoints,
                export_playbook=None,
                server=server,
            )
            await replay_job.run(options, bus)
            return
        project = project_of(playbook, project)
        config = next(iter(Matrix(project, self.overrides).browser_configs(playbook)), BrowserConfig())
        if not (self.overrides.browsers or playbook.definition.browsers):
            config = config._replace(browser="chrome")
        await test.run(
            test.Options(
                selection=Selection([playbook], {playbook.path: project}, self.url),
                only_config=self.only_config or config,
                update_snapshots=self.updates_snapshots,
                headed=self.headed,
                mode=self.mode,
                breakpoints=self.breakpoints,
                server=server,
            ),
            bus,
        )
