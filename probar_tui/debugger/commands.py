"""What the user can answer to a pause."""

from enum import StrEnum

from probar_tui.wasm.stepping import Move

STEPPING = "stepping"
"""The reason of a pause that comes only because the user goes step by step."""


class Command(StrEnum):
    STEP = "step"
    CONTINUE = "continue"
    RETRY = "retry"
    SKIP = "skip"
    STOP = "stop"
    FAIL_REQUEST = "fail"
    REPEAT = "repeat"
    NEXT_LINE = "next"
    INTO = "into"
    OUT = "out"


MOVES: dict[Command, Move] = {Command.NEXT_LINE: "over", Command.INTO: "into", Command.OUT: "out"}
"""The steps inside a module."""
