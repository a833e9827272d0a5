"""The Debugger tab's panes, drawn from the list of playbooks or from a session."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from probar_tui.debugger.breakpoints import Breakpoints
from probar_tui.jobs.suite.history import LastResult
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.reports.pauses import went_back_line
from probar_tui.reports.runs import coverage_summary
from probar_tui.reports.steps import movement
from probar_tui.tui.tabs.debugger import words
from probar_tui.tui.tabs.debugger.inspector import Inspector
from probar_tui.tui.tabs.debugger.machine import Drawing, Progress
from probar_tui.tui.tabs.debugger.outline import Outline
from probar_tui.tui.tabs.debugger.preview import Preview
from probar_tui.tui.tabs.debugger.session import Moment, Session
from probar_tui.tui.tabs.debugger.source import SourcePanes
from probar_tui.tui.tabs.debugger.words import Item, ListedPlaybook, Upcoming
from probar_tui.tui.widgets.notes import Notes, entitle
from probar_tui.tui.widgets.rows import Rows


def _has_run(moment: Moment) -> bool:
    """An error between two steps fails the second in no time."""
    return bool(moment.result.duration_ms) or moment.result.status == "failed"


class Panes(Container):
    """Lays out the Debugger tab, and fills it from the list of playbooks or from a run."""

    def __init__(self, *, may_use_pixels: bool) -> None:
        super().__init__(id="debugger")
        self.steps: Rows[Item] = Rows(words.item_row, id="steps")
        self.state = Notes(id="state")
        self.page = Preview(may_use_pixels=may_use_pixels)
        self.outline = Outline()
        self._screenshot: tuple[LastResult | None, bytes | None] = None, None
        self.inspector = Inspector()
        self.machine: Rows[int] = Rows(self._machine_line, id="machine")
        self.source = SourcePanes()
        self._drawing: Drawing | None = None
        self._progress = Progress()
        self._listed: object = None
        self._now = 0

    def compose(self) -> ComposeResult:
        yield from (self.steps, self.state, self.page, self.outline, self.inspector, self.machine)
        yield from (self.source.code, self.source.frames, self.source.variables)

    def show_list(self, playbooks: Sequence[ListedPlaybook] | None, progress: str) -> None:
        if self._listed != playbooks or playbooks is None:
            same_list = isinstance(self._listed, list)
            self._listed = playbooks
            self.steps.show(
                playbooks or (), None if same_list else 0, "Looking…" if playbooks is None else "None found."
            )
        entitle(self.steps, "Playbooks", progress)
        chosen = self.steps.selected if isinstance(self.steps.selected, ListedPlaybook) else None
        entitle(
            self.state,
            chosen.playbook.name if chosen and chosen.playbook else "Playbook",
            chosen.path.name if chosen else "",
        )
        self.state.show(words.listed_lines(chosen) if chosen else words.no_playbook_lines() if playbooks == [] else ())
        picture = self._screenshot_of(chosen.last if chosen else None)
        self.page.show(picture, "The page appears here once the playbook runs.")
        entitle(self.page, "Page when it failed" if picture else "Page")
        self.remove_class("-text")
        self.inspector.pull(None)
        self._show_machine(chosen.playbook if chosen else None, Progress(), "")

    def _screenshot_of(self, last: LastResult | None) -> bytes | None:
        if last != self._screenshot[0]:
            self._screenshot = last, None
            with suppress(OSError):
                self._screenshot = last, Path(last.screenshot).read_bytes() if last and last.screenshot else None
        return self._screenshot[1]

    def show_session(self, session: Session, breakpoints: Breakpoints) -> None:
        self.set_class(session.reads_outline, "-text")
        self.outline.pull(
            session.outline, "Waiting for the page…" if session.alive else "The run has ended. Press a to run it again."
        )
        if (listed := (session, session.version)) != self._listed:
            self._listed = listed
            self._list_steps(session, breakpoints)
        selected = self.steps.selected if self.steps.cursor != self._now else None
        if isinstance(selected, Moment):
            entitle(self.state, f"After {selected.result.id}", movement(selected.result))
            self.state.show(words.result_lines(selected.result))
            self.page.show(selected.picture, "No picture was kept of this step.")
            entitle(self.page, f"Page after {selected.result.id}")
        else:
            self._show_now(session, selected if isinstance(selected, Upcoming) else None)
        self.inspector.pull(session)

    def _list_steps(self, session: Session, breakpoints: Breakpoints) -> None:
        debugger, items = session.debugger, list[Item](session.history)
        pause = debugger.pause if debugger else None
        failed = pause is not None and pause.failure is not None
        ahead = debugger.run.ahead() if debugger and session.alive else []
        current = (debugger.runner.running or (pause and pause.step)) if debugger else None
        if current and not current.is_final_look:
            ahead = ([] if failed else [current]) + ahead[1 if ahead and ahead[0].id == current.id else 0 :]
        for place, step in enumerate(ahead):
            is_next = place == 0 and not failed
            running = is_next and debugger is not None and debugger.runner.running is not None
            items.append(Upcoming(step, is_next, running, breakpoints.before(step) is not None))
        done = len(session.history)
        last_run = max((n for n, moment in enumerate(session.history) if _has_run(moment)), default=done - 1)
        now = done if ahead and not failed else max(0, last_run)
        # The cursor follows the run, and stays where the user put it while the run stands still.
        self.steps.show(items, now if now != self._now or not self.steps.items or done == 0 else None)
        if now != self._now:
            self._now = now
            self.steps.reveal()
        entitle(self.steps, session.playbook.name, f"{done} of {len(items)}" if session.alive else "")
        coverage = debugger.run.coverage() if debugger else None
        if not (debugger and coverage):
            self._show_machine(session.playbook, Progress(), "")
        else:
            visited = {name for name, seen in coverage.states.items() if seen}
            taken = coverage.transitions.keys() - coverage.uncovered.keys()
            progress = Progress(debugger.run.state, visited, taken, ahead[0].id if ahead and not failed else None)
            self._show_machine(session.playbook, progress, coverage_summary(coverage))

    def _show_now(self, session: Session, upcoming: Upcoming | None) -> None:
        debugger = session.debugger
        if upcoming and debugger:
            entitle(
                self.state, f"Later: {upcoming.step.id}", f"line {session.playbook.locate(upcoming.step.keys).line}"
            )
            self.state.show(words.step_lines(upcoming.step, "Step:", debugger.run.variables))
        else:
            state, pause = (debugger.run.state, debugger.pause) if debugger else (None, None)
            standing = f"paused: {pause.reason}" if pause else "running" if session.alive else "ended"
            entitle(self.state, f"State: {state}" if state else "Run", standing)
            self.state.show(self._now_lines(session))
        last = session.history[-1] if session.history else None
        if last and last.result.mismatch and last.picture and debugger and debugger.pause and debugger.pause.failure:
            self.page.show(last.picture)
            entitle(self.page, "What differs, in red", "A accepts")
            return
        self.page.show(session.picture, "Waiting for the page…" if session.alive else "There is no picture.")
        is_live = session.alive and not (session.tab and session.tab.gone)
        entitle(self.page, "Page", "live · i as text" if is_live else "")

    def _now_lines(self, session: Session) -> Iterator[Text]:
        debugger = session.debugger
        yield from words.problem_lines(session.problems or (debugger.edit_problems if debugger else ()))
        if session.result:
            yield from words.ending_lines(session.result)
            yield Text()
        if not debugger:
            if session.alive:
                yield Text("Starting the browser…", "dim")
            return
        if session.went_back:
            yield went_back_line(session.went_back)
        ran = [moment.result for moment in session.history if _has_run(moment)]
        if session.result and session.result.status == "failed":
            ran = [step for step in session.result.steps if step.status == "failed"][:1]
        for last in ran[-1:]:
            yield from words.result_lines(last)
            yield Text()
        yield from words.pause_lines(debugger)

    def _show_machine(self, playbook: CompiledPlaybook | None, progress: Progress, coverage: str) -> None:
        graph = playbook.graph if playbook else None
        self.set_class(not (graph and graph.states), "-no-machine")
        if graph is not (self._drawing.graph if self._drawing else None) or progress != self._progress or not graph:
            if graph is not (self._drawing.graph if self._drawing else None):
                self._drawing = Drawing(graph) if graph else None
            self._progress = progress
            rows, now = (self._drawing.rows, self._drawing.row_of) if self._drawing else ([], {})
            self.machine.show(range(len(rows)), now.get(progress.state or "", 0), "There is no machine to draw.")
            self.machine.reveal()
        entitle(self.machine, "Machine", coverage)

    def _machine_line(self, place: int, _width: int) -> Text:
        return self._drawing.line(place, self._progress) if self._drawing else Text()
