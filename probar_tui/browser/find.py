"""Finds the browsers on this machine, and Playwright's Node.js."""

import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from probar_tui.config.browsers import ENGINES
from probar_tui.core.errors import SetupError
from probar_tui.core.storage import package_folder

VARIABLES = {"chromium": "PROBAR_CHROME", "firefox": "PROBAR_FIREFOX", "webkit": "PROBAR_WEBKIT"}


class _Places(NamedTuple):
    title: str
    on_path: tuple[str, ...]
    mac: tuple[str, ...] = ()
    windows: tuple[str, ...] = ()
    debian: str = ""


_EDGE = _Places("Edge", ("microsoft-edge", "msedge"), ("Microsoft Edge",), ("Microsoft/Edge/Application/msedge.exe",))
_PLACES = {
    "edge": _EDGE,
    "chromium": _Places(
        "Chrome, Chromium or Edge",
        ("google-chrome", "google-chrome-stable", "chromium", "chromium-browser", *_EDGE.on_path),
        ("Google Chrome", "Chromium", *_EDGE.mac),
        ("Google/Chrome/Application/chrome.exe", *_EDGE.windows),
        "chromium",
    ),
    "firefox": _Places(
        "Firefox", ("firefox-esr", "firefox"), ("Firefox",), ("Mozilla Firefox/firefox.exe",), "firefox-esr"
    ),
    "webkit": _Places("WebKit", ("WebKitWebDriver",), debian="webkit2gtk-driver xvfb"),
}


def bundled_node() -> str:
    """The Node.js that Playwright runs on."""
    own = package_folder("playwright") / "driver" / ("node.exe" if sys.platform == "win32" else "node")
    return os.environ.get("PLAYWRIGHT_NODEJS_PATH") or str(own)


def named(name: str) -> str | None:
    variable = VARIABLES[ENGINES[name]]
    if name == "edge" or not (program := os.environ.get(variable)):
        return None
    if found := shutil.which(program):
        return found
    raise SetupError(
        f"{variable} names '{program}', which is not a program.",
        f"Correct it, or unset it. {missing(name).problem.hint}",
    )


def installed(name: str) -> str | None:
    places = _PLACES.get(name) or _PLACES[ENGINES[name]]
    mac = [f"{top}/Applications/{app}.app/Contents/MacOS/{app}" for app in places.mac for top in ("", Path.home())]
    tops = filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")))
    windows = [str(Path(top, app)) for top in tops for app in places.windows]
    return next(filter(None, map(shutil.which, (*places.on_path, *mac, *windows))), None)


def is_webdriver(executable: str) -> bool:
    return "webdriver" in Path(executable).name.lower()


def missing(name: str) -> SetupError:
    places = _PLACES.get(name) or _PLACES[ENGINES[name]]
    download = f"{sys.executable} -m playwright install {'msedge' if name == 'edge' else ENGINES[name]}"
    package = f"sudo apt-get install {places.debian}, or " if places.debian and shutil.which("apt-get") else ""
    return SetupError(f"No {places.title} was found.", f"To install it, run: {package}{download}")
