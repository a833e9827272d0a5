"""Repeats playbooks on the real clock, with no recorder and no profiler, and takes their figures."""

import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from statistics import fmean, median
from typing import Any

from probar_tui.actions.base import Action
from probar_tui.actions.waiting import Assert, Wait
from probar_tui.bench.metrics import Figures
from probar_tui.browser.failure import PageFailure
from probar_tui.browser.tab import Tab
from probar_tui.core.errors import ProbarError, SetupError
from probar_tui.page import module_hook, script
from probar_tui.playbook.graph import Graph
from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.playbook.model import Performance, RunAssertions
from probar_tui.playbook.parts import without_looks
from probar_tui.runner.environment import RunEnvironment
from probar_tui.runner.hook import Perform, Recovery, RunHook
from probar_tui.runner.results import StepResult
from probar_tui.runner.run import Run
from probar_tui.runner.runner import Runner
from probar_tui.runner.step import Step

_TIMING = "window.__probarTiming"


class BenchFailed(ProbarError):
    pass


class _MustPass(RunHook):
    """Figures of an app that does not work are worth nothing, so a step that fails ends the benchmark."""

    async def on_failure(self, step: Step, result: StepResult) -> Recovery | None:
        message = f"'{result.id}' failed, so there is nothing to measure: {result.message}"
        if result.is_setup_failure:
            raise SetupError(message, result.hint)
        raise BenchFailed(message, "Run `probar test` on it.", result.where)


def bench_run(playbook: CompiledPlaybook, environment: RunEnvironment) -> Run:
    """A run with no snapshots and no budgets: those are for `test`, and the baseline is the judge here."""
    definition = replace(
        without_looks(playbook.definition),
        performance=Performance(),
        performance_assertions=(),
        assertions=RunAssertions(),
    )
    run = Run(
        replace(playbook, definition=definition, graph=Graph(definition)), replace(environment, watches_for_hangs=False)
    )
    run.hooks.append(_MustPass())
    return run


class _Stopwatch(RunHook):
    """Takes a run's times from `page/timing.js`, and reads the playbook's own metrics."""

    def __init__(self, run: Run) -> None:
        self.times_ms: defaultdict[str, list[float]] = defaultdict(list)
        self.paces_ms: list[float] = []
        self.own_metrics: dict[str, float] = {}
        self._run = run
        self._has_paused = False
        """A fixed wait has come since the last input. It is no part of the app's time."""

    async def page_opened(self, tab: Tab) -> None:
        await tab.prepare(f"if (window === top) {{ {module_hook()} {_TIMING} ??= ({script('timing')})(); }}")

    async def around_action(self, action: Action, perform: Perform) -> None:
        await perform()
        if isinstance(action, Wait) and action.pause_ms:
            self._has_paused = True
        elif not isinstance(action, Wait | Assert):
            self._has_paused = False
        elif not self._has_paused:
            await self._ask("awaited()")

    async def after_step(self, step: Step, result: StepResult | None) -> None:
        if result and result.status == "failed":
            return
        if result and step.drives_the_app:
            has_moved = self._run.playbook.graph.observed and (step.kind == "open" or result.state != result.source)
            if step.transition and not (has_moved or self._has_paused):
                await self._ask("awaited()")
            lap_ms = await self._ask(f"lap({int(has_moved)})")
            if step.kind != "open":
                kind = "transition" if step.transition else "step"
                self.times_ms[f"{kind}.{result.id}"].append(lap_ms or result.duration_ms)
        elif step.is_final_look and (page := await self._ask("figures()")):
            self.paces_ms.append(page["pace"])
            for name, total_ms in page["totals"].items():
                self.times_ms[name].append(total_ms)
            for name, durations_ms in page["measures"].items():
                self.times_ms[f"measure.{name}"].append(median(durations_ms))
            self.own_metrics |= await _own_metrics(self._run)

    async def _ask(self, call: str) -> Any:
        with suppress(PageFailure):
            return await self._run.tracker.tab.evaluate(f"{_TIMING}?.{call}") if self._run.tracker else None


async def peak_bytes(playbook: CompiledPlaybook, environment: RunEnvironment) -> int | None:
    """The profiler slows each call, so memory has a run to itself, which also warms the browser up."""
    result = await Runner(bench_run(playbook, environment)).play_to_the_end()
    return result.memory.peak_bytes if result.memory else None


async def measure(playbook: CompiledPlaybook, environment: RunEnvironment, figures: Figures, prefix: str) -> None:
    """Adds one repeat. What occurs several times in it counts once, by its mean."""
    run = bench_run(playbook, environment)
    run.hooks.append(stopwatch := _Stopwatch(run))
    await Runner(run).play_to_the_end()
    figures.pace_ms += stopwatch.paces_ms
    for name in sorted(stopwatch.times_ms, key=lambda name: "." in name):
        figures.add(prefix + name, round(fmean(stopwatch.times_ms[name]), 3), "ms", higher_is_better=False)
    for name, value in stopwatch.own_metrics.items():
        if declared := playbook.definition.metrics.get(name):
            figures.add(prefix + name, value, declared.unit, higher_is_better=declared.higher_is_better)
        else:
            figures.add(prefix + name, value, "", higher_is_better=None)


async def _own_metrics(run: Run) -> dict[str, float]:
    """A page in which one has no value yet is left out."""
    playbook, values = run.playbook.definition, {}
    sources = {"rtf": "rtf()"} if "rtf" in playbook.functions or playbook.performance.rtf_target else {}
    for name, source in (sources | {name: metric.expression for name, metric in playbook.metrics.items()}).items():
        with suppress(PageFailure):
            value = await run.tracker.monitor.read(source) if run.tracker else None
            if type(value) in (int, float) and math.isfinite(value or 0):
                values[name] = float(value or 0)
    return values
