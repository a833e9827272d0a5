"""Checks a JSON file against a schema. A reference to another machine is reported, and never fetched."""

import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from probar_tui.config.lint_codes import Code
from probar_tui.core.text import decode, shorten
from probar_tui.files.stamp import stamp_of
from probar_tui.lint.facts import Facts
from probar_tui.lint.source import Source

_GAP = re.compile(r"[\s,:]*")


def check_schema(source: Source, data: Any, schema: Path, facts: Facts) -> None:
    @cache
    def retrieve(uri: str) -> Resource[Any]:
        if not uri.startswith("file:///"):
            raise ValueError("lint does not use the network")
        location = url2pathname(urlsplit(uri).path)
        facts.also_read[location] = stamp_of(location)
        if not facts.also_read[location]:
            raise ValueError("there is no such file")
        contents = json.loads(decode(Path(location).read_bytes()))
        validator_for(contents if isinstance(contents, dict) else {}, Draft202012Validator).check_schema(contents)
        return Resource.from_contents(contents, DRAFT202012)

    uri, places = schema.resolve().as_uri(), _Places(source.text)
    try:
        contents = retrieve(uri).contents
        kind = validator_for(contents, Draft202012Validator)
        errors = list(kind({"$ref": uri}, registry=Registry(retrieve=retrieve)).iter_errors(data))  # type: ignore[call-arg]
    except (OSError, ValueError, SchemaError, Unresolvable, re.error) as error:
        why = f"its reference {error.ref} is not a schema on this machine" if isinstance(error, Unresolvable) else error
        message = f"Not checked against {schema.name}: {shorten(str(getattr(why, 'message', why)), 200)}"
        facts.add(source.at(0), "warning", Code.BAD_SCHEMA, message, "Mend the schema, or the path to it.")
        return
    for found in (best_match([error]) for error in errors):
        message = f"{found.json_path} does not fit {schema.name}: {shorten(found.message, 200)}"
        rule = f"The schema says {found.validator}: {shorten(json.dumps(found.validator_value), 100)}."
        facts.add(source.at(places.of(found.absolute_path)), "error", Code.AGAINST_SCHEMA, message, rule)


class _Places:
    """Where the values of a valid JSON text start."""

    def __init__(self, text: str) -> None:
        self._text, self._decoder = text, json.JSONDecoder(parse_int=str)
        self._members = cache(self._read_members)

    def of(self, keys: Iterable[str | int]) -> int:
        offset = self._skip(0)
        for key in keys:
            offset = self._members(offset)[key]
        return offset

    def _skip(self, offset: int) -> int:
        gap = _GAP.match(self._text, offset)
        return gap.end() if gap else offset

    def _read_members(self, start: int) -> dict[str | int, int]:
        members: dict[str | int, int] = {}
        offset = self._skip(start + 1)
        while self._text[offset] not in "]}":
            key, end = (
                self._decoder.raw_decode(self._text, offset) if self._text[start] == "{" else (len(members), offset)
            )
            members[key] = self._skip(end)
            offset = self._skip(self._decoder.raw_decode(self._text, members[key])[1])
        return members
