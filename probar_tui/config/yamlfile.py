"""Reads a YAML or JSON file into plain data, and remembers the line of every value."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from probar_tui.core.errors import InputError, Location
from probar_tui.core.storage import read_input
from probar_tui.core.text import decode

MAX_BYTES = 4 * 1024 * 1024
MAX_DEPTH = 50
MAX_VALUES = 500_000

Keys = tuple[str | int, ...]

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"-?\d{1,18}(\.\d{1,18})?")
# JSON writes an emoji as two escapes, which YAML refuses.
_SURROGATES = re.compile(rb"\\\\|(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})", re.IGNORECASE)
_SYNTAX_HINT = "Indent with spaces, and put quotes around a value that holds ': ' or ' #' or starts with a symbol."


@dataclass(frozen=True)
class Document:
    path: Path
    data: Any
    lines: dict[Keys, int]
    cut: dict[Keys, str]
    """What follows an unquoted value that a `#` with no space after it has ended, as in `form #name`."""

    def locate(self, keys: Sequence[str | int]) -> Location:
        """The line of the value at `keys`, or of the nearest value around it."""
        prefixes = (tuple(keys[:length]) for length in range(len(keys), -1, -1))
        return Location(self.path, next((self.lines[prefix] for prefix in prefixes if prefix in self.lines), None))


def read_yaml(path: Path, mend: Callable[[str], str] | None = None) -> Document:
    """`mend` rewrites lines that users are known to write, and that are not YAML."""
    source = read_input(path, MAX_BYTES, "Split it.")
    if mend and (mended := mend(text := decode(source))) != text:
        source = mended.encode()
    if path.suffix.lower() == ".json":
        source = _SURROGATES.sub(lambda pair: json.loads(b'"%s"' % pair[1]).encode() if pair[1] else pair[0], source)
    try:
        _screen(path, source)
        builder = _Builder(path, decode(source).split("\n"))
        root = yaml.compose(source, _Loader)
        return Document(path, builder.build(root, ()) if root else None, builder.lines, builder.cut)
    except yaml.MarkedYAMLError as error:
        mark: Any = error.problem_mark or error.context_mark
        start: Any = error.context_mark
        context = f" ({error.context}, from line {start.line + 1})" if error.context and start else ""
        where = Location(path, mark.line + 1 if mark else None)
        hint = "Replace its no-break spaces with plain ones." if ":\xa0" in decode(source) else _SYNTAX_HINT
        raise InputError(f"This is not valid YAML: {error.problem}{context}.", hint, where) from error
    except yaml.reader.ReaderError as error:
        where = Location(path, source.count(b"\n", 0, error.position) + 1)
        raise InputError(f"This is not UTF-8 text: {error.reason}.", "Save the file as UTF-8.", where) from error


def _screen(path: Path, source: bytes) -> None:
    """Rejects deep nesting and tags before the file is composed.

    The composer recurses in C, so deep nesting would crash the process. It also drops the tag in `! is_ready()`, which
    would turn the condition into its opposite.
    """
    depth = 0
    for event in yaml.parse(source, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        mark: Any = event.start_mark
        if depth > MAX_DEPTH:
            raise _too_deep(Location(path, mark.line + 1))
        if getattr(event, "tag", None):
            hint = 'Put quotes around the value, as in "!is_ready()".'
            raise InputError("YAML reads a leading '!' as a tag.", hint, Location(path, mark.line + 1))


def _too_deep(where: Location) -> InputError:
    hint = "Flatten it, and check that no alias refers to the value that holds it."
    return InputError(f"Values are nested more than {MAX_DEPTH} deep.", hint, where)


def _scalar(node: yaml.ScalarNode) -> object:
    """Only what reads back as written is a number or a boolean, so `007`, `1.10`, `no` and `True` stay text."""
    text: str = node.value
    if node.style:
        return text
    if text in _WORDS:
        return _WORDS[text]
    if _NUMBER.fullmatch(text):
        number = float(text) if "." in text else int(text)
        if str(number) == text:
            return number
    return text


class _Builder:
    """Turns YAML's nodes into plain data, and notes the line of each value."""

    def __init__(self, path: Path, text: list[str]) -> None:
        self.lines: dict[Keys, int] = {}
        self.cut: dict[Keys, str] = {}
        self._path, self._text = path, text
        self._values = 0

    def _at(self, node: yaml.Node) -> Location:
        return Location(self._path, node.start_mark.line + 1)

    def build(self, node: yaml.Node, keys: Keys, depth: int = 0) -> Any:
        self._values += 1
        if self._values > MAX_VALUES:
            message = f"The file holds more than {MAX_VALUES:,} values once its aliases are expanded."
            raise InputError(message, "Use fewer aliases inside aliases.", self._at(node))
        if depth > MAX_DEPTH:
            raise _too_deep(self._at(node))
        self.lines.setdefault(keys, node.start_mark.line + 1)
        if isinstance(node, yaml.ScalarNode):
            line, column = self._text[min(node.end_mark.line, len(self._text) - 1)], node.end_mark.column
            if keys and not node.style and re.match(r" #\w", line[column : column + 3]):
                self.cut[keys] = line[column + 1 :]
            return _scalar(node)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, (*keys, index), depth + 1) for index, item in enumerate(node.value)]
        return self._mapping(node, keys, depth + 1)

    def _mapping(self, node: yaml.Node, keys: Keys, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise InputError("A key must be plain text.", _SYNTAX_HINT, self._at(key))
            if key.value == "<<":
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(source, yaml.MappingNode):
                        raise InputError("'<<' merges mappings only.", "Point it at a mapping.", self._at(key))
                    merged = self.build(source, keys, depth) | merged
            elif key.value in own:
                message = f"The key '{key.value}' is already given on line {self.lines[*keys, key.value]}."
                raise InputError(message, "Remove or rename one of them.", self._at(key))
            else:
                self.lines[*keys, key.value] = key.start_mark.line + 1
                own[key.value] = self.build(value, (*keys, key.value), depth)
        return merged | own
