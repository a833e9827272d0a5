"""A program that exits: WASI's `proc_exit`, and Emscripten's `exit` and `main`. `page/runtimes.js` reports the code.

Checked against Emscripten's `postamble.js`, which throws an `ExitStatus` to leave the module, also for the code 0.
"""

import re

from probar_tui.diagnosis.runtimes.base import Output, Runtime, brief
from probar_tui.wasm.checks import Diagnostic

_SHOWN_LINES = 3
_THROWN = re.compile(
    r"(?:Program terminated with exit\(|^exit\(|program exited \(with status: |with exit code )(-?\d+)"
)
_WITH_0 = re.compile(
    r"Program terminated with exit\(0\)|^exit\(0\)$|program exited \(with status: 0\)|with exit code 0$"
)


def exited_with(code: str, logged: str) -> Diagnostic:
    lines = [line.strip() for line in logged.splitlines() if line.strip() and not _THROWN.search(line)]
    last_words = f" Its last output: {brief(' | '.join(lines[-_SHOWN_LINES:]))}." if lines else ""
    remedy = f"If that is expected, add 'exited with code {code}' to allow_errors."
    return Diagnostic("exit-code", f"The program exited with code {code}.{last_words}", remedy)


def _crash(output: Output) -> Diagnostic | None:
    thrown = _THROWN.search(output.thrown)
    code = thrown[1] if thrown else output.text("exit").partition("\n")[0]
    return exited_with(code, output.logged) if code else None


RUNTIME = Runtime(sign=_THROWN, sign_kinds=("exit",), crash=_crash, on_purpose=_WITH_0)
