"""The stack of a thread that never yields, from the samples of Chromium's profiler."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from probar_tui.browser.failure import PageFailure
from probar_tui.browser.tab import PATIENCE_S, Tab
from probar_tui.core.frames import Stack
from probar_tui.core.waiting import within
from probar_tui.diagnosis.stacks.parsing import RawFrame
from probar_tui.diagnosis.stacks.resolver import Stacks
from probar_tui.diagnosis.visit import Fetched

_BUSY_S = 0.3
_WAITING = re.compile(r"futex|_wait$|sleep|park")
LAST_US = 2_500_000
"""A page counts as hung once it has not answered for longer than this."""


async def hung_stack(tab: Tab, stacks: Stacks, fetched: Sequence[Fetched]) -> Stack:
    """Of a page that does not answer. It ends the page's script. Empty where the engine cannot tell."""
    profile = await tab.hang_watch.interrupt() if tab.hang_watch else None
    return await asyncio.to_thread(stacks.resolve, spinning_frames(profile), fetched) if profile else Stack()


async def busy_worker(tab: Tab, stacks: Stacks, fetched: Sequence[Fetched]) -> tuple[str, Stack] | None:
    """The name and the stack of a worker that stays in one call into a module for as long as it is watched."""
    tab.has_busy_worker()
    await asyncio.sleep(_BUSY_S if tab.has_workers else 0)
    if not tab.has_busy_worker():
        return None
    with suppress(PageFailure, TimeoutError):
        sampler = await within(tab.sample(), PATIENCE_S)
        await asyncio.sleep(2 * _BUSY_S)
        for name, profile in (await within(sampler.stop(), PATIENCE_S))[1:]:
            stack = await asyncio.to_thread(stacks.resolve, spinning_frames(profile), fetched)
            is_waiting = any(_WAITING.search(frame.function) for frame in stack.frames)
            if stack.headline and stack.headline.module and not is_waiting:
                return name, stack
    return None


def spinning(stack: Stack) -> str:
    """A sentence to follow another; empty for an empty stack."""
    return f" It is spinning {str(stack.headline).replace('at ', 'in ', 1)}." if stack else ""


def is_wasm(call: dict[str, Any]) -> bool:
    """For a `callFrame` of a profile."""
    return bool(call["url"].startswith("wasm:") or ".wasm" in call["url"].partition("?")[0].lower())


def sampled_frame(call: dict[str, Any]) -> RawFrame:
    name, url = call["functionName"], call["url"]
    if is_wasm(call):
        shown = "" if name.startswith(("$func", "wasm-function")) else name.removeprefix("$")
        return RawFrame(shown, url, is_wasm=True, offset=call["columnNumber"], is_sampled=True)
    return RawFrame(name, url, call["lineNumber"] + 1, call["columnNumber"] + 1, is_sampled=True)


def spinning_frames(profile: dict[str, Any]) -> list[RawFrame]:
    """The calls that never returned in the last samples, innermost first. Empty if the thread was ever idle."""
    paths = [path for path in _last_paths(profile) if path and path[-1]["callFrame"]["functionName"] != "(program)"]
    paths = [path for path in paths if path[0]["callFrame"]["functionName"] != "(garbage collector)"]
    depth = 0
    while paths and all(len(path) > depth and path[depth] is paths[0][depth] for path in paths):
        depth += 1
    shared = [node for node in (paths[0][:depth] if paths else ()) if _is_the_apps(node["callFrame"])]
    if not shared:
        return []
    frames = [sampled_frame(node["callFrame"]) for node in reversed(shared)]
    if frames[0].is_wasm:
        below = (path[depth]["callFrame"] for path in paths if len(path) > depth)
        frames[0] = replace(frames[0], callees=frozenset(call["columnNumber"] for call in below if is_wasm(call)))
    elif ticks := shared[-1].get("positionTicks"):
        busiest = max(ticks, key=lambda tick: tick["ticks"])["line"]
        frames[0] = replace(frames[0], line=busiest, column=frames[0].column if busiest == frames[0].line else None)
    return frames


def _is_the_apps(call: dict[str, Any]) -> bool:
    return bool(call["url"]) and "/__probar/" not in call["url"] and "-to-" not in call["functionName"]


def _last_paths(profile: dict[str, Any]) -> Iterator[list[dict[str, Any]]]:
    """Each from the outermost call. The very last samples are left out: the thread was being stopped."""
    nodes = {node["id"]: node for node in profile["nodes"]}
    parents = {child: node["id"] for node in nodes.values() for child in node.get("children", ())}
    age_us, wanted = 0, dict[int, None]()
    for sample, delta_us in zip(reversed(profile["samples"]), reversed(profile["timeDeltas"]), strict=True):
        if age_us > LAST_US:
            break
        if age_us > 100_000:
            wanted[sample] = None
        age_us += delta_us
    for at in wanted:
        path = []
        while at in parents:
            path.append(nodes[at])
            at = parents[at]
        yield path[::-1]
