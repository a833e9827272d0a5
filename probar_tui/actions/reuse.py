"""The `do` action, which stands for an event's actions."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import Field

from probar_tui.actions.base import Action
from probar_tui.actions.context import ActionContext
from probar_tui.config.fields import Text


@dataclass(frozen=True, kw_only=True)
class Do(Action):
    """Runs an event's actions. They are put after it as the playbook is read, so it only has variables to set."""

    in_page = False
    type: Literal["do"]
    event: Text
    variables: Annotated[dict[str, Any], Field(alias="with")] = field(default_factory=dict)
    """Variables to set first."""

    async def perform(self, context: ActionContext) -> None:
        for name, value in context.variables.expand_data(self.variables).items():
            context.variables.set(name, value)
