"""Writes a recording as a playbook, and runs that to drop the assertions that do not hold again."""

from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from probar_tui.actions.base import Action as PlaybookAction
from probar_tui.browser.outline import by_role_or_label
from probar_tui.playbook.write import write_playbook
from probar_tui.replay.drafting import LOADED, draft
from probar_tui.replay.recording import Recording
from probar_tui.runner.environment import RunEnvironment
from probar_tui.runner.hook import Decision, Perform, Recovery, RunHook
from probar_tui.runner.results import StepResult
from probar_tui.runner.run import Run
from probar_tui.runner.runner import Runner
from probar_tui.runner.step import Step

MOST_TRIES = 4


class _WrongGuesses(RunHook):
    """Notes each assertion that fails, and tries its step again without it."""

    def __init__(self, run: Run) -> None:
        self.conditions: set[str] = set()
        self._run = run

    async def on_failure(self, step: Step, result: StepResult) -> Recovery | None:
        doing = self._run.tracker and self._run.tracker.doing
        if not (doing and doing.type == "assert"):
            return None
        self.conditions.add(doing.parameters()["condition"])
        kept = tuple(
            action
            for action in step.actions
            if action.type != "assert" or action.parameters()["condition"] not in self.conditions
        )
        return Recovery(Decision.RETRY, replace(step, actions=kept))


class _RolesAndLabels(RunHook):
    """Notes, as each step acts, how a user would name its element."""

    def __init__(self, run: Run) -> None:
        self.selectors: dict[int, str] = {}
        """By the step's place in the playbook."""
        self._run = run
        self._step: Step | None = None

    async def before_step(self, step: Step) -> None:
        self._step = step

    async def around_action(self, action: PlaybookAction, perform: Perform) -> None:
        keys = action.parameters()
        if self._step and "selector" in keys and "at" not in keys and action.type != "drag":
            context = self._run.current_tracker.context
            await context.tab.input.wait_for(context.element(keys["selector"]), "visible")
            if selector := await by_role_or_label(context.tab, keys["selector"]):
                self.selectors[int(self._step.keys[-1])] = selector
        await perform()


async def export(recording: Recording, path: Path, environment: RunEnvironment) -> str:
    """Writes the playbook, and runs it until it passes, dropping each guess that fails. Gives what still fails.

    Its selectors are then rewritten by role and label, if it passes with those too.
    """
    playbook = draft(recording)
    steps = playbook["playbook"]["steps"]
    for _ in range(MOST_TRIES):
        run = _written(playbook, path, environment)
        run.hooks += [guesses := _WrongGuesses(run), names := _RolesAndLabels(run)]
        result = await Runner(run).play_to_the_end()
        if not guesses.conditions:
            if result.passed and names.selectors:
                renamed = _with_selectors(playbook, names.selectors)
                if not (await Runner(_written(renamed, path, environment)).play_to_the_end()).passed:
                    _written(playbook, path, environment)
            return next((step.message for step in result.steps if step.status == "failed"), "")
        # An element whose text has not come again once is not to be relied on.
        unsteady = {condition.partition(" === ")[0] for condition in guesses.conditions}
        for other in steps:
            other["actions"] = [
                action
                for action in other["actions"]
                if action.get("condition", "").partition(" === ")[0] not in unsteady
            ]
        steps[:] = [step for step in steps if step["actions"]] or [LOADED]
    return "Its assertions hold in some runs and not in others."


def _written(playbook: dict[str, Any], path: Path, environment: RunEnvironment) -> Run:
    return Run(write_playbook(playbook, path), environment)


def _with_selectors(playbook: dict[str, Any], selectors: dict[int, str]) -> dict[str, Any]:
    renamed = deepcopy(playbook)
    for place, selector in selectors.items():
        step = renamed["playbook"]["steps"][place]
        action = step["actions"][0]
        step["name"], action["selector"] = step["name"].replace(action["selector"], selector), selector
    return renamed
