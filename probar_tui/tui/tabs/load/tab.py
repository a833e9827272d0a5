"""Lists what can be run, starts and steers a run, and exports its result."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult

from probar_tui.core.errors import Location, ProbarError, Problem, short_path
from probar_tui.core.events import Bus
from probar_tui.core.storage import unused_path, write_atomically
from probar_tui.core.text import count, one_line
from probar_tui.jobs import load
from probar_tui.jobs.load import LoadTest
from probar_tui.jobs.serve import Workspace
from probar_tui.load.flags import Flags
from probar_tui.load.pageload import SCENARIO_FOLDER, last_page_load, scenario_files, write_scenario
from probar_tui.load.plan import MAX_USERS, read_users
from probar_tui.load.run import LoadRun
from probar_tui.reports.formats import FORMATS
from probar_tui.reports.load import load_lines
from probar_tui.reports.load_files import renderers
from probar_tui.tui.keys import bindings
from probar_tui.tui.tabs.base import BaseTab
from probar_tui.tui.tabs.load.form import Form
from probar_tui.tui.tabs.load.view import RunView
from probar_tui.tui.widgets.dialogs import Question, Reading
from probar_tui.tui.widgets.notes import entitle
from probar_tui.tui.widgets.rows import Rows

RELIST_S = 1
_EXPORTS = {ending: name for ending, name in FORMATS.items() if name != "lcov"}
_QUICK, _RECORD = "A quick test…", "A scenario from the last page load"
_DRAFT = "A scenario from a playbook or a HAR file…"


class LoadTab(BaseTab):
    """Lists the load scenarios, and runs one."""

    BINDINGS = bindings("Load")

    def __init__(self, workspace: Workspace, launch: LoadTest | None = None) -> None:
        super().__init__(workspace)
        self._choices = Rows(self._choice_row, id="choices")
        self._view = RunView()
        self._test = launch
        self._playing: asyncio.Task[None] | None = None
        self._answers: dict[str, str] = {}
        self._listed_s, self._page_requests = 0.0, 0

    def compose(self) -> ComposeResult:
        yield self._choices
        yield self._view

    def on_mount(self) -> None:
        entitle(self._choices, "Load tests", "scenarios are kept in scenarios/")
        self._switch(self._test)

    def badge(self) -> str:
        if (run := self._run) is None:
            return ""
        if not run.is_over:
            return "●"
        if run.result and run.result["passed"]:
            return "✓"
        return "" if run.stopped else "✗"

    def copyable(self) -> str:
        result = self._run and self._run.result
        return (
            "\n".join(line.plain for line in load_lines(result))
            if result
            else (super().copyable() if self._run else "")
        )

    def pull(self) -> None:
        if self._run:
            self._view.show(self._run)
        elif time.monotonic() - self._listed_s > RELIST_S:
            self._listed_s = time.monotonic()
            self._page_requests = len(last_page_load(self.workspace.server.traffic.log))
            self._choices.show([*scenario_files(self.workspace.project), _QUICK, _RECORD, _DRAFT])

    def available(self) -> set[str]:
        if (run := self._run) is None:
            return {"start", *(["edit"] if isinstance(self._choices.selected, Path) else [])}
        if not run.is_over:
            return {"stop", *(("users", "scale") if run.started else ())}
        return {"again", "pick", *(("read", "export") if run.result else ())}

    def take_focus(self) -> None:
        self.screen.set_focus(self._view.endpoints if self._run else self._choices)

    async def close(self) -> None:
        if self._playing:
            self._playing.cancel()
            await asyncio.wait([self._playing])

    async def on_rows_moved(self, event: Rows.Moved) -> None:
        if event.clicks == 2 and not self._run:
            await self.action_start()

    async def action_start(self) -> None:
        choice, project = self._choices.selected, self.workspace.project
        try:
            if isinstance(choice, Path):
                self._start(await asyncio.to_thread(load.settle, Flags(), choice, usual=project))
            elif choice == _QUICK:
                self.app.push_screen(
                    Form(self._answers, lambda plan: self._start(load.Options(plan=plan, project=project)))
                )
            elif choice == _DRAFT:
                self._ask("The playbook to run, or the HAR file", "playbooks/checkout.yaml", self._start_draft)
            elif requests := last_page_load(self.workspace.server.traffic.log):
                self._select(path := write_scenario(project, requests))
                self.notify(f"Wrote {one_line(short_path(path))}. Enter runs it.", markup=False)
            else:
                self.notify("No page has loaded yet. Press o to open the app.")
        except ProbarError as error:
            self._show_error(error)

    def _show_error(self, error: ProbarError) -> None:
        lines = (
            Text.assemble((f"✗ {one_line(str(problem))}", "red"), f"\n  {one_line(problem.hint)}")
            for problem in error.problems
        )
        self.app.push_screen(Reading("This cannot be run", lines))

    def _select(self, scenario: Path) -> None:
        self._listed_s = 0
        self.pull()
        if scenario in self._choices.items:
            self._choices.move_to(self._choices.items.index(scenario))

    def _start_draft(self, name: str) -> None:
        self.notify(f"Writing a scenario from {one_line(name)}…", markup=False)
        self.run_worker(self._draft(self.workspace.project.folder / Path(name).expanduser()), exclusive=True)

    async def _draft(self, source: Path) -> None:
        from probar_tui.jobs import scenario  # Slow to import.
        from probar_tui.reports.scenario import drafted_lines

        output = unused_path(self.workspace.project.folder / SCENARIO_FOLDER, source.stem)
        try:
            result = await scenario.run(scenario.Options(source=source, output=output), Bus())
        except ProbarError as error:
            self._show_error(error)
        else:
            self._select(result.path)
            self.app.push_screen(Reading("A new scenario", drafted_lines(result)))

    async def action_edit(self) -> None:
        if isinstance(choice := self._choices.selected, Path):
            await self.edit(Location(choice))

    def action_stop(self) -> None:
        if self._playing:
            self._playing.cancel()

    def action_scale(self, factor: float) -> None:
        if run := self._run:
            planned, part = run.totals.plan.stage_at(run.totals.duration_s)
            users = round(planned.users.at(part)) if run.users is None else run.users
            run.set_users(min(MAX_USERS, max(1, round(users * factor))))

    def action_users(self) -> None:
        if run := self._run:
            self._ask("Users, for the rest of the run", "50", lambda text: run.set_users(int(read_users(text).end)))

    def action_read(self) -> None:
        if self._run and self._run.result:
            self.app.push_screen(Reading("The report", load_lines(self._run.result)))

    def action_export(self) -> None:
        result = self._run and self._run.result

        def write(name: str) -> None:
            path = self.workspace.project.folder / Path(name).expanduser()
            if not result or path.suffix.lower() not in _EXPORTS:
                raise ValueError(f"End the name in one of {', '.join(_EXPORTS)}")
            if path.exists():
                raise ValueError(f"{short_path(path)} is there already. Choose another name.")
            write_atomically(path, renderers(result)[_EXPORTS[path.suffix.lower()]]())
            self.notify(f"Wrote {one_line(short_path(path))}", markup=False)

        self._ask(
            f"Export to a file: {', '.join(_EXPORTS)}", "", write, f"reports/load-{time.strftime('%Y%m%d-%H%M%S')}.html"
        )

    def action_again(self) -> None:
        if self._test:
            self._start(self._test.options)

    def action_pick(self) -> None:
        self._switch(None)

    def _ask(self, title: str, example: str, use: Callable[[str], object], value: str = "") -> None:
        def answered(text: str | None) -> None:
            try:
                if text:
                    use(text)
            except (ValueError, RuntimeError, ProbarError) as error:
                self.complain(Problem(str(error)))

        self.app.push_screen(Question(title, example, value), answered)

    @property
    def _run(self) -> LoadRun | None:
        return self._test.load if self._test else None

    def _start(self, options: load.Options) -> None:
        self._switch(LoadTest(options, Bus()))

    def _switch(self, test: LoadTest | None) -> None:
        had_focus, self._test, self._listed_s = self.has_focus_within or bool(test), test, 0
        self._choices.display, self._view.display = test is None, test is not None
        if test and not test.load.is_over:
            self._playing = asyncio.create_task(_play(test))
        self.pull()
        if had_focus:
            self.take_focus()

    def _choice_row(self, choice: Path | str, width: int) -> Text:
        if isinstance(choice, Path):
            return Text.assemble(("▶ ", "blue"), (one_line(choice.stem), "bold"), (f"  {one_line(choice.name)}", "dim"))
        seen = count(self._page_requests, "request") if self._page_requests else "press o to open the app first"
        about = {_QUICK: "one address, users and a duration", _RECORD: seen, _DRAFT: "with its API calls"}[choice]
        return Text.assemble(("+ ", "blue"), choice, (f"  {about}", "dim"))


async def _play(test: LoadTest) -> None:
    with suppress(ProbarError):  # The run keeps it, for the view.
        await test.run()
