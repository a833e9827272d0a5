"""Records a playbook's run."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from probar_tui.browser.failure import FailureKind
from probar_tui.browser.tab import Tab
from probar_tui.core.errors import SetupError
from probar_tui.replay.player import Player
from probar_tui.replay.recorder import Recorder
from probar_tui.replay.recording import SUFFIX, Mark, Place, Recording, place_for
from probar_tui.replay.tape import Tape
from probar_tui.runner.hook import RunHook
from probar_tui.runner.results import RunResult, StepResult
from probar_tui.runner.run import Run
from probar_tui.runner.step import Step


class RunRecorder(RunHook):
    """Saves the recording to `path`. With none, a run that fails leaves one with its other output."""

    def __init__(self, run: Run, path: Path | None = None) -> None:
        environment = run.environment
        recording = Recording(name=run.playbook.name, browser=environment.browser.name)
        self.tape = Tape(recording, run.clock, environment.base_url)
        self._run, self._path = run, path
        self._recorder = Recorder(self.tape, environment.surroundings.setdefault(run.viewport, {}))
        self._player = Player(self.tape, environment.project.settings.timeout_ms)
        self._rewinding_to: Place | None = None

    async def page_opened(self, tab: Tab) -> None:
        if self._path:
            await self._run.clock.configure(frequent_checkpoints=True)
        if self._rewinding_to:
            await self._player.cue(tab, self._rewinding_to.visit)
        else:
            await self._recorder.start(tab)

    async def after_step(self, step: Step, result: StepResult | None) -> None:
        if result is None or result.failure_kind is FailureKind.HANG:
            return
        has_failed = result.status == "failed"
        if (step.drives_the_app or has_failed) and (place := await self.tape.mark()):
            self.tape.recording.marks.append(Mark(place, result.id, result.status, result.message, result.state))
        if has_failed:
            await self.tape.flush()

    async def before_page_closes(self, tab: Tab) -> None:
        is_hung = any(result.failure_kind is FailureKind.HANG for result in self._run.results)
        if (self._path or self._run.has_failed) and not is_hung:
            await self.tape.flush()

    async def after_finish(self, result: RunResult) -> RunResult:
        run, failure_path = self._run, self._run.output_folder / f"failure{SUFFIX}"
        self.tape.recording.functions = run.playbook.definition.functions
        if self._path:
            path = place_for(self._path, is_whole=not (result.stopped or result.is_setup_failure))
            await self._recorder.save(path, run.variables.secrets())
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

    async def rewind(self, place: Place) -> None:
        """Opens a fresh page, replays to `place`, and records from there."""
        self._rewinding_to = place
        try:
            await self._run.open_page()
        finally:
            self._rewinding_to = None
        await self._player.play_to(place, self._run.current_tracker.monitor.launch)
        await self._recorder.resume_at(place)
