"""Godot's web export. Checked against its `preloader.js` and its page's `displayFailureNotice`.

Its page catches a failed start, logs it as an error and shows it. The engine's module may well be instantiated.
"""

import re

from probar_tui.diagnosis.runtimes.base import Output, Runtime, brief
from probar_tui.wasm.checks import Diagnostic

_NO_FILE = re.compile(r"Failed loading file '[^'\n]+'|Couldn't load project data at path .*")
_NO_FEATURE = re.compile(r"The following features required to run Godot projects on the Web are missing:\s*.*")


def _crash(output: Output) -> Diagnostic | None:
    said = output.text("error", "shown")
    if found := _NO_FILE.search(said):
        remedy = "Export the project again, and serve its .pck file beside the page, under the same name."
        return Diagnostic("data-missing", f"The game did not start: {brief(found[0])}.", remedy)
    if found := _NO_FEATURE.search(said):
        remedy = "Open it at localhost or over HTTPS, with --isolation on, in a browser that has WebGL 2."
        return Diagnostic("feature-missing", f"{brief(found[0])}.", remedy)
    return None


RUNTIME = Runtime(sign=re.compile(f"{_NO_FILE.pattern}|{_NO_FEATURE.pattern}"), crash=_crash)
