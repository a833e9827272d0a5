"""Draws the machine: each state with its ways out, and a line in the margin from each of those to where it leads."""

from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass

from rich.text import Text

from probar_tui.core.text import one_line
from probar_tui.playbook.graph import Graph
from probar_tui.playbook.model import ANY_STATE, Transition

MAX_LANES = 8


@dataclass(frozen=True)
class Progress:
    state: str | None = None
    visited: Set[str] = frozenset()
    taken: Set[str] = frozenset()
    upcoming: str | None = None


class Drawing:
    """Transitions to one state share a lane, and lanes that do not overlap share a column."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.rows: list[str | Transition] = []
        for state in (*graph.states, ANY_STATE):
            own = (
                [transition for transition in graph.exits(state) if transition.from_ == state]
                if state != ANY_STATE
                else graph.exits("")
            )
            if own or state != ANY_STATE:
                self.rows += [state, *own]
        self.row_of = {row: place for place, row in enumerate(self.rows) if isinstance(row, str)}
        self._joins: defaultdict[str, set[int]] = defaultdict(set)
        for place, row in enumerate(self.rows):
            if isinstance(row, Transition):
                self._joins[row.to] |= {place, self.row_of[row.to]}
        self._columns = self._pack()

    def line(self, place: int, progress: Progress) -> Text:
        row = self.rows[place]
        if isinstance(row, Transition):
            taken, upcoming = row.id in progress.taken, row.id == progress.upcoming
            style = "bold blue" if upcoming else "green" if taken else "dim"
            mark = "▶" if upcoming else "✓" if taken else "○"
            label = Text.assemble((f"{mark} {one_line(row.id)}", style), (f" → {one_line(row.to)}", "dim"))
            return self._margin(place, "────", progress) + label
        name = (
            "any state"
            if row == ANY_STATE
            else one_line(row) + (" (final)" if self.graph.states[row].final_state else "")
        )
        style = "bold reverse blue" if row == progress.state else "bold" if row in progress.visited else "dim"
        label = Text(f" {name} ", style).append(" ◀ now" if row == progress.state else "", "not reverse")
        return self._margin(place, "─▶", progress) + label

    def _pack(self) -> list[list[tuple[str, range]]]:
        """No lanes at all where there would be too many to follow."""
        columns: list[list[tuple[str, range]]] = []
        spans = {state: range(min(rows), max(rows) + 1) for state, rows in self._joins.items()}
        for state, span in sorted(spans.items(), key=lambda item: item[1].start):
            column = next((column for column in columns if column[-1][1].stop <= span.start), None)
            if column is None:
                if len(columns) == MAX_LANES:
                    return []
                columns.append(column := [])
            column.append((state, span))
        return sorted(columns, key=lambda column: -max(len(span) for _, span in column))

    def _margin(self, place: int, tip: str, progress: Progress) -> Text:
        margin, joined = Text(), ""
        for column in self._columns:
            state, span = next(((state, span) for state, span in column if place in span), (None, range(0)))
            style = "green" if state is not None and self._walked(state, place, progress) else "dim"
            if state is not None and place in self._joins[state]:
                margin.append("╭" if place == span.start else "╰" if place == span.stop - 1 else "├", style)
                joined = style if isinstance(self.rows[place], str) or self._is_taken(place, progress) else "dim"
            else:
                margin.append("│" if state is not None else "─" if joined else " ", style if state else joined)
            margin.append("─" if joined else " ", joined)
        return margin.append(tip[1:] if joined else " " * (len(tip) - 1), joined)

    def _is_taken(self, place: int, progress: Progress) -> bool:
        row = self.rows[place]
        return isinstance(row, Transition) and row.id in progress.taken

    def _walked(self, state: str, place: int, progress: Progress) -> bool:
        """Whether this row of the lane lies between the state and a transition to it that was taken."""
        target = self.row_of[state]
        taken = (row for row in self._joins[state] if self._is_taken(row, progress))
        return any(min(row, target) <= place <= max(row, target) for row in taken)
