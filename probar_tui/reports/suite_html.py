"""A suite as one HTML file. It has no script and fetches nothing, and all text in it is escaped."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from html import escape
from pathlib import Path

from probar_tui.browser.tab import PageRequest
from probar_tui.core.errors import short_path
from probar_tui.core.text import count, printable
from probar_tui.core.units import format_ms
from probar_tui.jobs.suite.results import SuiteResult
from probar_tui.reports.coverage import ReadSource, coverage_html
from probar_tui.reports.formats import REPORT_MARK
from probar_tui.reports.runs import coverage_summary, title
from probar_tui.reports.stacks import stack_text
from probar_tui.reports.steps import MARKS, allowed_lines, movement, verdict_parts
from probar_tui.reports.suite import place_of, reason_of, total_text
from probar_tui.runner.results import RunResult, StepResult

Pictures = Callable[[Path], str]
"""Gives a picture as a data: address, or an empty text."""

_ORDER = ("failed", "incomplete", "flaky", "passed")
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_PICTURE = re.compile(r"data:image/(png|jpeg);base64,[\w+/=]+")


def suite_html(result: SuiteResult, pictures: Pictures, read_source: ReadSource = lambda _name: ()) -> str:
    verdict, tally = "passed" if result.passed else "failed", Counter[str](run.status for run in result.runs)
    shown = [
        ("all", f"All {len(result.runs)}"),
        *((s, f"{MARKS[s][0]} {s.title()} {tally[s]}") for s in _ORDER if tally[s]),
    ]
    facts = [total_text(result), format_ms(result.duration_ms)]
    if result.shard.total > 1:
        facts.append(f"shard {result.shard}")
    troubles = "".join(
        f'<p class="said failed">{_text(f"{problem} {problem.hint}")}</p>' for problem in result.troubles
    )
    if result.coverage_shortfall:
        troubles += f'<p class="said failed">{_text(result.coverage_shortfall)}</p>'
    covered = coverage_html(result.code_coverage, read_source) if result.code_coverage else ""
    runs = sorted(result.runs, key=lambda run: _ORDER.index(run.status))
    style = Path(__file__).with_name("suite.css").read_text(encoding="utf-8")
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">{REPORT_MARK}<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}"><link rel="icon" href="data:,">
<title>{verdict.title()}: {_text(total_text(result))}</title><style>{style}</style></head>
<body><header><h1 class="{verdict}">{MARKS[verdict][0]} {verdict.title()}</h1><p>{_text(" · ".join(facts))}</p>
{_choice("show", "Show", shown)}{_choice("theme", "Theme", [("auto", "Auto"), ("light", "Light"), ("dark", "Dark")])}
</header><main>{troubles}
{"".join(_run(run, pictures, is_open=not run.passed or len(runs) == 1) for run in runs)}{covered}</main></body></html>
"""


def _text(text: str) -> str:
    return escape(printable(text))


def _choice(name: str, legend: str, options: Iterable[tuple[str, str]]) -> str:
    buttons = "".join(
        f'<label><input type="radio" name="{name}" id="{name}-{value}"{"" if place else " checked"}>{label}</label>'
        for place, (value, label) in enumerate(options)
    )
    return f'<fieldset id="{name}"><legend>{legend}</legend>{buttons}</fieldset>'


def _mark(status: str) -> str:
    return f'<span class="mark {status}" role="img" aria-label="{status}">{MARKS[status][0]}</span>'


def _run(run: RunResult, pictures: Pictures, *, is_open: bool) -> str:
    tags = "".join(f'<span class="tag">@{_text(tag)}</span>' for tag in run.tags)
    place = short_path(run.playbook) if run.status == "passed" else str(place_of(run))
    reason = (
        ""
        if run.status == "passed"
        else f'<span class="reason {run.status}">{run.status}: {_text(reason_of(run))}</span>'
    )
    earlier = "".join(
        _section(f"Attempt {number}, which failed", _attempt(attempt, pictures), is_open=run.passed and number == 1)
        for number, attempt in enumerate(run.earlier, 1)
    )
    rerun = f"<p>To run it again: <code>{_text(run.rerun)}</code></p>" if run.rerun else ""
    return (
        f'<details class="run" data-status="{run.status}"{" open" if is_open else ""}><summary>{_mark(run.status)}'
        f'<h2>{_text(title(run))}</h2>{tags}<span class="dim">{_text(place)}</span>'
        f'<span class="dim time">{format_ms(run.duration_ms)}</span>{reason}</summary>'
        f"<div>{rerun}{earlier}{_attempt(run, pictures)}</div></details>\n"
    )


def _attempt(run: RunResult, pictures: Pictures) -> str:
    notes = [*run.notes, *(line.plain for line in allowed_lines(run.allowed_errors))]
    facts = [run.browser, run.viewport, *([coverage_summary(run.coverage)] if run.coverage else [])]
    console = "".join(
        f'<tr class="{"failed" if line.level == "error" else ""}"><td>{_text(line.level)}<td>{_text(line.text)}'
        for line in run.console
    )
    requests = run.requests or run.failed_requests
    failed = sum(request.failed for request in requests)
    return (
        f'<ol class="steps">{"".join(_step(step, run, pictures) for step in run.steps)}</ol>'
        + "".join(f'<p class="incomplete">{_text(note)}</p>' for note in notes)
        + _section(f"Console: {count(len(run.console), 'line')}", console and f"<table>{console}</table>")
        + _section(
            f"Requests: {len(requests)}" + (f", {failed} failed" if failed else ""),
            f"<table>{''.join(map(_request, requests))}</table>" if requests else "",
        )
        + f'<p class="dim">{_text(" · ".join(facts))}</p>'
    )


def _section(heading: str, content: str, *, is_open: bool = False) -> str:
    return content and f"<details{' open' if is_open else ''}><summary>{heading}</summary>{content}</details>"


def _request(request: PageRequest) -> str:
    cells = (str(request.status or request.failure), request.method, request.url)
    return f'<tr class="{"failed" if request.failed else ""}">{"".join(f"<td>{_text(cell)}" for cell in cells)}'


def _step(step: StepResult, run: RunResult, pictures: Pictures) -> str:
    picture = step.picture or (run.screenshot if step is run.trouble else None)
    shown = {f"The page after {step.id}": picture} if picture else {}
    if step.mismatch:
        shown = {"Baseline": step.mismatch.baseline, "Actual": step.mismatch.actual, "Difference": step.mismatch.diff}
    figures = "".join(
        f'<figure><img tabindex="0" loading="lazy" alt="{_text(caption)}" src="{address}">'
        f"{f'<figcaption>{caption}</figcaption>' if step.mismatch else ''}</figure>"
        for caption, path in shown.items()
        if _PICTURE.fullmatch(address := pictures(path))
    )
    facts = " · ".join(
        filter(None, (movement(step), step.description, format_ms(step.duration_ms) if step.duration_ms else ""))
    )
    return (
        f'<li class="{"compared" if step.mismatch else ""}">{_mark(step.status)}<div><h3>{_text(step.id)}</h3> '
        f'<span class="dim">{_text(facts)}</span>{"".join(_findings(step))}</div>'
        f'<div class="pictures">{figures}</div></li>'
    )


def _findings(step: StepResult) -> Iterator[str]:
    if step.message:
        yield f'<p class="said {"incomplete" if step.status == "passed" else step.status}">{_text(step.message)}</p>'
    if step.stack:
        yield f"<pre>{_text(stack_text(step.stack))}</pre>"
    for verdict in sorted(step.verdicts, key=lambda verdict: verdict.holds):
        status = "passed" if verdict.holds else "failed" if verdict.fails else "incomplete"
        notes = "".join(f"<pre>{_text(note)}</pre>" for note in verdict.notes)
        condition, description = _text(verdict_parts(verdict)[2]), _text(verdict.check.description)
        yield f'<div>{_mark(status)}<code>{condition}</code> <span class="dim">{description}</span>{notes}</div>'
    if step.hint:
        yield f'<p class="said">{_text(step.hint)}</p>'
    if step.status not in ("passed", "skipped") and step.where:
        yield f'<p class="dim">at {_text(str(step.where))}</p>'
