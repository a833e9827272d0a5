"""The keys that work now. Textual's footer mounts a widget for each, which takes longer than drawing a whole tab."""

from rich.style import Style
from rich.text import Text
from textual.binding import Binding
from textual.widget import Widget


class Footer(Widget):
    ALLOW_SELECT = False

    def on_mount(self) -> None:
        self.auto_links = False
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def render(self) -> Text:
        shown: dict[str, Binding] = {}
        for _, binding, *_ in self.screen.active_bindings.values():
            if binding.show:
                shown.setdefault(binding.action, binding)
        keys = (
            Text.assemble(
                (self.app.get_key_display(binding), "bold blue"),
                f" {binding.description}",
                style=Style.from_meta({"@click": f"app.simulate_key({binding.key!r})"}),
            )
            for binding in shown.values()
        )
        return Text("  ", no_wrap=True, overflow="crop").join(keys)
