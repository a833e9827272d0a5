"""Pyodide. Checked against `fatal_error` in its build on npm. After this error, no more Python can run."""

import re

from probar_tui.diagnosis.runtimes.base import Output, Runtime, brief
from probar_tui.wasm.checks import Diagnostic

_FATAL = re.compile(
    r"^Pyodide has suffered a fatal error\..*(?:\nThe cause of the fatal error was:\n(.*))?", re.MULTILINE
)


def _crash(output: Output) -> Diagnostic | None:
    if found := _FATAL.search(output.stderr):
        what = f"Pyodide has suffered a fatal error{f': {brief(found[1])}' if found[1] else ''}."
        return Diagnostic("abort", what, "The Python traceback is in the console.")
    return None


RUNTIME = Runtime(sign=_FATAL, crash=_crash)
