"""The two house themes, and the choice that the user last made."""

from contextlib import suppress
from pathlib import Path

import platformdirs
from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.theme import Theme

from probar_tui.core.errors import SetupError
from probar_tui.core.storage import write_atomically

DARK = Theme(
    name="probar-dark",
    primary="#9d8cff",
    secondary="#5ccfe6",
    accent="#ff8fc0",
    warning="#ffcc66",
    error="#ff6b7a",
    success="#7ddc8f",
    foreground="#dcdcea",
    background="#14141f",
    surface="#1b1b2a",
    panel="#262638",
    variables={"footer-key-foreground": "#b4a8ff"},
)
LIGHT = Theme(
    name="probar-light",
    primary="#5b3fd6",
    secondary="#0b7285",
    accent="#c2256f",
    warning="#8f5c00",
    error="#c4243a",
    success="#1b7a38",
    foreground="#23233a",
    background="#fbfbfe",
    surface="#f1f1f8",
    panel="#e3e3f0",
    dark=False,
    variables={"footer-key-foreground": "#5b3fd6"},
)


def named_colours(theme: Theme) -> TerminalTheme:
    """What "red" and "green" mean, so that text worded for the plain output suits the dashboard too."""
    names = (theme.background, theme.error, theme.success, theme.warning, theme.primary, theme.accent, theme.secondary)
    colours = [Color.parse(name or "").rgb for name in (*names, theme.foreground)]
    return TerminalTheme(colours[0], colours[-1], colours)


def _stored() -> Path:
    return platformdirs.user_config_path("probar", appauthor=False) / "theme"


def remembered_theme() -> str:
    with suppress(OSError):
        return _stored().read_text(encoding="utf-8", errors="replace").strip()
    return DARK.name


def remember_theme(name: str) -> None:
    if name != remembered_theme():
        with suppress(SetupError):
            write_atomically(_stored(), name)
