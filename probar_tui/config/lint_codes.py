"""Every code that lint gives, and the settings that regrade one. A code never changes its meaning."""

from dataclasses import dataclass
from enum import StrEnum
from fnmatch import filter as matching
from typing import Annotated, Literal

from probar_tui.config.fields import Read, Shape, Texts
from probar_tui.core.text import nearest

Severity = Literal["error", "warning", "info"]


class Code(StrEnum):
    """The name of a kind of finding."""

    UNREADABLE = "FILE001"
    PAST_LIMIT = "FILE002"
    NOT_UTF8 = "FILE003"

    BROKEN_LINK = "LINK001"
    WRONG_CASE = "LINK002"
    NOT_SERVED = "LINK003"
    STALE_HASH = "LINK004"

    NO_DOCTYPE = "HTML001"
    UNCLOSED_TAG = "HTML002"
    MISMATCHED_TAG = "HTML003"
    DUPLICATE_ID = "HTML004"
    MISSING_ATTRIBUTE = "HTML005"
    BAD_IMPORT_MAP = "HTML006"

    CSS_SYNTAX = "CSS001"
    UNKNOWN_PROPERTY = "CSS002"
    VENDOR_PREFIX = "CSS003"
    SPECIFICITY = "CSS004"
    LATE_IMPORT = "CSS005"

    JS_SYNTAX = "JS001"
    UNDEFINED = "JS002"
    UNRESOLVED_IMPORT = "JS003"
    MISSING_EXPORT = "JS004"
    BARE_IMPORT = "JS005"
    MISSING_WORKER = "JS006"
    MISSING_MODULE = "JS007"
    REDECLARED = "JS008"

    NOT_WASM = "WASM001"
    INVALID_WASM = "WASM002"
    IMPORT_NOT_PROVIDED = "WASM003"
    STALE_GLUE = "WASM004"
    NOT_ISOLATED = "WASM005"
    FEATURES = "WASM006"
    SIZE = "WASM007"
    DEBUG_SECTIONS = "WASM008"

    JSON_SYNTAX = "JSON001"
    AGAINST_SCHEMA = "JSON002"
    BAD_SCHEMA = "JSON003"


def _code(value: object) -> str:
    code = str(value).strip().upper()
    if not matching(Code, code):
        meant = "".join(f"; did you mean {name}" for name in nearest(code, Code))
        raise ValueError(f"there is no code '{value}'{meant}")
    return code


def _grade(value: object) -> str:
    word = str(value).strip().lower()
    return {"false": "off", "warn": "warning"}.get(word, word)


@dataclass(frozen=True, kw_only=True)
class LintRule(Shape):
    severity: Annotated[Literal["error", "warning", "info", "off"], Read(_grade, also=bool)]
    code: Annotated[str, Read(_code)] = "*"
    """A code, or a glob of codes such as CSS*. Without it, all."""
    files: Texts = ()
    """Globs in the served folder, as in .gitignore. Without them, all."""


def listed_rules(value: object) -> object:
    """`CSS003: off` is short for a rule with a code and a severity."""
    if isinstance(value, dict):
        return [value] if "severity" in value else [{"code": code, "severity": grade} for code, grade in value.items()]
    return value
