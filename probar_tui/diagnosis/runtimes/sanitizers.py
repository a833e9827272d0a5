"""Clang's sanitizers. Checked against builds by Emscripten. They print a report to standard error, line by line."""

import re

from probar_tui.diagnosis.runtimes.base import Output, Runtime, brief
from probar_tui.wasm.checks import Diagnostic

_REPORT = re.compile(r"^==\d+==ERROR: (\w+Sanitizer): (.*?)(?: on (?:unknown )?address .*| at pc .*)?$", re.MULTILINE)
_UNDEFINED = re.compile(r"^(\S+:\d+(?::\d+)?): runtime error: (.*)", re.MULTILINE)
_HISTORY = re.compile(r"^(?:previously )?(freed|allocated) by thread .*\n((?: +#\d+ .*\n)+)", re.MULTILINE)
_CALLER = re.compile(r"#\d+ 0x[0-9a-f]+ in (?!__|std::|operator |(?:m|c|re)alloc\b|free\b|<unknown)([^\s(+]+)")


def _history(report: str) -> str:
    """Which functions freed and allocated the memory, if the build has names."""
    callers = {verb: _CALLER.search(trace) for verb, trace in _HISTORY.findall(report)}
    parts = [f"{verb} in {brief(caller[1])}" for verb, caller in callers.items() if caller]
    return f"The memory was {', and '.join(parts)}. " if parts else ""


def _crash(output: Output) -> Diagnostic | None:
    if found := _REPORT.search(output.logged):
        remedy = f"{_history(output.logged[found.end() :])}The whole report is in the page's console."
        return Diagnostic("sanitizer", f"{found[1]}: {brief(found[2])}.", remedy)
    if found := _UNDEFINED.search(output.stderr):
        what = f"UndefinedBehaviorSanitizer: {brief(found[2])}, at {found[1]}."
        return Diagnostic("sanitizer", what, "Mend the code there.")
    return None


RUNTIME = Runtime(sign=re.compile(r"==ERROR: \w+Sanitizer|: runtime error: "), crash=_crash)
