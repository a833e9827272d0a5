"""Installs the toolchains and the Python packages that these tests need. What is there already is left alone."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
CACHE = ROOT / ".cache" / "real"
CONDA, JUPYTER, WHEELS = CACHE / "conda", CACHE / "jupyter", CACHE / "wheels"
NODE_MODULES = Path(__file__).with_name("node_modules")

# By a file that each has. The last is clang's runtime for its own coverage.
DEBIAN_PACKAGES = {"bin/emcc": "emscripten", "bin/go": "golang-go", "bin/llvm-symbolizer": "llvm"}
DEBIAN_PACKAGES |= {"share/doc/libclang-rt-14-dev": "libclang-rt-14-dev"}
CONDA_PACKAGES = ["rust=1.96", "rust-std-wasm32-unknown-unknown=1.96", "go-nocgo=1.26"]
JUPYTER_PACKAGES = ["jupyterlite-core", "jupyterlite-pyodide-kernel"]
# What JupyterLite's kernel imports as it starts. It would fetch them from the internet.
KERNEL_PACKAGES = (
    "asttokens comm decorator executing ipython jedi matplotlib-inline micropip packaging parso prompt-toolkit"
    " pure-eval pygments six stack-data traitlets wcwidth"
)
PINNED = ["--quiet", "--constraint", str(ROOT / "constraints.txt")]


def install_debian_packages():
    missing = [package for file, package in DEBIAN_PACKAGES.items() if not Path("/usr", file).exists()]
    if not missing:
        return
    if not (shutil.which("apt-get") and os.geteuid() == 0):
        sys.exit(f"Install these first: sudo apt-get install {' '.join(missing)}")
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    for arguments in (["update"], ["install", "--yes", "--no-install-recommends", *missing]):
        subprocess.run(["apt-get", "-qq", *arguments], env=environment, check=True)


def install_once(folder, packages, *commands):
    """Runs the commands unless `folder` was made from the same packages and pins."""
    stamp, wanted = folder / "installed.txt", " ".join(packages) + (ROOT / "constraints.txt").read_text()
    if stamp.is_file() and stamp.read_text() == wanted:
        return
    shutil.rmtree(folder, ignore_errors=True)
    for command in commands:
        if not shutil.which(command[0]):
            sys.exit(f"Install {command[0]} first.")
        subprocess.run(command, check=True)
    stamp.write_text(wanted)


def main():
    install_debian_packages()
    micromamba = ["micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge", "--prefix", CONDA]
    install_once(CONDA, CONDA_PACKAGES, [*micromamba, *CONDA_PACKAGES])
    install_once(
        JUPYTER,
        JUPYTER_PACKAGES,
        [sys.executable, "-m", "venv", JUPYTER],
        [JUPYTER / "bin/python", "-m", "pip", "install", *PINNED, *JUPYTER_PACKAGES],
    )
    for_pyodide = ["--no-deps", "--only-binary", ":all:", "--python-version", "3.14", "--dest", WHEELS]
    kernel = KERNEL_PACKAGES.split()
    install_once(WHEELS, kernel, [sys.executable, "-m", "pip", "download", *PINNED, *for_pyodide, *kernel])


if __name__ == "__main__":
    main()
