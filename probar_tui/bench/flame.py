"""A CPU profile of playbooks, as a tree of calls."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from probar_tui.bench.measure import bench_run
from probar_tui.browser.cdp.sampler import Sampler
from probar_tui.browser.tab import Tab
from probar_tui.diagnosis.stacks.app_files import READING
from probar_tui.diagnosis.stacks.hangs import is_wasm, sampled_frame
from probar_tui.diagnosis.stacks.parsing import RawFrame
from probar_tui.diagnosis.stacks.resolver import Stacks
from probar_tui.diagnosis.visit import Fetched
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.runner.environment import RunEnvironment
from probar_tui.runner.hook import RunHook
from probar_tui.runner.run import Run
from probar_tui.runner.runner import Runner
from probar_tui.runner.step import Step

MAX_DEPTH = 100
_WRAPPER = re.compile(r"js-to-wasm|wasm-to-js")


@dataclass
class Call:
    name: str
    is_wasm: bool = False
    own_ms: float = 0
    total_ms: float = 0
    inner: dict[str, "Call"] = field(default_factory=dict)

    def walk(self) -> Iterator["Call"]:
        yield self
        for call in self.inner.values():
            yield from call.walk()

    def hottest(self, most: int) -> list[tuple[str, float]]:
        spent: Counter[str] = Counter()
        for call in self.walk():
            spent[call.name] += call.own_ms  # type: ignore[assignment]
        return [(name, own_ms) for name, own_ms in spent.most_common(most) if own_ms]


class _CpuProfiler(RunHook):
    """Samples each page up to its last step, and adds the samples to `root`."""

    def __init__(self, root: Call, run: Run) -> None:
        self._root, self._run = root, run
        self._sampler: Sampler | None = None

    async def page_opened(self, tab: Tab) -> None:
        self._sampler = await tab.sample()

    async def step_closed(self, step: Step) -> None:
        if step.is_final_look and self._sampler:
            for thread, samples in await self._sampler.stop():
                with self._run.deadline.paused():
                    names = await asyncio.to_thread(
                        _names, samples, self._run.environment.stacks, self._run.modules.requests()
                    )
                _add(self._root, thread, samples, names)


async def profile(playbook: CompiledPlaybook, environment: RunEnvironment, root: Call) -> None:
    """Plays the playbook once, and adds its samples to `root`."""
    run = bench_run(playbook, environment)
    run.hooks.append(_CpuProfiler(root, run))
    await Runner(run).play_to_the_end()


def _add(root: Call, thread: str, samples: dict[str, Any], names: dict[RawFrame, str]) -> None:
    """Only stacks with a frame of the app's count. What has no address is probar's own, or the browser's."""
    nodes = {node["id"]: node for node in samples["nodes"]}
    parents = {child: node["id"] for node in nodes.values() for child in node.get("children", ())}
    spent: Counter[int] = Counter()
    for node_id, microseconds in zip(samples["samples"], samples["timeDeltas"], strict=True):
        spent[node_id] += max(0, microseconds)
    for node_id, microseconds in spent.items():
        frames, at = [], node_id
        while at in parents:
            frames.append(nodes[at]["callFrame"])
            at = parents[at]
        if not any(frame["url"] for frame in frames):
            continue
        named = [_named(frame, names) for frame in reversed(frames) if frame["url"] or frame is frames[0]]
        call = root
        for name, in_module in [(thread, False), *(call for call in named if not _WRAPPER.match(call[0]))][:MAX_DEPTH]:
            call.total_ms += microseconds / 1000
            call = call.inner.setdefault(name, Call(name, in_module))
        call.total_ms += microseconds / 1000
        call.own_ms += microseconds / 1000


def _names(samples: dict[str, Any], stacks: Stacks, fetched: Sequence[Fetched]) -> dict[RawFrame, str]:
    """For each function that was sampled: its name, and where its source is."""
    calls = (node["callFrame"] for node in samples["nodes"])
    functions = list(
        {sampled_frame(call) for call in calls if call["url"] and not _WRAPPER.match(call["functionName"])}
    )
    names = {}
    with READING:
        modules = stacks.modules_of(functions, fetched)
        for raw in functions:
            frame = stacks.frames_of(raw, modules.get(raw.url))[-1]
            unnamed = f"func{frame.index}" if frame.index is not None else "(anonymous)"
            place = f" {frame.file.partition('?')[0].rpartition('/')[2]}:{frame.near_line}" if frame.near_line else ""
            names[raw] = (frame.function or unnamed) + place
    return names


def _named(frame: dict[str, Any], names: dict[RawFrame, str]) -> tuple[str, bool]:
    name = frame["functionName"]
    if frame["url"]:
        return names.get(sampled_frame(frame), name), is_wasm(frame)
    # A function with a line and no address is one of probar's wrappers, and the time is that of the call that it wraps.
    return name if name and frame["lineNumber"] < 0 else "(the browser)", False
