"""Browsers, viewports and themes by name. Each reader raises `ValueError` with the reason and the remedy."""

import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from probar_tui.config.fields import words_in

ENGINES = {"chrome": "chromium", "edge": "chromium", "android": "chromium", "firefox": "firefox"}
ENGINES |= {"safari": "webkit", "ios": "webkit"}
_ALIASES = {
    "chromium": "chrome",
    "msedge": "edge",
    "webkit": "safari",
    "chrome_android": "android",
    "safari_ios": "ios",
}
_PHONES = {"android": (393, 851), "ios": (390, 844)}
SIZES = {"mobile": (390, 844), "tablet": (820, 1180), "desktop": (1280, 720), "wide": (1920, 1080)}
MAX_PIXELS = 8000


class Viewport(NamedTuple):
    width: int = 1280
    height: int = 720
    touch: bool = False
    mobile: bool = False
    """As a phone lays a page out, with a phone's user agent."""
    dark: bool = False
    locale: str = ""
    timezone: str = ""

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"

    @property
    def theme(self) -> str:
        return "dark" if self.dark else "light"


class BrowserConfig(NamedTuple):
    browser: str = "chrome"
    viewport: Viewport = Viewport()

    @property
    def label(self) -> str:
        return f"{self.browser} {self.viewport}" + (" dark" if self.viewport.dark else "")


def read_browsers(value: object) -> tuple[str, ...]:
    names = [_ALIASES.get(word.replace("-", "_"), word) for word in words_in(value)]
    for name in names:
        if name not in ENGINES:
            raise ValueError(f"there is no browser '{name}'; use {', '.join(ENGINES)}")
    return tuple(dict.fromkeys(names))


def read_viewports(value: object) -> tuple[str, ...]:
    words = tuple(dict.fromkeys(words_in(value)))
    for word in words:
        _viewport(word)  # Raises if it is not one.
    return words


def read_themes(value: object) -> tuple[str, ...]:
    words = tuple(dict.fromkeys(words_in(value)))
    for word in words:
        if word not in ("light", "dark"):
            raise ValueError(f"there is no theme '{word}'; use light or dark")
    return words


def _viewport(word: str) -> Viewport:
    if word in SIZES:
        return Viewport(*SIZES[word])
    found = re.fullmatch(r"(\d{1,5})\s*[x×]\s*(\d{1,5})", word)
    if not found or not all(100 <= int(side) <= MAX_PIXELS for side in found.groups()):
        raise ValueError(
            f"'{word}' is not a viewport; use {', '.join(SIZES)}, or 1280x720 with sides from 100 to {MAX_PIXELS}"
        )
    return Viewport(int(found[1]), int(found[2]))


def browser_configs(browsers: Sequence[str], viewports: Sequence[str], themes: Sequence[str]) -> list[BrowserConfig]:
    """Every combination. A phone has its own size, unless sizes are given."""
    found = []
    for browser, word, theme in product(browsers or ["chrome"], viewports or [""], themes or ["light"]):
        size = _viewport(word) if word else Viewport(*_PHONES.get(browser, SIZES["desktop"]))
        found.append(
            BrowserConfig(
                browser, size._replace(touch=browser in _PHONES, mobile=browser in _PHONES, dark=theme == "dark")
            )
        )
    return list(dict.fromkeys(found))
