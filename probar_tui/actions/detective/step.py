"""One step of a spec, as a playbook's action."""

from dataclasses import dataclass
from typing import Any

from probar_tui.actions.base import Action, given_keys
from probar_tui.actions.context import ActionContext
from probar_tui.actions.detective.base import DetectiveAction
from probar_tui.actions.detective.values import evaluate, filled
from probar_tui.browser.failure import PageFailure


@dataclass(frozen=True, kw_only=True)
class InPage(Action):
    """Does the step's action, and then sets the step's variables from its outputs."""

    action: DetectiveAction
    outputs: dict[str, str]
    variables: dict[str, str]

    def parameters(self) -> dict[str, Any]:
        return given_keys(self.action)

    async def perform(self, context: ActionContext) -> None:
        try:
            outputs = await filled(self.action, context.variables).do(context)
        except TimeoutError:
            raise
        except (ValueError, OSError) as error:  # A variable gave a bad value, or a file cannot be read.
            raise PageFailure(f"{self.type} cannot go on: {error}.") from error
        outputs |= {name: evaluate(text, outputs, context.variables) for name, text in self.outputs.items()}
        for name, text in self.variables.items():
            context.variables.set(name, evaluate(text, outputs, context.variables))


@dataclass(frozen=True, kw_only=True)
class OutOfPage(InPage):
    in_page = False
