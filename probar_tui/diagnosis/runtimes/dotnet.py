"""Blazor and .NET. Checked against ASP.NET Core's `BootErrors.ts` and the log messages of its renderers.

It throws nothing. It logs the exception as critical, and shows the element #blazor-error-ui. An exception that an
ErrorBoundary has caught is logged at a lower level, and is no crash.
"""

import re

from probar_tui.diagnosis.runtimes.base import Output, Runtime, brief
from probar_tui.wasm.checks import Diagnostic

_LOGGED = re.compile(
    r"^(?:crit: .*\n\s*)?Unhandled exception rendering component: (.*)|^Unhandled [Ee]xception[:.]\s+(System\..*)",
    re.MULTILINE,
)
_FRAME = re.compile(r"^\s+at (?!System\.|Microsoft\.)(.+)", re.MULTILINE)


def _crash(output: Output) -> Diagnostic | None:
    errors = output.text("error")
    if found := _LOGGED.search(errors):
        frame = _FRAME.search(errors, found.end())
        what = f"Unhandled .NET exception: {brief(found[1] or found[2])}{f', at {brief(frame[1])}' if frame else ''}."
        return Diagnostic("dotnet-exception", what, "Mend the code there." if frame else "Its trace is in the console.")
    if any(report.type == "blazor-error-ui" for report in output.reports):
        last = errors.splitlines()[-1:]
        what = f"Blazor shows its error bar{f': {brief(last[0])}' if last else ''}."
        return Diagnostic("dotnet-exception", what, "It does so for anything written to standard error.")
    return None


RUNTIME = Runtime(sign=re.compile(r"Unhandled [Ee]xception"), sign_kinds=("shown",), crash=_crash)
