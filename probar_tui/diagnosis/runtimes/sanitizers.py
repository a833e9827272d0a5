"""Clang's sanitizers. Checked against builds by Emscripten. They print a report to standard error, line by line."""

import re

from probar_tui.diagnosis.runtimes.base import Output, Runtime, brief
from probar_tui.wasm.checks import Diagnostic

_REPORT = re.compile(r"^==\d+==ERROR: (\w+Sanitizer): (.*?)(?: on (?:unknown )?address .*| at pc .*)?$", re.MULTILINE)
_UNDEFINED = re.compile(r"^(\S+:\d+(?::\d+)?): runtime error: (.*)", re.MULTILINE)
_FRAME = re.compile(r"^\s*#\d+ 0x[0-9a-f]+ in (?!__|malloc|calloc|free\b|mem(?:cpy|set|move))(.+)", re.MULTILINE)


def _crash(output: Output) -> Diagnostic | None:
    logged = output.logged
    if found := _REPORT.search(logged):
        frame = _FRAME.search(logged, found.end())
        place = f", in {brief(frame[1])}" if frame else ""
        return Diagnostic("sanitizer", f"{found[1]}: {brief(found[2])}{place}.", "Its whole report is in the console.")
    if found := _UNDEFINED.search(output.stderr):
        what = f"UndefinedBehaviorSanitizer: {brief(found[2])}, at {found[1]}."
        return Diagnostic("sanitizer", what, "Mend the code there.")
    return None


RUNTIME = Runtime(sign=re.compile(r"==ERROR: \w+Sanitizer|: runtime error: "), crash=_crash)
