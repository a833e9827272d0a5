"""Go. Checked against `wasm_exec.js` and real panics of Go 1.19 and 1.26.

It throws nothing. Standard error goes to console.log, and then a code other than 0 to console.warn. A program may print
"panic:" itself after a recover(), so that line alone is no crash.
"""

import re

from probar_tui.diagnosis.runtimes.base import Output, Runtime, brief
from probar_tui.diagnosis.runtimes.exit_code import exited_with
from probar_tui.wasm.checks import Diagnostic

_PANIC = re.compile(r"^(panic|fatal error): (.*)", re.MULTILINE)
_TRACE = re.compile(r"^goroutine \d+ .*\]:$", re.MULTILINE)
_EXIT = re.compile(r"^exit code: (-?\d+)$", re.MULTILINE)
_FRAME = re.compile(r"^(?!runtime[./]|syscall/js\.|panic\(|internal/)(\S+)\(.*\)\n\s+(\S+\.go:\d+)", re.MULTILINE)


def _crash(output: Output) -> Diagnostic | None:
    logged, exited = output.logged, _EXIT.search(output.stderr)
    panics = list(_PANIC.finditer(logged))
    after = logged[panics[-1].end() :] if panics else ""
    # Go 1.19 cannot exit from inside a callback, and throws after its trace.
    if panics and _TRACE.search(after) and (exited or output.thrown):
        kind, message = panics[-1].groups()
        frame = _FRAME.search(after)
        place = f", in {frame[1]} ({frame[2]})" if frame else ""
        remedy = "Mend the code there." if frame else "Its trace is in the console."
        if "all goroutines are asleep" in message:
            remedy = "To keep the program alive, register a js.FuncOf before main blocks."
        what = "panicked" if kind == "panic" else "stopped"
        return Diagnostic("panic", f"The Go program {what}: {brief(message)}{place}.", remedy)
    if exited:
        return exited_with(exited[1], logged[: logged.rfind(exited[0])])
    return None


RUNTIME = Runtime(sign=re.compile(r"^(panic|fatal error|exit code): ", re.MULTILINE), crash=_crash)
