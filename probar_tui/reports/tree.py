"""The served tree as text and JSON. It is written by hand because rich takes a second for 10,000 files."""

from functools import lru_cache
from typing import Any

from probar_tui.core.text import count, one_line
from probar_tui.core.units import format_size
from probar_tui.files.mime import colour_of, mime_type
from probar_tui.files.tree import Node

_CODES = {"red": 31, "green": 32, "yellow": 33, "blue": 34, "magenta": 35, "cyan": 36, "bold": 1, "dim": 2}


def _shown(name: str) -> str:
    return name if name.isprintable() else one_line(name)


def tree_text(top: Node, url: str, *, colour: bool = False, filtered: bool = False) -> str:
    @lru_cache
    def codes(style: str) -> tuple[str, str]:
        return (
            (f"\x1b[{';'.join(str(_CODES[word]) for word in style.split())}m", "\x1b[0m")
            if colour and style
            else ("", "")
        )

    size_of, (dim, plain) = lru_cache(maxsize=4096)(format_size), codes("dim")

    @lru_cache(maxsize=4096)
    def file_facts(ending: str, size_bytes: int) -> tuple[str, str]:
        on, off = codes(colour_of(kind := mime_type(ending)))
        return on, f"{off} {dim}({size_of(size_bytes)}) [{kind}]{plain}"

    def label(node: Node) -> str:
        note = f" {codes('red')[0]}[{_shown(node.note)}]{plain}" if node.note else ""
        if node.children is not None:
            folded = (
                f" {dim}({count(node.files, 'file')}, {size_of(node.size)}){plain}"
                if node.files and not node.children
                else ""
            )
            return f"{codes('bold')[0]}{_shown(node.name)}/{plain}{folded}{note}"
        if not node.files:
            return _shown(node.name) + note
        on, rest = file_facts(node.name[node.name.rfind(".") :], node.size)
        return f"{on}{_shown(node.name)}{rest}{note}"

    def draw(children: list[Node], guides: str) -> None:
        last, branch = children[-1], f"{guides}├── "
        for node in children:
            lines.append((f"{guides}└── " if node is last else branch) + label(node))
            if node.children:
                draw(node.children, guides + ("    " if node is last else "│   "))

    lines = [label(top)]
    if top.children:
        draw(top.children, "")
    elif top.children is not None and not (top.files or top.note):
        lines.append("No file matches the filter." if filtered else "Empty directory: there is nothing to serve.")
    return "\n".join(
        [*lines, "", f"Total: {count(top.files, 'file')}, {format_size(top.size)}", f"Served at: {url}", ""]
    )


def tree_json(node: Node) -> dict[str, Any]:
    is_file = node.children is None and node.files
    return {
        "name": node.name
        if node.name.isprintable()
        else node.name.encode(errors="surrogateescape").decode(errors="replace"),
        "size": node.size,
        "mime_type": mime_type(node.name) if is_file else None,
        "children": [tree_json(child) for child in node.children or ()],
        **({"files": node.files} if node.children is not None else {}),
        **({"note": one_line(node.note)} if node.note else {}),
    }
