"""The job behind `probar symbolize`: a stack from anywhere, as the source lines of one module."""

import asyncio
import re
from dataclasses import dataclass, replace
from pathlib import Path

from probar_tui.config.project import open_project
from probar_tui.core.errors import InputError
from probar_tui.core.events import Bus
from probar_tui.core.frames import Stack
from probar_tui.diagnosis.stacks.app_files import READING
from probar_tui.diagnosis.stacks.parsing import RawFrame, parse_loosely
from probar_tui.diagnosis.stacks.resolver import Stacks, fits
from probar_tui.diagnosis.visit import path_of
from probar_tui.jobs.modules import open_module
from probar_tui.jobs.result import JobResult


@dataclass(frozen=True, kw_only=True)
class Options:
    module: Path
    trace: str


@dataclass(frozen=True, kw_only=True)
class Symbolized(JobResult):
    """It has passed if some frame has gained a source line."""

    stack: Stack


async def run(options: Options, _bus: Bus) -> Symbolized:
    return await asyncio.to_thread(_run, options)


def _run(options: Options) -> Symbolized:
    folder = options.module.resolve().parent
    stacks = Stacks(replace(open_project(folder), root=folder).having(base="/"))
    raw = [_beside(frame, stacks) for frame in parse_loosely(options.trace)]
    with READING:
        loaded = open_module(options.module, stacks)
        if not raw:
            hint = "Give lines such as 'at wasm-function[128]:0x3d7c', or an offset such as 0x3d7c on each line."
            raise InputError("There is no stack in this text.", hint)
        urls = {frame.url for frame in raw if frame.is_wasm}
        fitting = {
            url
            for url in urls
            if all(fits(frame, loaded.symbols) for frame in raw if frame.is_wasm and frame.url == url)
        }
        named = {url for url in urls if path_of(url).endswith(f"/{options.module.name}")}
        stack = stacks.resolve_in(raw, dict.fromkeys(fitting & (named or urls), loaded))
    if urls and not fitting & (named or urls):
        note = f"This stack does not fit {options.module.name}. Give the very build that ran, unstripped."
        return Symbolized(passed=False, stack=replace(stack, notes=(note,)))
    return Symbolized(passed=any(frame.file and (frame.module or not urls) for frame in stack.frames), stack=stack)


def _beside(frame: RawFrame, stacks: Stacks) -> RawFrame:
    """A script of the same name beside the module is taken to be the one that ran, if it has a source map."""
    if frame.is_wasm or not frame.url.startswith("http"):
        return frame
    local = re.sub(r"^(https?://[^/]*)/(?:[^?]*/)?", r"\1/", frame.url)
    return replace(frame, url=local) if stacks.files.script_map(local) else frame
