"""Sees to it that there are these browsers: installed ones, else Debian's when root, else Playwright's downloads."""

import os
import shutil
import subprocess
import sys

from probar_tui.browser.find import VARIABLES
from probar_tui.browser.launch import provided
from probar_tui.config.browsers import ENGINES
from probar_tui.core.errors import SetupError

PACKAGES = {"chrome": ["chromium"], "firefox": ["firefox-esr"], "safari": ["webkit2gtk-driver", "xvfb"]}


def lacks(name: str) -> bool:
    try:
        provided(name)
    except SetupError as error:
        if os.environ.get(VARIABLES[ENGINES[name]]):
            sys.exit(f"{error} {error.problem.hint}")
        return True
    return False


def main(names: list[str]) -> None:
    names = list(filter(lacks, names))
    if names and shutil.which("apt-get") and os.geteuid() == 0:
        environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        packages = [package for name in names for package in PACKAGES[name]]
        for arguments in (["update"], ["install", "--yes", "--no-install-recommends", "fonts-dejavu-core", *packages]):
            subprocess.run(["apt-get", "-qq", *arguments], env=environment, check=False)
    for name in filter(lacks, names):
        subprocess.run([sys.executable, "-m", "playwright", "install", ENGINES[name], "--no-shell"], check=False)
    for name in filter(lacks, names):
        lack = f"No {name} could be installed. Install it, or name it in {VARIABLES[ENGINES[name]]}."
        if name == "chrome":
            sys.exit(lack)
        sys.stderr.write(f"{lack} Its tests are skipped.\n")


if __name__ == "__main__":
    main(sys.argv[1:] or ["chrome"])
