"""The user's desktop: their own browser, and whether there is a user at all."""

import os
import subprocess
import sys


def open_in_browser(url: str) -> bool:
    """Opens the user's browser. Returns False if there is no desktop: a text browser would take over the terminal."""
    desktop = sys.platform != "linux" or any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER", "WSL_DISTRO_NAME"))
    )
    # In a child, because some browsers write to the terminal that started them.
    program = "import sys, webbrowser; sys.exit(not webbrowser.open(sys.argv[1]))"
    if not desktop:
        return False
    quiet = subprocess.DEVNULL
    opener = subprocess.Popen(
        [sys.executable, "-I", "-c", program, url], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    )
    try:
        return opener.wait(timeout=2) == 0
    except subprocess.TimeoutExpired:  # $BROWSER is the browser itself, which stays for as long as its window.
        return True


def is_ci() -> bool:
    """Whether this runs in CI, where nobody can look at a new baseline or commit it."""
    return os.environ.get("CI", "").lower() not in ("", "0", "false")
