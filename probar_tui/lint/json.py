"""JSON: strict syntax, and a schema that is on this machine."""

import json
import re
from fnmatch import fnmatch
from pathlib import Path

from probar_tui.config.lint_codes import Code
from probar_tui.core.text import decode
from probar_tui.files.access import matcher
from probar_tui.lint.facts import Facts
from probar_tui.lint.site import Site
from probar_tui.lint.source import PastLimit, Source
from probar_tui.lint.v8 import V8

WITH_COMMENTS = ("*.jsonc", "[tj]sconfig*.json", "deno.json", "devcontainer.json", "*settings*.json")
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*+|/\*(?s:.*?)(?:\*/|(\Z))")
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")
_CONSTANT = re.compile(rf"{_STRING}|(NaN|-?Infinity)")


def lint(file: str, content: bytes, site: Site, v8: V8) -> Facts:
    facts, name = Facts(), file.rpartition("/")[2].lower()
    source = Source(file, decode(content))
    if any(fnmatch(name, glob) for glob in WITH_COMMENTS):
        source = Source(file, _LAST_COMMA.sub(_blank, _COMMENT.sub(_blank, source.text)))
    if not json.detect_encoding(content).startswith("utf-8"):
        message = "It is saved as UTF-16 or UTF-32, and a browser reads JSON as UTF-8"
        facts.add(source.at(0), "warning", Code.NOT_UTF8, message, "Save it as UTF-8.")
    try:
        data = parse(source.text)
        if schema := _schema_for(file, data, site):
            from probar_tui.lint.schemas import check_schema  # jsonschema is slow to import.

            check_schema(source, data, schema, facts)
    except RecursionError:
        raise PastLimit("its values, or its schema's, are nested too deeply", source.at(0)) from None
    except json.JSONDecodeError as error:
        offset, what, suggestion = _explain(error)
        spot = source.at(offset)
        facts.add(spot, "error", Code.JSON_SYNTAX, f"Invalid JSON at column {spot.column}: {what}", suggestion)
    return facts


def parse(text: str) -> object:
    def refuse(word: str) -> None:
        offset = next(found.start() for found in _CONSTANT.finditer(text) if found[1])
        raise json.JSONDecodeError(f"{word} is not a JSON number", text, offset)

    return json.loads(text, parse_constant=refuse, parse_int=lambda word: int(word) if len(word) < 99 else float(word))


def _blank(found: re.Match[str]) -> str:
    """Strings stay, and so does a comment that never ends, for the parser to refuse."""
    return found[0] if found.lastindex else re.sub(r"[^\n]", " ", found[0])


def _explain(error: json.JSONDecodeError) -> tuple[int, str, str]:
    before, here = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 2]
    if not error.doc.strip():
        return 0, "the file is empty", "Write a value, such as {}."
    if "trailing comma" in error.msg or (before.endswith(",") and here[:1] in ("]", "}")):
        return error.pos if here[:1] == "," else len(before) - 1, "a comma after the last item", "Remove the comma."
    if here in ("//", "/*"):
        return error.pos, "JSON has no comments", "Remove it, or name the file .jsonc."
    suggestion = "Use double quotes." if here[:1] == "'" else "Check the quotes, commas and brackets just before it."
    return error.pos, error.msg.removesuffix(" at").removesuffix(" starting"), suggestion


def _schema_for(file: str, data: object, site: Site) -> Path | None:
    for glob, schema in reversed(site.settings.lint_schemas.items()):
        if matcher([glob], "lint_schemas")(file):
            return site.project.folder / schema
    named = data.get("$schema") if isinstance(data, dict) else None
    if isinstance(named, str) and named and not re.search(r"[:\0]|^[/\\]{2}", named):
        return Path(site.access.locate(file)).parent / named
    return None
