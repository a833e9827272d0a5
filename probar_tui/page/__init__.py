"""The JavaScript that runs inside the user's page."""

from functools import cache
from pathlib import Path


@cache
def script(name: str) -> str:
    """The text of `name`.js in this folder."""
    return Path(__file__).with_name(f"{name}.js").read_text(encoding="utf-8")
