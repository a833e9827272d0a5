"""Rust. Checked against real panics of Rust 1.96, and the message that winit throws to enter its event loop.

A panic ends in an `unreachable` trap. Before it, a panic hook logs the message as an error, or WASI prints it.
"""

import re

from probar_tui.diagnosis.runtimes.base import TRAP, Output, Runtime, brief
from probar_tui.wasm.checks import Diagnostic

_PANIC = re.compile(r"panicked at (\S+:\d+:\d+):\s+(.+?)(?=\n\nStack:|\nnote: |\nstack backtrace:|\n\n|\Z)", re.DOTALL)
_OLD_PANIC = re.compile(r"panicked at '(.*?)', (\S+:\d+:\d+)", re.DOTALL)
_TINYGO_PANIC = re.compile(r"^panic: (.+)", re.MULTILINE)
_REMEDIES = {
    "time not implemented on this platform": "std::time has no clock in a browser: use the web-time crate instead.",
    "condvar wait not supported|can't sleep|failed to spawn thread": (
        "std::thread does not work in a browser: use a future or a timer, or run it in a worker."
    ),
    "not supported on this platform": "That part of std does not work in a browser: use web-sys for it.",
    "getrandom|this target is not supported": "Turn on the getrandom crate's feature for JavaScript (wasm_js, or js).",
}


def _crash(output: Output) -> Diagnostic | None:
    # A program may print these words in its ordinary output, so there they count only before a trap.
    text = output.logged if TRAP.search(output.thrown) else output.stderr
    if found := _PANIC.search(text):
        place, message = found[1], found[2].partition("\nRuntimeError")[0]
    elif found := _OLD_PANIC.search(text):
        message, place = found.groups()
    elif TRAP.search(output.thrown) and (found := _TINYGO_PANIC.search(text)):
        return Diagnostic("panic", f"The module panicked: {brief(found[1])}.", "Mend the code there.")
    else:
        return None
    remedy = next((remedy for pattern, remedy in _REMEDIES.items() if re.search(pattern, message)), None)
    is_in_library = re.search(r"^(/rustc/|library/)|\.cargo/", place)
    usual = (
        "That line is in a library: the stack shows which call led to it." if is_in_library else "Mend the code there."
    )
    return Diagnostic("panic", f"The module panicked at {place}: {brief(message)}.", remedy or usual)


RUNTIME = Runtime(
    sign=re.compile(r"panicked at |^panic: ", re.MULTILINE),
    crash=_crash,
    on_purpose=re.compile(r"Using exceptions for control flow, don't mind me"),
)
