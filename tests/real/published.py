"""Lays out apps around builds that others have published on npm and PyPI."""

import hashlib
import json
import os
import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from tests.real.install import JUPYTER, NODE_MODULES, WHEELS
from tests.real.toolchains import APPS, run

PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json", "python_stdlib.zip")


def _copy(package, folder, *globs):
    """Copies files of an npm package, or of a folder in one, and keeps their paths."""
    for glob in globs:
        files = [path for path in (NODE_MODULES / package).glob(glob) if path.is_file()]
        assert files, f"{package} has no {glob}"
        for path in files:
            target = folder / path.relative_to(NODE_MODULES / package)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)


def _sqljs(folder):
    _copy("sql.js/dist", folder, "sql-wasm.js", "sql-wasm.wasm")


def _sqlite(folder):
    inside = next((NODE_MODULES / "@sqlite.org/sqlite-wasm").rglob("sqlite3.mjs")).parent
    _copy(inside, folder, "sqlite3.mjs", "sqlite3.wasm", "sqlite3-opfs-async-proxy.js")


def _pyodide(folder):
    _copy("pyodide", folder, *PYODIDE_FILES)


def _perspective(folder):
    parts = {
        "client": ["dist/cdn/*.js", "dist/wasm/*.wasm"],
        "server": ["dist/wasm/*.wasm"],
        "viewer": ["dist/cdn/*.js", "dist/wasm/*.wasm", "dist/css/pro.css"],
        "viewer-datagrid": ["dist/cdn/*.js"],
    }
    for name, globs in parts.items():
        _copy(f"@perspective-dev/{name}", folder / name, *globs)


def _pglite(folder):
    _copy("@electric-sql/pglite/dist", folder / "pglite", "*.js", "*.wasm", "pglite.data", "fs/*.js")
    _copy("@electric-sql/pglite-repl/dist-webcomponent", folder, "Repl.js")


def _vips(folder):
    _copy("wasm-vips/lib", folder, "vips-es6.js", "*.wasm")
    Image.radial_gradient("L").resize((800, 400)).save(folder / "picture.png")


def _jupyterlite(folder):
    kernel = {"pyodideUrl": "./pyodide/pyodide.mjs", "disablePyPIFallback": True}
    config = {"litePluginSettings": {"@jupyterlite/pyodide-kernel-extension:kernel": kernel}}
    with TemporaryDirectory() as scratch:
        Path(scratch, "jupyter-lite.json").write_text(json.dumps({"jupyter-config-data": config}))
        build = [JUPYTER / "bin/jupyter-lite", "build", "--no-sourcemaps", "--output-dir", folder]
        run(scratch, *build, PATH=f"{JUPYTER / 'bin'}{os.pathsep}{os.environ['PATH']}")
    _pyodide(folder / "pyodide")
    _offer_wheels(folder / "pyodide")


def _offer_wheels(folder):
    """Makes Pyodide's list of packages name the wheels that we have, and no others."""
    lock = json.loads((folder / "pyodide-lock.json").read_text())
    known, lock["packages"] = lock["packages"], {}
    for wheel in WHEELS.glob("*.whl"):
        module, version, *_ = wheel.name.split("-")
        name = module.replace("_", "-").lower()
        usual = {"name": name, "imports": [module], "depends": [], "install_dir": "site", "package_type": "package"}
        digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
        ours = {"version": version, "file_name": wheel.name, "sha256": digest, "unvendored_tests": False}
        lock["packages"][name] = known.get(name, usual) | ours
        shutil.copyfile(wheel, folder / wheel.name)
    (folder / "pyodide-lock.json").write_text(json.dumps(lock))


def _lay_out(name, add_build, folder):
    add_build(folder)
    shutil.copytree(APPS / name, folder, dirs_exist_ok=True)


_BUILDS = {
    "sqljs": _sqljs,
    "sqlite-wasm": _sqlite,
    "pyodide": _pyodide,
    "perspective": _perspective,
    "pglite": _pglite,
    "vips": _vips,
    "jupyterlite": _jupyterlite,
}
PUBLISHED = {name: partial(_lay_out, name, add_build) for name, add_build in _BUILDS.items()}
"""Each fills a folder with the app and its playbook."""
