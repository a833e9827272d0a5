"""The assertions of a load test. Each function raises `ValueError` with the reason and the remedy."""

import json
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from probar_tui.core.text import nearest
from probar_tui.core.units import parse_ms
from probar_tui.load.jsonpath import PATH, JsonPath, read_path

_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "contains": operator.contains,
}
_NAMES = {
    **{name: name for name in ("status", "error_rate", "throughput", "apdex", "latency_mean")},
    "requests_per_s": "throughput",
    "rps": "throughput",
    "latency_avg": "latency_mean",
    "latency_min": "latency_p0",
    "latency_max": "latency_p100",
}
_COMPARISON = re.compile(r"([\w.]+)\s*:?\s*(<=|>=|==?|!=|<|>|)\s*(.+)")
_HEADER = re.compile(r"""header\s*:?\s*(["']?)([\w-]+)\1\s*(==|!=|contains)\s*(["']?)(.*)\4""", re.IGNORECASE)
_PERCENTILE = re.compile(r"(?:latency_)?p(100|\d\d?(?:\.\d+)?)")
_ON_A_BODY = re.compile(r"(body_contains|json)(?:\s*:\s*|\s+|$)(.*)", re.IGNORECASE | re.DOTALL)
_JSON = re.compile(rf"(?P<path>{PATH})\s*(?:(?P<sign><=|>=|==?|!=|<|>|contains\b)\s*(?P<value>.+)|exists)", re.DOTALL)


@dataclass(frozen=True)
class Assertion:
    name: str
    metric: str
    """One of `_NAMES`' values, `header`, `body_contains`, `json`, or `latency` with a percentile."""
    operator: str
    limit: Any
    percentile: float = 0
    header: str = ""
    path: JsonPath = ()
    request: int | None = None
    """Its place in the plan; None for all together."""

    @property
    def is_on_body(self) -> bool:
        return self.metric in ("body_contains", "json")

    @property
    def is_on_each_reply(self) -> bool:
        """One wrong reply fails it."""
        return self.is_on_body or self.metric in ("status", "header")

    def holds(self, value: object) -> bool:
        return _OPERATORS[self.operator](value, self.limit)

    def accepts(self, headers: dict[str, str]) -> bool:
        """A type is the same with or without its `; charset`."""
        value = headers.get(self.header, "")
        if self.header == "content-type" and self.operator != "contains" and ";" not in self.limit:
            value = value.partition(";")[0].strip()
        return self.holds(value)


def read_assertion(written: object) -> Assertion:
    """From `latency_p95 < 100ms`, or a mapping of one key such as `latency_p95: < 100ms`."""
    if isinstance(written, dict) and len(written) == 1:
        ((key, argument),) = written.items()
        if str(key).lower() in ("body_contains", "json"):
            return _on_a_body(str(key).lower(), argument)
        written = f"{key} {argument}"
    text = str(written).strip()
    if body := _ON_A_BODY.fullmatch(text):
        is_text = body[1].lower() == "body_contains"
        return _on_a_body(body[1].lower(), _unquoted(body[2]) if is_text else body[2])
    if header := _HEADER.fullmatch(text):
        _, name, sign, _, value = header.groups()
        return Assertion(f"{name} {sign} {value}", "header", sign.lower(), value, header=name.lower())
    found = _COMPARISON.fullmatch(text.lower()) if isinstance(written, str) else None
    if not found or found[1] == "header":
        examples = """'latency_p95 < 500ms', 'status == 200' or 'header "content-type" == "application/wasm"'"""
        raise ValueError(f"'{text}' is not an assertion; write one such as {examples}")
    name, sign, value = found.groups()
    metric, sign = _NAMES.get(name, name), "==" if sign == "=" or (name == "status" and not sign) else sign
    percentile = _PERCENTILE.fullmatch(metric)
    if not (percentile or name in _NAMES):
        known = [*_NAMES, "latency_p50", "latency_p95", "latency_p99", "body_contains", "json"]
        raise ValueError(f"there is no figure '{name}'; use {', '.join(nearest(name, known) or known)}")
    if not sign or (metric.startswith(("latency", "p")) and sign in ("==", "!=")):
        raise ValueError(f"'{text}' needs < or >, as in '{name} < {value}'")
    limit = parse_ms(value) if percentile or metric == "latency_mean" else _number(metric, value)
    shown = f"{name} {sign} {value}"
    return (
        Assertion(shown, "latency", sign, limit, float(percentile[1]))
        if percentile
        else Assertion(shown, metric, sign, limit)
    )


def _on_a_body(metric: str, argument: object) -> Assertion:
    if isinstance(argument, dict | list | None) or argument == "":
        example = """'"ok": true'""" if metric == "body_contains" else "user.name == Ada"
        raise ValueError(f"{metric} takes a text, in quotes if it has ': ' or brackets, as in {metric}: {example}")
    text = argument if isinstance(argument, str) else json.dumps(argument)
    if metric == "body_contains":
        return Assertion(f"body_contains {text}", metric, "contains", text)
    if not (found := _JSON.fullmatch(text := text.strip())):
        raise ValueError(
            f"'{text}' is not a check of JSON; write it as 'ok == true', 'items.length > 0' or 'id exists'"
        )
    sign, limit = "==" if found["sign"] == "=" else found["sign"] or "exists", found["value"] or ""
    try:
        limit = json.loads(limit)
    except (ValueError, RecursionError):
        limit = _unquoted(limit)
    if sign[0] in "<>" and type(limit) not in (int, float):
        raise ValueError(f"'{sign}' compares numbers, and {found['value']} is not one")
    return Assertion(f"json {text}", metric, sign, limit, path=read_path(found["path"]))


def _unquoted(text: str) -> str:
    return (
        text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" and text[0] not in text[1:-1] else text
    )


def _number(metric: str, text: str) -> float:
    found = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*(%|/s|rps|req/s|)", text)
    value = float(found[1]) / (100 if found[2] == "%" else 1) if found else -1
    lowest, highest, example = {
        "status": (200, 599, "200"),
        "error_rate": (0, 1, "1% or 0.01"),
        "apdex": (0, 1, "0.9"),
    }.get(metric, (0, 1e9, "100"))
    if not lowest <= value <= highest or (metric == "error_rate" and text == "1"):
        raise ValueError(f"'{text}' is not a valid value for {metric}; write it as {example}")
    return value
