"""Finds a Chromium-based browser on this machine, and Playwright's Node.js."""

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from probar_tui.core.errors import MachineError

INSTALL_HINT = f"Install one, name it in PROBAR_CHROME, or run: {sys.executable} -m playwright install chromium"

_ON_PATH = ("google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "microsoft-edge", "msedge")
_MAC_APPS = ("Google Chrome", "Chromium", "Microsoft Edge")
_WINDOWS_APPS = ("Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe")


def bundled_node() -> str:
    """The Node.js that Playwright runs on. Finding it does not import Playwright, which is slow."""
    package = find_spec("playwright")
    assert package and package.origin
    own = Path(package.origin).with_name("driver") / ("node.exe" if sys.platform == "win32" else "node")
    return os.environ.get("PLAYWRIGHT_NODEJS_PATH") or str(own)


def installed_chrome() -> str | None:
    """`PROBAR_CHROME`, else an installed Chrome, Chromium or Edge. `None` leaves it to Playwright's own download."""
    if named := os.environ.get("PROBAR_CHROME"):
        if found := shutil.which(named):
            return found
        hint = "Set it to the browser's executable, or unset it."
        raise MachineError(f"PROBAR_CHROME names '{named}', which is not a program.", hint)
    mac = [f"{top}/Applications/{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS for top in ("", Path.home())]
    tops = filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")))
    windows = [str(Path(top, app)) for top in tops for app in _WINDOWS_APPS]
    return next(filter(None, map(shutil.which, (*_ON_PATH, *mac, *windows))), None)
