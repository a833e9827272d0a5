"""What every action has."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import MISSING, dataclass, fields, is_dataclass
from typing import Annotated, Any, ClassVar, Literal

from probar_tui.actions.context import ActionContext
from probar_tui.config.fields import Read, Shape, Text, Texts, lowered


@dataclass(frozen=True, kw_only=True)
class Action(Shape, ABC):
    """One thing that a playbook does. It is a dataclass, and its fields are its keys in the file."""

    needs_touch: ClassVar[bool] = False
    in_page: ClassVar[bool] = True
    is_repeatable: ClassVar[bool] = False
    """A replay may perform it again. A recording may be a stranger's, so it must do nothing outside the page."""

    type: str
    description: Text = ""
    ignore_errors: bool = False
    """Carry on if this action fails."""
    window: Annotated[Literal["main", "popup"], Read(lowered)] = "main"
    """With popup, this action takes place in the newest window that the page has opened."""
    frame: Texts = ()
    """The selector of the frame that this action takes place in. For a frame in a frame, a list."""

    @abstractmethod
    async def perform(self, context: ActionContext) -> None:
        """Raises `PageFailure` to fail the step. It needs no timeout: the step's deadline cancels it."""

    def expressions(self) -> Iterator[str]:
        """The JavaScript expressions in it, to be checked before the run."""
        return iter(())

    def selectors(self) -> Iterator[tuple[str, str]]:
        """Each selector in it, after its key."""
        for key in ("frame", "selector", "to", "mask", "tab_order"):
            value = getattr(self, key, None) or ()
            yield from ((key, selector) for selector in ((value,) if isinstance(value, str) else value))

    def parameters(self) -> dict[str, Any]:
        """The keys that the playbook gave."""
        return {key: value for key, value in given_keys(self).items() if key not in ("type", "description")}


def given_keys(shape: Any) -> dict[str, Any]:
    """Those whose value is not the default."""
    values = {field.name: getattr(shape, field.name) for field in fields(shape)}
    defaults = {
        field.name: field.default if field.default_factory is MISSING else field.default_factory()
        for field in fields(shape)
    }
    changed = {key: value for key, value in values.items() if value != defaults[key]}
    return {key: given_keys(value) if is_dataclass(value) else value for key, value in changed.items()}
