"""The checks on a whole run: its path, its variables and its budgets."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from probar_tui.actions.checks import Check, CheckFailure, Verdict
from probar_tui.actions.snapshot import Unverified
from probar_tui.actions.variables import Variables
from probar_tui.browser.failure import Unsupported
from probar_tui.config.settings import Settings
from probar_tui.core.text import count
from probar_tui.core.units import format_ms, format_size
from probar_tui.core.variables import as_text
from probar_tui.diagnosis.memory import LEAK_AFTER_MS, UNSEEN_HINT, Memory, Profile
from probar_tui.playbook.model import OutputAssertion, PathAssertions, PerformanceAssertion, Playbook
from probar_tui.runner.modules import LoadedModules
from probar_tui.runner.monitor import Monitor, holding
from probar_tui.runner.results import StepResult
from probar_tui.runner.step import Step

WORKER_START_S = 2


@dataclass(frozen=True)
class Record:
    """What the closing checks look at."""

    monitor: Monitor
    variables: Variables
    path: Sequence[str]
    afterwards: Sequence[str]
    """The states that the app went on to after a page's last step."""
    results: Sequence[StepResult]
    profile: Profile | None
    modules: LoadedModules


Judge = Callable[[Record], Awaitable[tuple[Verdict, ...]]]


def closing_checks(playbook: Playbook, settings: Settings) -> Iterator[tuple[Step, Judge]]:
    def step(name: str, *keys: str | int) -> Step:
        return Step(name, "check", keys)

    if path := playbook.assertions.path:
        yield step("path", "assertions", "path"), partial(_path, path)
    for index, output in enumerate(playbook.assertions.output):
        yield step(f"output {output.var}", "assertions", "output", index), partial(_output, output)
    judges: dict[str, Callable[[float, Record], Awaitable[tuple[Verdict, ...]]]] = {
        "max_duration_ms": _duration,
        "max_total_time_ms": _duration,
        "max_transition_time_ms": _transition_time,
        "rtf_target": _real_time_factor,
        "max_wasm_bytes": _wasm_bytes,
    }
    for key, judge in judges.items():
        if (limit := getattr(playbook.performance, key)) is not None:
            yield step(key, "performance", key), partial(judge, limit)
    for key, limit in playbook.performance.memory_limits_bytes.items():
        yield step(key, "performance", key), partial(_memory, limit)
    if settings.memory_threshold is not None:
        yield step("memory threshold", "memory_threshold"), partial(_memory, settings.memory_threshold)
    if "leak" in settings.fail_on:
        yield step("leak", "fail_on"), _no_leak
    for index, budget in enumerate(playbook.performance_assertions):
        yield step(budget.name, "performance_assertions", index), partial(_budget, budget)


def _fact(claim: str, holds: bool, actual: str) -> Verdict:
    return Verdict(Check(claim), holds, () if holds else (actual,))


def _required(subject: str, verdicts: Sequence[Verdict]) -> tuple[Verdict, ...]:
    if failed := next((verdict for verdict in verdicts if verdict.fails), None):
        claim = failed.check.description or failed.check.condition
        raise CheckFailure(f"{subject}: {claim}", tuple(verdicts))
    return tuple(verdicts)


async def _path(wanted: PathAssertions, record: Record) -> tuple[Verdict, ...]:
    path, actual = list(record.path), f"the path was {' → '.join(record.path)}"
    verdicts = [_fact(f"visits {state}", state in path, actual) for state in wanted.must_visit]
    for state in wanted.must_not_visit:
        seen = actual if state in path else "the app went there after the last step"
        verdicts.append(_fact(f"never visits {state}", state not in (*path, *record.afterwards), seen))
    if wanted.expected is not None:
        verdicts.append(_fact(f"is {' → '.join(wanted.expected)}", path == list(wanted.expected), actual))
    if wanted.ends_at is not None:
        verdicts.append(_fact(f"ends at {wanted.ends_at}", path[-1:] == [wanted.ends_at], actual))
    return _required("Expected a path that", verdicts)


async def _output(wanted: OutputAssertion, record: Record) -> tuple[Verdict, ...]:
    variables, name = record.variables, wanted.var
    value = variables.get(name)
    text = "" if value is None else as_text(value)
    actual = f"{name} → {variables.show(name, value)!r}"
    found = re.fullmatch(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*[^\d,.]*", text, re.IGNORECASE)
    number, numeric = (float(found[1]), actual) if found else (float("nan"), f"{actual}, which is not a number")
    verdicts = []
    if wanted.not_empty is not None:
        empty = not text.strip() or value in ([], {})
        verdicts.append(
            _fact(f"{name} is {'not ' if wanted.not_empty else ''}empty", empty != wanted.not_empty, actual)
        )
    if wanted.equals is not None:
        expected = variables.expand(wanted.equals)
        verdicts.append(_fact(f"{name} equals {expected!r}", text == expected, actual))
    if wanted.matches is not None:
        pattern = variables.expand(wanted.matches, re.escape)
        verdicts.append(_fact(f"{name} matches /{pattern}/", bool(re.search(pattern, text)), actual))
    if wanted.less_than is not None:
        verdicts.append(_fact(f"{name} < {wanted.less_than:g}", number < wanted.less_than, numeric))
    if wanted.greater_than is not None:
        verdicts.append(_fact(f"{name} > {wanted.greater_than:g}", number > wanted.greater_than, numeric))
    return _required("Expected", verdicts)


async def _duration(limit_ms: float, record: Record) -> tuple[Verdict, ...]:
    """Each path is one visit to the app, and has the budget to itself."""
    totals = [0.0]
    for result in record.results:
        if result.kind == "open":
            totals.append(0.0)
        if result.kind in ("open", "transition", "actions"):
            totals[-1] += result.duration_ms
    claim = f"a path takes at most {format_ms(limit_ms)}"
    return _required("Over budget", [_fact(claim, max(totals) <= limit_ms, f"it took {format_ms(max(totals))}")])


async def _transition_time(limit_ms: float, record: Record) -> tuple[Verdict, ...]:
    slow = [result for result in record.results if result.kind == "transition" and result.duration_ms > limit_ms]
    actual = ", ".join(f"'{step.id}' took {format_ms(step.duration_ms)}" for step in slow[:5])
    return _required("Over budget", [_fact(f"a transition takes at most {format_ms(limit_ms)}", not slow, actual)])


async def _measured(record: Record, unless: Callable[[Memory], object]) -> Memory:
    """Raises `Unsupported` if some memory was not seen, unless what was seen is enough to fail."""
    profile = record.profile
    with suppress(TimeoutError):
        async with asyncio.timeout(WORKER_START_S):
            while profile and profile.unseen:
                await asyncio.sleep(0.02)
    memory = profile.summary() if profile else None
    if profile and profile.unseen and not (memory and unless(memory)):
        raise Unsupported(profile.unseen, UNSEEN_HINT)
    if memory is None:
        raise Unsupported("No WebAssembly memory was seen.", "One is measured only if it is imported or exported.")
    return memory


async def _no_leak(record: Record) -> tuple[Verdict, ...]:
    memory = await _measured(record, unless=lambda seen: seen.leak)
    is_followed = memory.allocations and (memory.allocations.leaks or not memory.allocations.unknown)
    if record.profile and record.profile.watched_ms < LEAK_AFTER_MS and not is_followed:
        hint = "Add steps that repeat the work, or a wait."
        raise Unverified(f"A leak cannot be told in less than {format_ms(LEAK_AFTER_MS)}.", hint)
    if memory.allocations and not (is_followed or memory.leak):
        raise Unverified(memory.allocations.unknown, "Without --leaks, only the memory's size is judged.")
    return _required("Expected", [_fact("memory does not grow steadily", not memory.leak, memory.leak)])


async def _memory(limit_bytes: float, record: Record) -> tuple[Verdict, ...]:
    memory = await _measured(record, unless=lambda seen: seen.peak_bytes > limit_bytes)
    claim, actual = f"memory stays within {format_size(limit_bytes)}", f"it reached {format_size(memory.peak_bytes)}"
    actual += next((f", during {growth.during}" for growth in memory.growth if growth.to_bytes > limit_bytes), "")
    return _required("Over budget", [_fact(claim, memory.peak_bytes <= limit_bytes, actual)])


async def _wasm_bytes(limit_bytes: float, record: Record) -> tuple[Verdict, ...]:
    if not (sizes := await asyncio.to_thread(record.modules.sizes)):
        why = "The size of a module is not known." if sizes is None else "No module was loaded."
        raise Unverified(
            why, "Load it from the app's own server before the last step ends, or use `probar size --max`."
        )
    claim = f"the modules take at most {format_size(limit_bytes)}"
    actual = f"{count(len(sizes), 'module')} took {format_size(sum(sizes))} ({sum(sizes):,} bytes); see `probar size`"
    return _required("Over budget", [_fact(claim, sum(sizes) <= limit_bytes, actual)])


async def _real_time_factor(limit: float, record: Record) -> tuple[Verdict, ...]:
    check = Check(f"rtf() <= {limit}")
    return _required("Over budget", await record.monitor.judge([check]))


async def _budget(budget: PerformanceAssertion, record: Record) -> tuple[Verdict, ...]:
    checks = [Check(budget.condition, budget.failure_reason, required=budget.critical is None)]
    if budget.critical is not None:
        checks.append(Check(budget.critical, budget.failure_reason))
    verdicts = await record.monitor.judge(checks)
    if verdicts[0].holds:
        return (Verdict(Check(budget.condition), holds=True),)
    if verdicts[0].error or not holding(verdicts):
        raise CheckFailure(f"Over budget: {budget.failure_reason or budget.condition}", verdicts)
    return verdicts
