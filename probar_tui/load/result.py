"""A run's result, as the plain data that every report is made from."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from probar_tui.core.text import count, shorten
from probar_tui.core.units import format_ms
from probar_tui.load import analysis
from probar_tui.load.latencies import Latencies
from probar_tui.load.totals import Outcomes, Second, Totals

FORMAT_VERSION = 1
BUSY_PERCENT = 90
LAGGING_MS = 50
MOST_UNASSERTED_ERRORS = 0.01

Result = dict[str, Any]


class Verdict(NamedTuple):
    name: str
    passed: bool
    actual: float | str | None
    """Milliseconds for a latency, a fraction for an error rate; None with no successful request."""
    shown: str


def verdict(totals: Totals, number: int) -> Verdict:
    assertion, evidence = totals.plan.assertions[number], totals.evidence[number]
    outcomes = totals.overall if assertion.request is None else totals.endpoints[assertion.request]
    part, whole = sum(second.part for second in evidence), sum(second.whole for second in evidence)
    if assertion.metric == "status" and part:
        cause = outcomes.failures.most_common(1)[0][0]
        actual = int(cause[5:]) if cause.startswith("HTTP ") else cause
        return Verdict(assertion.name, False, actual, f"{part:,.0f} of {whole:,.0f} failed, most with {cause}")
    if not outcomes.latencies.count:
        return Verdict(
            assertion.name, False, 1 if whole and assertion.metric == "error_rate" else None, "no request succeeded"
        )
    if assertion.metric in ("status", "header"):
        seen = totals.wrong_headers.get(number, assertion.limit)
        return Verdict(
            assertion.name, not part, seen, f"{part:,.0f} of {whole:,.0f} differ, as in '{seen}'" if part else ""
        )
    value = outcomes.latencies.at(assertion.percentile) if assertion.metric == "latency" else part / whole
    forms = {"error_rate": f"{value:.2%}", "throughput": f"{value:,.1f} req/s", "apdex": f"{value:.2f}"}
    return Verdict(assertion.name, assertion.holds(value), value, forms.get(assertion.metric) or format_ms(value))


def _unasserted_errors(totals: Totals) -> Verdict | None:
    """Latencies are those of the requests that succeeded, so they say little of a server that refuses many."""
    covered = {
        assertion.request for assertion in totals.plan.assertions if assertion.metric in ("error_rate", "status")
    }
    others = [outcomes for place, outcomes in enumerate(totals.endpoints) if place not in covered]
    failed, sent = sum(outcomes.failures.total() for outcomes in others), sum(outcomes.requests for outcomes in others)
    if None in covered or failed <= sent * MOST_UNASSERTED_ERRORS:
        return None
    shown = f"{failed / sent:.2%}; assert an error_rate to allow more"
    return Verdict(f"error_rate <= {MOST_UNASSERTED_ERRORS:.0%} (the default)", False, failed / sent, shown)


def is_bottleneck(seconds: Sequence[Second]) -> bool:
    strained = sum(
        second.generator_cpu_percent > BUSY_PERCENT or second.generator_lag_ms > LAGGING_MS for second in seconds
    )
    return strained > len(seconds) / 4


def result_of(totals: Totals, *, generators: int, lost: Sequence[str], stopped: bool) -> Result:
    plan, seconds, overall = totals.plan, totals.seconds, totals.overall
    url = urlsplit(plan.url)
    address = url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()
    assertions = [
        verdict(totals, number)._asdict() | {"chance": analysis.chance(assertion, totals.evidence[number])}
        for number, assertion in enumerate(plan.assertions)
    ]
    if assertions and (unsent := totals.counts["unsent"]) > overall.requests / 100:
        # What was asserted was not tried at the rate that was asked for.
        assertions.append(
            Verdict("the rate is kept", False, unsent, f"{unsent:,} were never sent")._asdict() | {"chance": None}
        )
    if assertions and (unasserted := _unasserted_errors(totals)):
        assertions.append(unasserted._asdict() | {"chance": None})
    service, phases, knee = Latencies(), analysis.phases(totals), analysis.knee(totals)
    service.add(totals.buckets + totals.service)
    peak = max(
        (second for second in seconds if second.duration_s > 0.5),
        key=lambda second: second.requests_per_s,
        default=None,
    )
    has_passed = bool(overall.latencies.count) and all(assertion["passed"] for assertion in assertions)
    return {
        "format_version": FORMAT_VERSION,
        "name": plan.name or address,
        "url": address,
        "passed": has_passed and not (stopped or lost),
        "interrupted": stopped,
        "total_requests": overall.requests,
        "successful_requests": overall.latencies.count,
        "failed_requests": overall.failures.total(),
        "unsent_requests": totals.counts["unsent"],
        "received_bytes": totals.counts["received_bytes"],
        "duration_s": totals.duration_s,
        "requests_per_s": overall.requests / totals.duration_s if seconds else 0,
        "peak": peak and {"requests_per_s": peak.requests_per_s, "at_s": round(peak.at_s), "stage": peak.stage},
        "latency_ms": overall.latencies.figures(),
        "service_time_ms": service.figures() if any(stage.rate for stage in plan.stages) else None,
        "failed_latency_ms": totals.failed_latencies.figures(),
        "errors": [{"cause": cause, "count": times} for cause, times in overall.failures.most_common()],
        "endpoints": [
            _endpoint(request.name, found) for request, found in zip(plan.requests, totals.endpoints, strict=True)
        ],
        "assertions": assertions,
        "apdex": {
            "score": totals.satisfaction(totals.buckets) / overall.requests if overall.requests else None,
            "threshold_ms": plan.apdex_ms,
        },
        "phases": [phase._asdict() for phase in phases],
        "tail_phase": max(phases, key=lambda phase: phase.tail_ms - phase.mean_ms).name if phases else None,
        "knee": knee and knee._asdict(),
        "server": _usage(seconds, "server_cpu_percent", "server_memory_mb"),
        "generator": {
            **(_usage(seconds, "generator_cpu_percent", "generator_lag_ms") or {}),
            "processes": generators,
            "bottleneck": is_bottleneck(seconds),
            "lost": list(lost),
        },
        "notes": _notes(totals, lost),
        "stages": [
            {"name": stage.name, "at_s": at_s, "duration_s": stage.duration_s, "users": stage.users, "rate": stage.rate}
            for at_s, stage in plan.timetable()
        ],
        "seconds": [second_json(second) for second in seconds],
        "histogram": overall.latencies.encoded(),
    }


def second_json(second: Second) -> dict[str, Any]:
    figures = second._asdict() | {"requests_per_s": second.requests_per_s}
    return {name: round(value, 4) if isinstance(value, float) else value for name, value in figures.items()}


def _endpoint(name: str, outcomes: Outcomes) -> dict[str, Any]:
    return {
        "name": name,
        "count": outcomes.requests,
        "errors": outcomes.failures.total(),
        "latency_ms": outcomes.latencies.figures(),
        "causes": dict(outcomes.failures),
    }


def _usage(seconds: Sequence[Second], *names: str) -> dict[str, dict[str, float]] | None:
    series = {
        name.partition("_")[2]: [n for second in seconds if (n := getattr(second, name)) is not None] for name in names
    }
    return {name: {"mean": fmean(values), "peak": max(values)} for name, values in series.items() if values} or None


def _notes(totals: Totals, lost: Sequence[str]) -> list[str]:
    counts, notes = totals.counts, [f"{why} The results until then are kept." for why in lost]
    if is_bottleneck(totals.seconds):
        notes.append(
            "The generator was the bottleneck: the server may do more, and latencies include the generator's own"
            " delay. Use --processes or --cluster."
        )
    if counts["unsent"]:
        due = count(counts["unsent"], "request")
        notes.append(f"The rate was not reached: {due} still waited at the end, so the true latencies are higher.")
    if counts["redirected"] and not any(assertion.metric == "status" for assertion in totals.plan.assertions):
        redirected = count(counts["redirected"], "request")
        notes.append(f"{redirected} got a redirect, which is not followed. Give the final address, or assert a status.")
    idle = [
        request.name
        for request, found in zip(totals.plan.requests, totals.endpoints, strict=True)
        if not found.requests
    ]
    if idle and totals.overall.requests:
        notes.append(f"Never sent: {shorten(', '.join(idle), 200)}. Run longer, or raise the weight.")
    if counts["resent"]:
        notes.append(
            f"The server closed {count(counts['resent'], 'kept connection')} as a request set out; each was sent again."
        )
    if counts["abandoned"]:
        notes.append(f"Not counted: {count(counts['abandoned'], 'request')} under way when the run was stopped.")
    return notes
