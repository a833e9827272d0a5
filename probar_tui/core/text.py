"""Wording helpers, and making text from outside safe to show."""

import json
import re
from collections.abc import Iterable
from difflib import get_close_matches

# Control codes, the marks that reorder a line, and the surrogates that stand for a file name's undecodable bytes.
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def decode(content: bytes) -> str:
    """A file's text, whatever its byte order mark and line endings."""
    return re.sub(r"\r\n?", "\n", content.decode(json.detect_encoding(content), "replace"))


def printable(text: str) -> str:
    """`text` with nothing in it that a terminal would act on. Line breaks stay."""
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n").replace("\t", "    "))


def one_line(text: str) -> str:
    return printable(text).replace("\n", "↵")


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def ending(exit_code: int) -> str:
    """How a process ended, to follow its name."""
    return f"was killed by signal {-exit_code}" if exit_code < 0 else f"exited with {exit_code}"


def nearest(word: str, known: Iterable[str], most: int = 1) -> list[str]:
    """The known words that `word` could be a typo of, best first."""
    by_folded = {name.casefold(): name for name in known}
    close = get_close_matches(word.casefold(), by_folded, most + 2)
    close.sort(key=lambda name: sorted(name) != sorted(word.casefold()))  # Swapped letters are the likeliest typo.
    return [by_folded[name] for name in close[:most]]


def did_you_mean(word: str, known: Iterable[str], otherwise: str = "") -> str:
    return next((f"Did you mean '{name}'?" for name in nearest(word, known)), otherwise)
