"""What makes a module big, as a tree of packages, files and functions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical

from probar_tui.core.errors import ProbarError
from probar_tui.core.events import Bus
from probar_tui.core.text import one_line
from probar_tui.core.units import format_size
from probar_tui.jobs import size
from probar_tui.reports.size import advice_lines, share_text
from probar_tui.tui.widgets.dialogs import Dialog
from probar_tui.tui.widgets.notes import Notes, entitle
from probar_tui.tui.widgets.rows import Rows, keep_end, spread
from probar_tui.wasm.size import Part


class _Node(NamedTuple):
    path: tuple[str, ...]
    size_bytes: int
    parts: Sequence[Part]
    """Empty for a leaf."""


def _levels(part: Part) -> list[str]:
    """A section is no file, and a file that is not known says nothing."""
    return [name for name in dict.fromkeys((part.package, part.file, part.function)) if name != "(unknown file)"]


def _children(path: tuple[str, ...], parts: Sequence[Part]) -> list[_Node]:
    groups = defaultdict(list)
    for part in parts:
        groups[_levels(part)[len(path)]].append(part)
    nodes = (
        _Node(
            (*path, name),
            sum(part.size_bytes for part in some),
            [part for part in some if len(_levels(part)) > len(path) + 1],
        )
        for name, some in groups.items()
    )
    return sorted(nodes, key=lambda node: -node.size_bytes)


class SizeTree(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q", "dismiss(None)"),
        Binding("enter,space", "fold"),
        Binding("right,l", "fold(True)"),
        Binding("left,h", "fold(False)"),
    ]

    def __init__(self, options: size.Options) -> None:
        super().__init__()
        self._options = options
        self._tree: Rows[_Node] = Rows(self._row, id="size-tree")
        self._advice = Notes(id="size-advice", can_focus=False)
        self._advice.display = False
        self._top: list[_Node] = []
        self._open: dict[tuple[str, ...], list[_Node]] = {}
        self._total_bytes = 1

    def compose(self) -> ComposeResult:
        with Vertical(id="size"):
            yield self._tree
            yield self._advice

    def on_mount(self) -> None:
        entitle(self._tree, "Size", "esc closes")
        self._tree.show((), empty="Reading the module…")
        self.run_worker(self._read())

    def on_rows_moved(self, event: Rows.Moved) -> None:
        if event.clicks:
            self.action_fold()

    def action_fold(self, opens: bool | None = None) -> None:
        if (node := self._tree.selected) is None:
            return
        path = node.path
        if opens or (opens is None and path not in self._open):
            if node.parts:
                self._open[path] = _children(path, node.parts)
        else:
            path = path if path in self._open else path[:-1] or path
            self._open.pop(path, None)
        rows = list(self._visible(self._top))
        self._tree.show(rows, next(place for place, row in enumerate(rows) if row.path == path))
        self._tree.reveal()

    async def _read(self) -> None:
        try:
            (module,) = (await size.run(self._options, Bus())).modules
        except ProbarError as error:
            self._tree.show((), empty=one_line(f"{error.problem.message} {error.problem.hint}"))
            return
        self._top, self._total_bytes = _children((), module.parts), module.size_bytes
        title = f"{self._options.module and self._options.module.name}: {format_size(module.size_bytes)}"
        entitle(self._tree, title, "enter opens · esc closes")
        self._tree.show(self._top)
        self._advice.show(advice := list(advice_lines(module)))
        self._advice.display = bool(advice)

    def _visible(self, nodes: list[_Node]) -> Iterator[_Node]:
        for node in nodes:
            yield node
            yield from self._visible(self._open.get(node.path, []))

    def _row(self, node: _Node, width: int) -> Text:
        share, name = share_text(node.size_bytes, self._total_bytes), one_line(node.path[-1])
        guide = "  " * (len(node.path) - 1) + ("▾ " if node.path in self._open else "▸ " if node.parts else "  ")
        if node.parts and "/" in name:
            name = keep_end(name, max(4, width - share.cell_len - len(guide) - 1))
        return spread(Text.assemble((guide, "dim"), (name, "bold" if len(node.path) == 1 else "")), share, width)
