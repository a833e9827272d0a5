"""Records a playbook's run."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from probar_tui.actions.base import Action
from probar_tui.browser.failure import FailureKind
from probar_tui.browser.tab import Tab
from probar_tui.core.errors import SetupError
from probar_tui.replay.comparison import Circumstances, Comparison, kind_of
from probar_tui.replay.player import Player
from probar_tui.replay.recorder import Recorder
from probar_tui.replay.recording import SUFFIX, Mark, Place, Recording, place_for
from probar_tui.replay.spare_page import SparePage, can_have_a_spare
from probar_tui.replay.step_actions import is_beyond_the_tape, stored
from probar_tui.replay.tape import Tape
from probar_tui.runner.hook import Perform, RunHook
from probar_tui.runner.results import RunResult, StepResult
from probar_tui.runner.run import Run
from probar_tui.runner.step import Step


class RunRecorder(RunHook):
    """Saves the recording to `path`. With none, a run that fails leaves one with its other output."""

    def __init__(self, run: Run, path: Path | None = None, *, is_thorough: bool = False) -> None:
        environment = run.environment
        recording = Recording(
            root=environment.project.root_name,
            name=run.playbook.name,
            browser=environment.browser.name,
            storage=run.playbook.definition.storage.load,
            allow_errors=run.settings.allow_errors,
            is_thorough=is_thorough or path is not None,
        )
        self.saved: Recording | None = None
        """What was written to `path`, with its secrets."""
        self._actions: list[dict[str, Any]] = []
        """Of the step in hand."""
        self.tape = Tape(recording, run.clock, environment.base_url)
        self._run, self._path = run, path
        self._recorder = Recorder(self.tape, environment.surroundings.setdefault(run.viewport, {}))
        self._player = Player(self.tape, environment.project.settings.timeout_ms)
        self._rewinding_to: Place | None = None
        self._spare: SparePage | None = None

    async def page_opened(self, tab: Tab) -> None:
        await self._run.clock.configure(frequent_checkpoints=bool(self._path), thorough=self.tape.recording.is_thorough)
        if self._rewinding_to:
            await self._player.cue(tab, self._rewinding_to.visit, only_at=self._rewinding_to)
        elif not (self._spare and self._spare.tape.clock.tab is tab):
            await self._recorder.start(tab)

    async def around_action(self, action: Action, perform: Perform) -> None:
        recording = self.tape.recording
        playbook = self._run.playbook
        if not playbook.is_spec:  # Doc Detective's steps are not kept, so its run is followed by its mouse and keys.
            self._actions += filter(None, [stored(action, self._run.variables, playbook.definition.functions)])
        if is_beyond_the_tape(action):
            recording.follow, recording.why_not_tape = "inputs", "the tape has no frames and no other windows"
        await perform()

    async def after_step(self, step: Step, result: StepResult | None) -> None:
        if result is None or result.failure_kind is FailureKind.HANG:
            return
        has_failed = result.status == "failed"
        if step.drives_the_app or has_failed:
            await self.mark(result)
        if has_failed:
            await self.tape.flush()

    async def mark(self, result: StepResult) -> None:
        """Notes that a step ends here."""
        if place := await self.tape.mark():
            actions, self._actions = self._actions, []
            mark = Mark(
                place, result.id, result.status, result.message, result.state, actions, self._failed_checks(result)
            )
            self.tape.recording.marks.append(mark)

    def _failed_checks(self, result: StepResult) -> list[str]:
        """Those that can be judged again in the main page."""
        tracker = self._run.tracker
        if result.failure_kind not in (FailureKind.CHECK, FailureKind.TIMEOUT) or tracker is None:
            return []
        if tracker.doing and (is_beyond_the_tape(tracker.doing) or not tracker.doing.is_repeatable):
            return []
        return [verdict.check.condition for verdict in result.verdicts if verdict.fails]

    async def before_finish(self) -> None:
        await self._close_spare()

    async def before_page_closes(self, tab: Tab) -> None:
        is_hung = any(result.failure_kind is FailureKind.HANG for result in self._run.results)
        if self._path and not is_hung:
            await self.tape.mark()
        if (self._path or self._run.has_failed) and not is_hung:
            await self.tape.flush()
        self._recorder.note_errors(self._run.watch.errors if self._run.watch else [])

    async def after_finish(self, result: RunResult) -> RunResult:
        run, failure_path = self._run, self._run.output_folder / f"failure{SUFFIX}"
        self.tape.recording.functions = run.playbook.definition.functions
        if self._path:
            path = place_for(self._path, is_whole=not (result.stopped or result.is_setup_failure))
            self.saved = await self._recorder.save(path, run.variables.secrets())
            return replace(result, recording=path)
        with suppress(SetupError, OSError):  # A read-only project still gets its verdict.
            if (
                result.status == "failed"
                and run.environment.project.settings.record
                and self.tape.recording.documents()
            ):
                await self._recorder.save(failure_path, run.variables.secrets(), last_visit_only=True)
                return replace(result, recording=failure_path)
            if result.status == "passed":
                failure_path.unlink(missing_ok=True)
        return result

    async def expect_rewind(self, place: Place) -> None:
        """Brings a spare page to `place` in the background, where that is safe."""
        is_possible = self.tape.recording.follow == "tape" and can_have_a_spare(self._run)
        if self._spare and not (is_possible and self._spare.can_reach(place)):
            await self._close_spare()
        if not is_possible:
            return
        await self.tape.flush()
        if self._spare:
            self._spare.head_for(place)
        else:
            self._spare = SparePage(self._run, self.tape, place)

    async def _close_spare(self) -> None:
        spare, self._spare = self._spare, None
        if spare:
            await spare.close()

    async def _take_spare(self, place: Place) -> bool:
        """Makes the spare page the run's own, if it comes to `place` as it was recorded."""
        spare = self._spare
        is_usable = spare and spare.can_reach(place) and can_have_a_spare(self._run)
        if not (spare and is_usable and (page := await spare.arrive_at(place))):
            await self._close_spare()
            return False
        await self.tape.take_over(spare.tape)
        try:
            await self._run.open_page(spare=page)
        finally:
            self._spare = None
        return True

    async def rewind(self, place: Place) -> bool:
        """Opens a fresh page, replays to `place`, and records from there. False if the tape does not lead there."""
        tape, self._actions = self.tape, []
        if tape.recording.follow == "inputs":
            return False
        if await self._take_spare(place):
            return await self._recorder.resume_at(place)
        tape.start_over(Comparison(tape.recording, "tape", Circumstances()))
        self._rewinding_to = place
        try:
            await self._run.open_page()
        finally:
            self._rewinding_to = None
        await self._player.play_to(place, self._run.current_tracker.monitor.launch)
        if tape.stuck:
            tape.recording.follow, tape.recording.why_not_tape = "inputs", f"on the tape {tape.stuck.what}"
        is_shown_otherwise = any(kind_of(found.piece) in ("text", "field") for found in tape.differences)
        return not (tape.stuck or is_shown_otherwise) and await self._recorder.resume_at(place)

    async def record_anew(self, visit: int) -> None:
        """Opens a fresh page in place of this visit and all after it."""
        await self._close_spare()
        self._recorder.drop_from(visit)
        self._actions = []
        await self._run.open_page()
