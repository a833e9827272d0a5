"""Reads a scenario's `data`: a CSV or JSON file with a row of variables for each user."""

import csv
import io
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from probar_tui.core.errors import InputError, Location
from probar_tui.core.text import count, decode
from probar_tui.load.flags import read_body

MAX_ROWS = 200_000
_DELIMITERS = ",;\t|"
_LINES_SEARCHED = 20
"""For the header, which a title or notes may stand above."""

Row = dict[str, Any]


def column_key(name: str) -> str:
    """What a column and a variable are matched by: `User Name` is `${user_name}`, and `${userName}` too."""
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", name).lower())


def read_rows(path: Path, names: Collection[str], where: Location) -> tuple[list[Row], list[str]]:
    """The rows, with those of `names` that the file has, and the names of all its columns."""
    content = read_body(path, where)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError("This is a spreadsheet's own format.", "Save it as CSV UTF-8.", Location(path))
    if "\ufffd" in (text := decode(content)):
        where = Location(path, text.count("\n", 0, text.index("\ufffd")) + 1)
        raise InputError("This is not UTF-8 text.", "Save the file as CSV UTF-8.", where)
    is_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson")
    records = _from_json(path, text) if is_json else _from_csv(path, text, set(map(column_key, names)))
    numbered = list(islice(records, MAX_ROWS + 1))
    if not 0 < len(numbered) <= MAX_ROWS:
        hint = "A CSV file has the columns' names in its first line, and then a line for each user."
        message = f"It has more than {MAX_ROWS:,} rows." if numbered else "It has no rows."
        raise InputError(message, hint, Location(path))
    columns = list({column: None for _, record in numbered for column in record})
    used = {name: column for name in names if (column := _column_for(name, columns, path)) is not None}
    rows = []
    for number, (line, record) in enumerate(numbered, 1):
        for column in used.values():
            if column not in record:
                raise InputError(
                    f"Row {number:,} has no '{column}'.", "Add it, or remove the row.", Location(path, line)
                )
        rows.append({name: record[column] for name, column in used.items()})
    return rows, columns


def _column_for(name: str, columns: list[str], path: Path) -> str | None:
    if name in columns:
        return name
    matching = [column for column in columns if column_key(column) == column_key(name)]
    if len(matching) > 1:
        raise InputError(f"${{{name}}} could be '{matching[0]}' or '{matching[1]}'.", "Rename one.", Location(path))
    return matching[0] if matching else None


def _from_json(path: Path, text: str) -> Iterator[tuple[int | None, Row]]:
    try:
        if path.suffix.lower() == ".json":
            data = json.loads(text)
        else:
            data = [_json_line(path, number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    except (ValueError, RecursionError) as error:
        where = Location(path, getattr(error, "lineno", None))
        raise InputError(f"This is not valid JSON: {getattr(error, 'msg', error)}.", "Correct it.", where) from error
    if isinstance(data, dict) and len(lists := [value for value in data.values() if isinstance(value, list)]) == 1:
        data = lists[0]
    if not (isinstance(data, list) and all(isinstance(record, dict) for record in data)):
        raise InputError("This is not a list of objects.", 'Write it as [{"user": "ada"}, ...].', Location(path))
    return ((None, record) for record in data)


def _json_line(path: Path, number: int, line: str) -> object:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise InputError(f"This is not valid JSON: {error.msg}.", "Correct it.", Location(path, number)) from error


def _from_csv(path: Path, text: str, keys: set[str]) -> Iterator[tuple[int | None, Row]]:
    lines = text.split("\n")
    start, delimiter = _header_in(lines, keys)
    reader = csv.reader(io.StringIO("\n".join(lines[start:])), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        header = [cell.strip() for cell in next(reader, [])]
        for column, times in Counter(filter(None, header)).items():
            if times > 1 and column_key(column) in keys:
                raise InputError(f"Two columns are named '{column}'.", "Rename one.", Location(path, start + 1))
        for row in reader:
            cells, where = [cell.strip() for cell in row], Location(path, start + reader.line_num)
            if any(cells[len(header) :]):
                message = f"This row has {count(len(cells), 'value')}, and there are {count(len(header), 'column')}."
                raise InputError(message, f"Put quotes around a value that holds {delimiter!r}.", where)
            if any(cells) and cells != header:
                yield where.line, {column: cell for column, cell in zip(header, cells, strict=False) if column}
    except csv.Error as error:
        where = Location(path, start + reader.line_num)
        raise InputError(f"This is not valid CSV: {error}.", "Check its quotes.", where) from error


def _header_in(lines: list[str], keys: set[str]) -> tuple[int, str]:
    """The first line, and the delimiter, that name the most of the scenario's variables."""

    def fit(candidate: tuple[int, str]) -> tuple[int, bool, int, int]:
        number, delimiter = candidate
        cells = [cell.strip() for cell in lines[number].split(delimiter)]
        return len(keys & set(map(column_key, cells))), any(cells), -number, len(cells)

    numbers = range(min(len(lines), _LINES_SEARCHED))
    return max(((number, delimiter) for number in numbers for delimiter in _DELIMITERS), key=fit)
