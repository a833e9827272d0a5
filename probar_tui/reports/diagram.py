"""A playbook's machine as DOT, Mermaid or SVG."""

import heapq
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from xml.sax.saxutils import escape

from rich.cells import cell_len

from probar_tui.core.text import one_line, shorten
from probar_tui.playbook.graph import Graph
from probar_tui.playbook.model import ANY_STATE

_ROW, _GAP, _LANE, _CHAR, _MARGIN = 20, 18, 12, 7.3, 20
_FONT = 'font-family="monospace" font-size="12"'


class Edge(NamedTuple):
    source: str
    target: str
    label: str
    forbidden: bool = False


def _edges(graph: Graph) -> list[Edge]:
    edges = [
        Edge(
            transition.from_,
            transition.to,
            (transition.event or transition.id)
            + (f" [{shorten(' '.join((transition.guard or '').split()), 40)}]" if transition.guard else ""),
        )
        for transition in graph.machine.transitions
    ]
    return edges + [
        Edge(forbidden.from_, forbidden.to, "forbidden", forbidden=True) for forbidden in graph.machine.forbidden
    ]


def _states(graph: Graph, edges: list[Edge]) -> dict[str, str]:
    """Each with its label, the initial one first."""
    anywhere = {ANY_STATE: "any state"} if any(ANY_STATE in edge[:2] for edge in edges) else {}
    return {name: one_line(name) for name in (graph.initial, *graph.states)} | anywhere


def _is_final(graph: Graph, state: str) -> bool:
    return state in graph.states and graph.states[state].final_state


def _dot(name: str, graph: Graph) -> Iterator[str]:
    def quoted(text: str) -> str:
        return '"' + one_line(text).replace("\\", "\\\\").replace('"', '\\"') + '"'

    edges = _edges(graph)
    yield f"digraph {quoted(name)} {{"
    yield '  node [shape=box, style=rounded];\n  "" [shape=point];'
    for state, label in _states(graph, edges).items():
        yield f"  {quoted(state)} [label={quoted(label)}{', peripheries=2' if _is_final(graph, state) else ''}];"
    yield f'  "" -> {quoted(graph.initial)};'
    for source, target, label, forbidden in edges:
        style = ", style=dashed, color=red, fontcolor=red, constraint=false" if forbidden else ""
        yield f"  {quoted(source)} -> {quoted(target)} [label={quoted(label)}{style}];"
    yield "}"


def _mermaid(_name: str, graph: Graph) -> Iterator[str]:
    def text(words: str) -> str:
        return re.sub(r"[^\w .()-]", lambda match: f"#{ord(match[0])};", one_line(words))

    edges = _edges(graph)
    states = _states(graph, edges)
    ids = {state: f"s{number}" for number, state in enumerate(states)}
    yield "stateDiagram-v2"
    yield from (f'  state "{text(label)}" as {ids[state]}' for state, label in states.items())
    yield f"  [*] --> {ids[graph.initial]}"
    yield from (
        f"  {ids[edge.source]} --> {ids[edge.target]}: {text(edge.label)}" for edge in edges if not edge.forbidden
    )
    yield from (f"  {ids[state]} --> [*]" for state in states if _is_final(graph, state))


def _svg(name: str, graph: Graph) -> Iterator[str]:
    """States stand in a column. Each end of an edge has a row to itself, so no label is ever covered."""
    edges = _edges(graph)
    states = _states(graph, edges)
    ends: dict[str, list[tuple[int, bool]]] = {state: [] for state in states}
    for is_start in (False, True):
        for number, edge in enumerate(edges):
            ends[edge.source if is_start else edge.target].append((number, is_start))
    right = _MARGIN + 24 + _CHAR * max(map(cell_len, states.values()))
    boxes, rows, top = [], dict[tuple[int, bool], int](), _MARGIN + _GAP
    for state, label in states.items():
        rows |= {end: top + _ROW * (row + 1) for row, end in enumerate(ends[state])}
        height = _ROW * (max(len(ends[state]), 1) + 1) - _ROW // 2
        boxes.append(
            f'<rect x="{_MARGIN}" y="{top}" width="{right - _MARGIN:.0f}" height="{height}" rx="8" fill="#eef3fb" '
            f'stroke="#345" stroke-width="{3 if _is_final(graph, state) else 1}"/>'
            f'<text x="{_MARGIN + 12}" y="{top + height / 2 + 4}" font-weight="bold">{escape(label)}</text>'
        )
        top += height + _GAP
    lanes = _lanes([sorted((rows[number, True], rows[number, False])) for number in range(len(edges))])
    first_lane = right + 24 + _CHAR * max((cell_len(edge.label) for edge in edges), default=0)
    width = first_lane + _LANE * max(lanes, default=0) + _MARGIN
    yield f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{top}" {_FONT}>'
    yield f'<title>{escape(one_line(name))}</title><rect width="100%" height="100%" fill="white"/>'
    yield f'<circle cx="{_MARGIN + 16}" cy="{_MARGIN - 4}" r="5"/>'
    yield f'<path d="M{_MARGIN + 16} {_MARGIN}v{_GAP}" stroke="black"/>'
    yield from boxes
    for number, edge in enumerate(edges):
        leaves, arrives, colour = rows[number, True], rows[number, False], "#c22" if edge.forbidden else "#345"
        route = f"M{right:.0f} {leaves}H{first_lane + _LANE * lanes[number]:.0f}V{arrives}H{right + 8:.0f}"
        dashes = ' stroke-dasharray="5 3"' if edge.forbidden else ""
        yield (
            f'<g fill="{colour}"><path d="{route}" fill="none" stroke="{colour}"{dashes}/>'
            f'<path d="M{right + 1:.0f} {arrives}l9 -4v8z"/>'
            f'<text x="{right + 12:.0f}" y="{leaves - 4}">{escape(one_line(edge.label))}</text></g>'
        )
    yield "</svg>"


def _lanes(spans: list[list[int]]) -> list[int]:
    """For each span, a lane that no span beside it has."""
    lanes, taken, free = [0] * len(spans), list[tuple[int, int]](), list[int]()
    for number in sorted(range(len(spans)), key=spans.__getitem__):
        while taken and taken[0][0] < spans[number][0]:
            heapq.heappush(free, heapq.heappop(taken)[1])
        lanes[number] = heapq.heappop(free) if free else len(taken)
        heapq.heappush(taken, (spans[number][1], lanes[number]))
    return lanes


_WRITERS: dict[str, Callable[[str, Graph], Iterator[str]]] = {"dot": _dot, "mermaid": _mermaid, "svg": _svg}


def diagram(kind: str, name: str, graph: Graph) -> str:
    return "".join(f"{line}\n" for line in _WRITERS[kind](name, graph))
