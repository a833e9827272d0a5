"""The job behind `probar doctor`: what this machine has that probar needs, and how to get what it lacks."""

import os
import platform
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from probar_tui import __version__
from probar_tui.browser import find
from probar_tui.browser.failure import PageFailure
from probar_tui.browser.launch import chromium
from probar_tui.config.browsers import Viewport
from probar_tui.config.project import CONFIG_NAME, Project, open_folder
from probar_tui.core.errors import InputError, ProbarError, short_path
from probar_tui.core.process import split_words
from probar_tui.server.listen import DEFAULT_PORT, listen

FEW_WATCHES = 16_384
_TOOLCHAINS = ("cargo", "wasm-pack", "trunk", "emcc", "clang", "zig", "tinygo", "dotnet", "asc", "wasm-opt")
_EMPTY_MODULE = "WebAssembly.validate(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0]))"


@dataclass(frozen=True)
class Finding:
    name: str
    status: Literal["ok", "info", "warning", "missing"]
    detail: str
    remedy: str = ""


async def run() -> list[Finding]:
    findings = [Finding("probar", "ok", f"{__version__}, on Python {platform.python_version()}, {platform.system()}")]
    try:
        project = open_folder(None)
        findings += _project(project)
    except InputError as error:
        project = Project(Path.cwd(), Path.cwd())
        findings.append(Finding("settings", "missing", str(error.problem), error.problem.hint))
    return [*findings, await _browser(project), *_engines(), _port(project), *_watches(), *_terminal(), _toolchains()]


def _project(project: Project) -> Iterator[Finding]:
    config = project.folder / CONFIG_NAME
    yield from (Finding("settings", "warning", str(warning), warning.hint) for warning in project.warnings)
    if not config.is_file():
        yield Finding("settings", "info", f"no {CONFIG_NAME} here; `probar init` writes one")
    elif not project.warnings:
        yield Finding("settings", "ok", short_path(config))
    if not (project.root.is_dir() or project.settings.build):
        yield Finding("root", "warning", f"{short_path(project.root)} does not exist", "Build the app.")
    with suppress(ValueError, StopIteration):
        program = next(word for word in split_words(project.settings.build) if "=" not in word)
        if not (
            program in ("cd", "set", "export", ".")
            or shutil.which(program)
            or (project.build_folder / program).exists()
        ):
            yield Finding("build", "warning", f"'{program}' is not installed", "Install it, or correct 'build'.")


async def _browser(project: Project) -> Finding:
    try:
        async with chromium(project.settings.chrome_args) as browser:
            if await (await browser.new_tab(Viewport())).evaluate(_EMPTY_MODULE):
                return Finding("browser", "ok", f"{browser.name} starts and runs WebAssembly")
            return Finding(
                "browser", "missing", f"{browser.name} refuses WebAssembly", "Check its policies and chrome_args."
            )
    except ProbarError as error:
        return Finding("browser", "missing", error.problem.message, error.problem.hint)
    except PageFailure as failure:
        return Finding("browser", "missing", failure.message, "Name another browser in PROBAR_CHROME.")


def _engines() -> Iterator[Finding]:
    """Playwright's own downloads are looked for only when a run asks for them."""
    for name in ("firefox", "safari"):
        found, lack = find.installed(name), find.missing(name).problem
        yield (
            Finding(name, "ok", found)
            if found
            else Finding(name, "info", f"none on the PATH, for --browsers {name}", lack.hint)
        )


def _port(project: Project) -> Finding:
    asked = project.settings.port
    port = DEFAULT_PORT if asked is None else asked
    try:
        for listener in listen(project.settings.host, port):
            listener.close()
    except ProbarError as error:
        if asked is None:
            return Finding("port", "info", f"{port} is taken; probar uses the next free one")
        return Finding("port", "warning", error.problem.message, error.problem.hint)
    return Finding("port", "ok", f"{port} is free" if port else "any free one")


def _watches() -> Iterator[Finding]:
    with suppress(OSError, ValueError):
        limit = int(Path("/proc/sys/fs/inotify/max_user_watches").read_text())
        remedy = "For a large project: sudo sysctl fs.inotify.max_user_watches=524288" if limit < FEW_WATCHES else ""
        yield Finding("watching", "warning" if remedy else "ok", f"up to {limit:,} folders", remedy)


def _terminal() -> Iterator[Finding]:
    if os.environ.get("COLORTERM") in ("truecolor", "24bit") or "WT_SESSION" in os.environ:
        yield Finding("terminal", "ok", "24-bit colour")
    else:
        remedy = "If it has 24-bit colour: export COLORTERM=truecolor"
        yield Finding("terminal", "info", "256 colours at most, so page previews are coarse", remedy)
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    yield (
        Finding("editor", "ok", editor)
        if editor
        else Finding("editor", "info", "EDITOR is not set, so the e key opens nano or vi")
    )


def _toolchains() -> Finding:
    found = [name for name in _TOOLCHAINS if shutil.which(name)]
    return Finding("toolchains", "info", ", ".join(found) or "none on the PATH; probar itself needs none")
