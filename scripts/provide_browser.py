"""Sees to it that there is a browser: one that is installed, else Debian's when root, else Playwright's download."""

import os
import shutil
import subprocess
import sys

from probar_tui.browser.engines import provided
from probar_tui.core.errors import MachineError


def has_browser() -> bool:
    try:
        provided("chrome")
    except MachineError as error:
        if os.environ.get("PROBAR_CHROME"):
            sys.exit(f"{error} {error.problem.hint}")
        return False
    return True


def main() -> None:
    if has_browser():
        return
    if shutil.which("apt-get") and os.geteuid() == 0:
        environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        for arguments in (["update"], ["install", "--yes", "--no-install-recommends", "chromium", "fonts-dejavu-core"]):
            subprocess.run(["apt-get", "-qq", *arguments], env=environment, check=False)
    if not has_browser():
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium", "--no-shell"], check=False)
    if not has_browser():
        sys.exit("No browser could be installed. Install Chrome, Chromium or Edge, or name one in PROBAR_CHROME.")


if __name__ == "__main__":
    main()
