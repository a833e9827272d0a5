"""Unity's web player. Its loader is not open source; these are the messages that its builds give.

The loader catches every failure. It logs it as an error, or shows it in an alert or in the banner #unity-warning.
"""

import re

from probar_tui.diagnosis.runtimes.base import Output, Runtime, brief
from probar_tui.wasm.checks import Diagnostic

_NO_FILE = re.compile(
    r"(?:Failed to download file|Unable to load file|Unable to parse) \S+\.(?:data|wasm|js|json|unityweb|br|gz)\b.*"
    r"|^(?:Error: )?[Uu]nknown data format.*",
    re.MULTILINE,
)
_STOPPED = re.compile(r"An error occurred running the Unity content on this page\.(?:.*?The error was:)?(.*)")


def _crash(output: Output) -> Diagnostic | None:
    said = output.text("error", "shown")
    if found := _NO_FILE.search(said):
        remedy = "Serve the whole Build folder. If its files are compressed, see 'encodings' in probar.yaml."
        return Diagnostic("data-missing", f"The game did not start: {brief(found[0])}.", remedy)
    banners = [report.text for report in output.reports if report.type == "unity-warning"]
    if (found := _STOPPED.search(said)) or banners:
        what = f"Unity shows an error: {brief(found[1] if found else banners[0])}."
        return Diagnostic("unity-error", what, "A development build says more.")
    return None


RUNTIME = Runtime(sign=_NO_FILE, sign_kinds=("shown",), crash=_crash)
