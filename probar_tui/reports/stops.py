"""A stop inside a module, as text. The plain prompt and the Debugger tab both word it here."""

from collections.abc import Callable, Iterable, Iterator

from rich.text import Text

from probar_tui.core.frames import Stack
from probar_tui.core.text import one_line, shorten
from probar_tui.debugger.source.stop import Stop
from probar_tui.diagnosis.stacks.resolver import excerpt
from probar_tui.reports.stack_rows import excerpt_rows, frame_text
from probar_tui.wasm.dwarf.variables import Variable

SHOWN_VARIABLES = 20
HELP = """\
  n           go to the next line        i, o        step into the call, or out of this one
  p EXPR      show a variable: a.b, p->next, *p, list[2]
  v           list the variables         bt          show the call stack
  f N         look at frame N of it      e           open the line in $EDITOR
  b FILE:LINE set or clear a breakpoint  b function=NAME
  Enter       finish this step           c           continue to the next breakpoint
  w EXPR      watch it, or stop          q           stop the run"""


def variable_line(variable: Variable, mask: Callable[[str], str], width: int = 300) -> Text:
    value = shorten(one_line(mask(variable.value)), width)
    style = "dim" if value.startswith("<") else ""
    if not variable.name:
        return Text(value, style)
    kind = shorten(one_line(variable.type), 40)
    return Text.assemble((one_line(variable.name), "cyan"), (f": {kind}", "dim"), " = ", (value, style))


def place_lines(stop: Stop) -> Iterator[Text]:
    """The selected frame, and its source."""
    thread = "" if stop.thread == "page" else f", in the {stop.thread}"
    yield Text(one_line(f"{frame_text(stop.frame)}{thread}"), "bold")
    yield from (Text(*row) for row in excerpt_rows(Stack((stop.frame,), excerpt(stop.frame))))
    if not stop.frame.path:
        yield from (Text(one_line(note), "yellow") for note in stop.stack.notes)


def variable_lines(
    variables: Iterable[Variable], mask: Callable[[str], str], most: int | None = None
) -> Iterator[Text]:
    variables = list(variables)
    yield from (variable_line(variable, mask) for variable in variables[:most])
    if most and len(variables) > most:
        yield Text(f"… and {len(variables) - most} more: v lists them", "dim")


def frame_line(stop: Stop, number: int) -> Text:
    frame, is_selected = stop.stack.frames[number], number == stop.selected
    return Text(f"{'▶' if is_selected else ' '} {number:>2} {frame_text(frame)}", "" if frame.own else "dim")
