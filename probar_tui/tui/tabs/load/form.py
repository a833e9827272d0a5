"""The short form for a load test with no scenario."""

from collections.abc import Callable
from typing import Any

from textual.app import ComposeResult
from textual.containers import Grid
from textual.content import Content
from textual.widgets import Input, Label

from probar_tui.config import parsers
from probar_tui.core.errors import InputError
from probar_tui.core.text import one_line
from probar_tui.load import plan
from probar_tui.load.assertions import read_assertion
from probar_tui.load.flags import Flags
from probar_tui.tui.widgets.dialogs import Dialog
from probar_tui.tui.widgets.notes import entitle

_FIELDS: dict[str, tuple[str, str, Callable[[str], Any]]] = {
    "url": (
        "Address",
        "this app; or /a/path, or http://host/",
        lambda text: text if text[0] == "/" else parsers.address(text),
    ),
    "users": ("Users", "10; or 1-100 for a ramp", plan.read_users),
    "duration_s": ("Duration", "10s", plan.read_seconds),
    "rate": ("Rate", "as fast as they are answered; or 200 a second", plan.read_rate),
    "assertions": (
        "Assert",
        "latency_p95 < 100ms, error_rate < 1%",
        lambda text: tuple(map(read_assertion, text.split(","))),
    ),
}


class Form(Dialog):
    """`answers` keeps what was typed, for the next time."""

    def __init__(self, answers: dict[str, str], start: Callable[[plan.Plan], object]) -> None:
        super().__init__()
        self._answers, self._start = answers, start
        self._complaint = Label(id="complaint")

    def compose(self) -> ComposeResult:
        with Grid(id="form", classes="pane") as grid:
            entitle(grid, "A quick load test", "tab moves · enter starts · esc closes")
            for name, (label, example, _) in _FIELDS.items():
                yield Label(label)
                yield Input(self._answers.get(name, ""), example, name=name, compact=True)
            yield self._complaint

    def on_input_submitted(self) -> None:
        self._answers.update({field.name or "": field.value.strip() for field in self.query(Input)})
        try:
            given = {name: _FIELDS[name][2](text) for name, text in self._answers.items() if text}
            path = given.pop("url") if given.get("url", "").startswith("/") else ""
            made = Flags(**given).plan(plan.Plan(path, "", (), (plan.Request(path, path),)) if path else None)
        except (ValueError, InputError) as error:
            self._complaint.update(Content(one_line(f"✗ {error}")))
        else:
            self.dismiss(None)
            self._start(made)
