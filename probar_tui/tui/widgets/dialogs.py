"""The small screens that open over a tab."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.events import Click
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList

from probar_tui.tui.widgets.notes import Notes, entitle


class Dialog(ModalScreen[str | None]):
    AUTO_FOCUS = "*"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss(None)"),
        Binding("ctrl+c", "app.interrupt"),
    ]

    def on_click(self, event: Click) -> None:
        if event.widget is self:
            self.dismiss(None)


class Reading(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q,enter,question_mark", "dismiss(None)"),
        Binding("y", "copy"),
        Binding("e", "edit"),
    ]

    def __init__(self, title: str, lines: Iterable[Text], edit: Callable[[], Awaitable[None]] | None = None) -> None:
        super().__init__()
        self._edit = edit
        self._notes = Notes(id="reading")
        self._notes.text = Text("\n").join(lines)
        entitle(self._notes, title, f"{'e opens the line · ' if edit else ''}y copies · esc closes")

    def compose(self) -> ComposeResult:
        yield self._notes

    async def action_edit(self) -> None:
        if self._edit:
            await self._edit()

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._notes.text.plain)
        self.notify("Copied.")


class Question(Dialog):
    def __init__(self, title: str, example: str, value: str = "") -> None:
        super().__init__()
        self._input = Input(value, placeholder=example)
        entitle(self._input, title, "enter · esc closes")

    def compose(self) -> ComposeResult:
        yield self._input

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip() or None)


class Choice(Dialog):
    def __init__(self, title: str, options: Sequence[tuple[str, Text]]) -> None:
        super().__init__()
        self._values = [value for value, _ in options]
        self._list = OptionList(*(label for _, label in options))
        entitle(self._list, title, "enter · esc closes")

    def compose(self) -> ComposeResult:
        yield self._list

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._values[event.option_index])
