"""Repeats playbooks on the real clock, with no recorder and no profiler, and takes their figures."""

import math
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from statistics import fmean, median
from typing import Any

from probar_tui.bench.metrics import Figures
from probar_tui.browser.failure import PageFailure
from probar_tui.browser.tab import Tab
from probar_tui.core.errors import MachineError, ProbarError
from probar_tui.page import script
from probar_tui.playbook.graph import Graph
from probar_tui.playbook.load import Book
from probar_tui.playbook.model import Performance, RunAssertions
from probar_tui.playbook.parts import without_looks
from probar_tui.playbook.results import RunResult
from probar_tui.playbook.run import AFTERMATH, Run
from probar_tui.playbook.stage import Stage
from probar_tui.playbook.step import Step

_TIMING = "window.__probarTiming"


class BenchFailed(ProbarError):
    pass


async def play(run: Run, around: Callable[[Step, Callable[[], Awaitable[object]]], Awaitable[object]]) -> RunResult:
    """Figures of an app that does not work are worth nothing, so a step that fails ends the benchmark."""
    try:
        while step := await run.next_step():

            async def take(step: Step = step) -> None:
                run.record(step, await run.attempt(step))

            await around(step, take)
            if failure := next((one for one in run.results[-1:] if one.status == "failed"), None):
                message = f"'{failure.id}' failed, so there is nothing to measure: {failure.message}"
                if failure.unreachable:
                    raise MachineError(message, failure.hint)
                raise BenchFailed(message, "Run `probar test` on it.", failure.where)
    except BaseException:
        await run.finish(stopped=True)
        raise
    return await run.finish()


def unbudgeted(book: Book) -> Book:
    """A budget is `test`'s affair, and the baseline is the judge here."""
    graph = Graph(playbook := without_looks(book.playbook))
    book = replace(book, playbook=playbook, graph=graph)
    return replace(
        book,
        playbook=replace(
            book.playbook, performance=Performance(), performance_assertions=(), assertions=RunAssertions()
        ),
    )


async def peak_bytes(book: Book, stage: Stage) -> int | None:
    """The profiler slows each call, so memory has a run to itself, which also warms the browser up."""
    result = await play(Run(unbudgeted(book), stage), lambda _, take: take())
    return result.memory.peak_bytes if result.memory else None


async def measure(book: Book, stage: Stage, figures: Figures, prefix: str) -> None:
    """Adds one repeat. What occurs several times in it counts once, by its mean."""
    run, times, own = Run(unbudgeted(book), stage), defaultdict(list), dict[str, float]()

    async def install(tab: Tab) -> None:
        await tab.prepare(f"if (window === top) {_TIMING} ??= ({script('timing')})();")

    async def ask(call: str) -> Any:
        with suppress(PageFailure):
            return await run.walker.scene.tab.evaluate(f"{_TIMING}?.{call}") if run.walker else None

    async def around(step: Step, take: Callable[[], Awaitable[object]]) -> None:
        source, known = run.state, len(run.results)
        await take()
        if step is AFTERMATH and (page := await ask("figures()")):
            figures.pace_ms.append(page["pace"])
            for name, value in (
                *page["totals"].items(),
                *((f"measure.{key}", median(some)) for key, some in page["measures"].items()),
            ):
                times[name].append(value)
            own.update(await _own_metrics(run))
        elif step.kind in ("open", "transition", "actions") and run.results[known:]:
            result, moved = run.results[-1], book.graph.observed and (step.kind == "open" or run.state != source)
            lap_ms = await ask(f"lap({int(moved)})")
            if step.kind != "open":
                times[f"{'transition' if step.transition else 'step'}.{result.id}"].append(lap_ms or result.duration_ms)

    run.instruments.append(install)
    await play(run, around)
    for name in sorted(times, key=lambda name: "." in name):
        figures.add(prefix + name, round(fmean(times[name]), 3), "ms", higher_is_better=False)
    for name, value in own.items():
        declared = book.playbook.metrics.get(name)
        figures.add(
            prefix + name,
            value,
            declared.unit if declared else "",
            higher_is_better=declared.higher_is_better if declared else None,
        )


async def _own_metrics(run: Run) -> dict[str, float]:
    """A page in which one has no value yet is left out."""
    playbook, values = run.book.playbook, {}
    sources = {"rtf": "rtf()"} if "rtf" in playbook.functions or playbook.performance.rtf_target else {}
    for name, source in (sources | {name: one.expression for name, one in playbook.metrics.items()}).items():
        with suppress(PageFailure):
            value = await run.walker.scene.monitor.read(source) if run.walker else None
            if type(value) in (int, float) and math.isfinite(value or 0):
                values[name] = float(value or 0)
    return values
