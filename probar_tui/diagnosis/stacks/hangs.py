"""The stack of a thread that never yields, from the samples of Chromium's profiler."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any

from probar_tui.browser.cdp.inspector import CallFrame, look_at_workers
from probar_tui.browser.failure import PageFailure
from probar_tui.browser.tab import Tab
from probar_tui.core.frames import Stack
from probar_tui.diagnosis.stacks.parsing import RawFrame
from probar_tui.diagnosis.stacks.resolver import Stacks
from probar_tui.diagnosis.visit import Fetched

_BUSY_S = 0.3
_NEARLY_ALL = 0.8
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
    with suppress(PageFailure):
        for name, looks in await look_at_workers(await tab.session("look at a worker")):
            stack = await asyncio.to_thread(stacks.resolve, [halted_frame(call) for call in _shared(looks)], fetched)
            is_waiting = any(_WAITING.search(frame.function) for frame in stack.frames)
            if stack.headline and stack.headline.module and not is_waiting:
                return name, stack
    return None


def _shared(looks: list[list[CallFrame]]) -> list[CallFrame]:
    """The calls that every one of these stacks has, innermost first."""
    levels = zip(*(reversed(frames) for frames in looks), strict=False)
    same = takewhile(lambda calls: len({(call.script, call.name) for call in calls}) == 1, levels)
    return [calls[-1] for calls in same if calls[-1].url and "/__probar/" not in calls[-1].url][::-1]


def spinning(stack: Stack) -> str:
    """A sentence to follow another; empty for an empty stack."""
    return f" It is spinning {str(stack.headline).replace('at ', 'in ', 1)}." if stack else ""


def is_wasm(call: dict[str, Any]) -> bool:
    """For a `callFrame` of a profile."""
    return bool(call["url"].startswith("wasm:") or ".wasm" in call["url"].partition("?")[0].lower())


def halted_frame(call: CallFrame) -> RawFrame:
    if call.is_wasm:
        name = "" if call.name.startswith("$func") else call.name.removeprefix("$")
        return RawFrame(name, call.url, is_wasm=True, offset=call.column)
    return RawFrame(call.name, call.url, call.line + 1, call.column + 1)


def sampled_frame(call: dict[str, Any]) -> RawFrame:
    name, url = call["functionName"], call["url"]
    if is_wasm(call):
        shown = "" if name.startswith(("$func", "wasm-function")) else name.removeprefix("$")
        return RawFrame(shown, url, is_wasm=True, offset=call["columnNumber"], is_sampled=True)
    return RawFrame(name, url, call["lineNumber"] + 1, call["columnNumber"] + 1, is_sampled=True)


def spinning_frames(profile: dict[str, Any]) -> list[RawFrame]:
    """The calls that never returned in the last samples, innermost first.

    They end at the first that spends time itself. A few samples lack a frame, so the others need not agree on all.
    """
    paths = [path for path in _last_paths(profile) if path and not path[0]["callFrame"]["functionName"].startswith("(")]
    depth = 0
    while paths and all(len(path) > depth for path in paths):
        (busiest, samples), *_ = Counter(path[depth]["id"] for path in paths).most_common()
        if samples < _NEARLY_ALL * len(paths):
            break
        paths, depth = [path for path in paths if path[depth]["id"] == busiest], depth + 1
        if not _is_the_apps(paths[0][depth - 1]["callFrame"]):
            paths = [path for path in paths if len(path) > depth] or paths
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
    age_us, wanted = 0, list[int]()
    for sample, delta_us in zip(reversed(profile["samples"]), reversed(profile["timeDeltas"]), strict=True):
        if age_us > LAST_US:
            break
        if age_us > 100_000:
            wanted.append(sample)
        age_us += delta_us
    for at in wanted:
        path = []
        while at in parents:
            path.append(nodes[at])
            at = parents[at]
        yield path[::-1]
