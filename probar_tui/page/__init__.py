"""The JavaScript that runs inside the user's page."""

import json
from base64 import b64encode
from functools import cache
from pathlib import Path


@cache
def script(name: str) -> str:
    """The text of `name`.js in this folder."""
    return Path(__file__).with_name(f"{name}.js").read_text(encoding="utf-8")


@cache
def _on_one_line(name: str) -> str:
    """So that a script's line numbers stay as they are behind it."""
    lines = (line.strip() for line in script(name).splitlines())
    return " ".join(line for line in lines if not line.startswith("//"))


def telemetry() -> str:
    return _on_one_line("telemetry")


def profiler(counter: str) -> str:
    """The third argument of telemetry's `watch`."""
    return f"((report) => ({_on_one_line('memory')})(report, {json.dumps(counter)}))"


@cache
def client(profile: str = "") -> str:
    """Its source map asks browsers to leave it out of stack traces, so a log line still points at the app's code."""
    source = f"(\n{script('client')}\n)({telemetry()}, {profile});"
    mappings = ";".join(["AAAA"] * (source.count("\n") + 1))
    source_map = json.dumps({"version": 3, "sources": ["probar"], "names": [], "mappings": mappings, "ignoreList": [0]})
    return f"{source}\n//# sourceMappingURL=data:application/json;base64,{b64encode(source_map.encode()).decode()}\n"
