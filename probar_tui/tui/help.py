"""The help screen's text."""

from collections.abc import Callable, Iterator

from rich.text import Text
from textual.binding import Binding

from probar_tui.tui.keys import EVERYWHERE, KEYS, LISTS


def help_lines(tab: str, key_name: Callable[[Binding], str]) -> Iterator[Text]:
    """The tab in view comes first."""
    for scope in dict.fromkeys((tab, EVERYWHERE, LISTS, *KEYS)):
        yield Text(scope, "bold")
        for binding in KEYS[scope]:
            name = binding.key_display or key_name(binding.with_key(binding.key.split(",")[0]))
            yield Text.assemble((f"  {name:<8}", "bold blue"), binding.tooltip)
        if scope == EVERYWHERE:
            yield Text.assemble((f"  {'tab':<8}", "bold blue"), "Move to the next pane")
        yield Text()
