"""Builds our small counter app with each toolchain."""

import os
import shutil
import subprocess
from functools import partial
from pathlib import Path

from tests.real.install import CACHE, CONDA, NODE_MODULES

APPS = Path(__file__).with_name("apps")
NEW_GO, OLD_GO = CONDA / "bin/go", "go"


def run(folder, *command, **variables):
    done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def emcc(folder, *arguments):
    # Debian's optimiser looks for its JavaScript parser among Debian's Node.js packages.
    run(folder, "emcc", "-sENVIRONMENT=web,worker", *arguments, NODE_PATH="/usr/share/nodejs")


def go_build(folder, source, output, go=NEW_GO):
    """Also puts that Go's wasm_exec.js in the folder."""
    offline = {"GOTOOLCHAIN": "local", "GOFLAGS": "-trimpath", "XDG_CONFIG_HOME": str(CACHE / "go-config")}
    (mode := CACHE / "go-config/go/telemetry/mode").parent.mkdir(parents=True, exist_ok=True)
    mode.write_text("off")
    run(folder, go, "build", "-o", output, source, GOOS="js", GOARCH="wasm", **offline)
    shutil.copyfile(
        next(Path(run(folder, go, "env", "GOROOT", **offline)).glob("*/wasm/wasm_exec.js")), folder / "wasm_exec.js"
    )


def build_arcade(folder, *flags):
    emcc(folder, "arcade.c", "-o", "arcade.js", "-O1", "-lopenal", *flags)


def _copy_sources(folder, toolchain):
    for name in ("counter", toolchain):
        shutil.copytree(APPS / name, folder, dirs_exist_ok=True)


def _emscripten(folder, flags):
    _copy_sources(folder, "emscripten")
    emcc(folder, "counter.c", "-o", "counter.js", "-sMODULARIZE", "-sEXPORT_NAME=createCounter", *flags)


def _rust(folder):
    _copy_sources(folder, "rust")
    target = ("--target", "wasm32-unknown-unknown", "--crate-type", "cdylib")
    run(folder, CONDA / "bin/rustc", "-O", "--edition", "2021", *target, "counter.rs")


def _go(folder, go):
    _copy_sources(folder, "go")
    go_build(folder, "counter.go", "counter.wasm", go)


def _assemblyscript(folder):
    _copy_sources(folder, "assemblyscript")
    run(folder, NODE_MODULES / ".bin/asc", "counter.ts", "--outFile", "counter.wasm", "--bindings", "esm", "--optimize")


BUILT_HERE = {
    "emscripten": partial(_emscripten, flags=["-g"]),
    "emscripten-optimised": partial(_emscripten, flags=["-O2"]),
    "emscripten-threads": partial(_emscripten, flags=["-pthread", "-sPTHREAD_POOL_SIZE=1"]),
    "rust": _rust,
    "go": partial(_go, go=NEW_GO),
    "go-from-debian": partial(_go, go=OLD_GO),
    "assemblyscript": _assemblyscript,
}
"""Each fills a folder with the app and its playbook."""
