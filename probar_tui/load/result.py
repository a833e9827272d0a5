"""A run's result, as the plain data that every report is made from."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from probar_tui.core.text import count, shorten
from probar_tui.core.units import format_ms
from probar_tui.core.variables import without_credentials
from probar_tui.load import analysis
from probar_tui.load.latencies import Latencies
from probar_tui.load.tally import WRONG_BODY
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
        cause = next(cause for cause, _ in outcomes.failures.most_common() if cause not in outcomes.faults)
        actual = int(cause[5:]) if cause.startswith("HTTP ") else cause
        return Verdict(assertion.name, False, actual, f"{part:,.0f} of {whole:,.0f} failed, most with {cause}")
    if assertion.metric != "status" and assertion.is_on_each_reply and part:
        seen = totals.seen[number]
        example = f", as in '{seen}'" if assertion.metric == "header" else f"; one had {seen}" if seen else ""
        return Verdict(assertion.name, False, seen, f"{part:,.0f} of {whole:,.0f} differ{example}")
    saw_wrong_replies_too = assertion.metric == "status" or (assertion.is_on_body and assertion.request is not None)
    if assertion.is_on_each_reply and (outcomes.latencies.count or (outcomes.faults and saw_wrong_replies_too)):
        return Verdict(assertion.name, True, assertion.limit, "")
    if not outcomes.latencies.count:
        return Verdict(
            assertion.name, False, 1 if whole and assertion.metric == "error_rate" else None, "no request succeeded"
        )
    value = outcomes.latencies.at(assertion.percentile) if assertion.metric == "latency" else part / whole
    forms = {"error_rate": f"{value:.2%}", "throughput": f"{value:,.1f} req/s", "apdex": f"{value:.2f}"}
    return Verdict(assertion.name, assertion.holds(value), value, forms.get(assertion.metric) or format_ms(value))


def _unasserted_errors(totals: Totals) -> Verdict | None:
    """Fails a run with many errors that no assertion covers. Latencies count only the requests that succeeded."""
    covered = {
        assertion.request for assertion in totals.plan.assertions if assertion.metric in ("error_rate", "status")
    }
    others = [outcomes for place, outcomes in enumerate(totals.endpoints) if place not in covered]
    failed, sent = sum(outcomes.failures.total() for outcomes in others), sum(outcomes.requests for outcomes in others)
    if None in covered or failed <= sent * MOST_UNASSERTED_ERRORS:
        return None
    which = " of those with no assertion on their status or error_rate" if covered else ""
    shown = f"{failed / sent:.2%}{which}; assert an error_rate to allow more"
    return Verdict(f"error_rate <= {MOST_UNASSERTED_ERRORS:.0%} (the default)", False, failed / sent, shown)


def _session_verdicts(totals: Totals) -> Iterator[Verdict]:
    """What fails a run although nothing asserts it, because the load was not the one that the scenario describes."""
    plan, started, failed = totals.plan, totals.counts["users_started"], totals.counts["users_failed"]
    if failed > started * MOST_UNASSERTED_ERRORS:
        yield Verdict("the users' setup succeeds", False, failed, f"it failed for {failed:,} of {started:,}")
    for place, (request, outcomes) in enumerate(zip(plan.requests, totals.endpoints, strict=True)):
        assertions = [assertion for _, assertion in plan.assertions_on(place)]
        is_allowed_for = any(assertion.metric == "error_rate" for assertion in assertions)
        missed = sum(times for cause, times in outcomes.faults.items() if not cause.startswith(WRONG_BODY))
        if request.captures and missed and not is_allowed_for:
            shown = f"{missed:,} of {outcomes.requests:,} did not; assert an error_rate to allow that"
            yield Verdict(f"{request.name} gives its captures", False, missed, shown)


def is_bottleneck(seconds: Sequence[Second]) -> bool:
    strained = sum(
        second.generator_cpu_percent > BUSY_PERCENT or second.generator_lag_ms > LAGGING_MS for second in seconds
    )
    return strained > len(seconds) / 4


def result_of(totals: Totals, *, generators: int, lost: Sequence[str], stopped: bool) -> Result:
    plan, seconds, overall = totals.plan, totals.seconds, totals.overall
    address = without_credentials(plan.url)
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
    assertions += (found._asdict() | {"chance": None} for found in _session_verdicts(totals))
    service, phases, knee = Latencies(), analysis.phases(totals), analysis.knee(totals)
    service.add(totals.buckets + totals.service)
    peak = max(
        (second for second in seconds if second.duration_s > 0.5),
        key=lambda second: second.requests_per_s,
        default=None,
    )
    # A setup alone is not the load that was asked for.
    outcomes = zip(plan.requests, totals.endpoints, strict=True)
    has_success = any(found.latencies.count for request, found in outcomes if not request.is_setup)
    has_passed = has_success and all(assertion["passed"] for assertion in assertions)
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
        "skipped_requests": totals.counts["skipped"],
        "redirects": {"followed": totals.counts["followed"], "unexpected": totals.counts["redirected"]},
        "users": {"started": totals.counts["users_started"], "failed_setup": totals.counts["users_failed"]},
        "received_bytes": totals.counts["received_bytes"],
        "duration_s": totals.duration_s,
        "requests_per_s": overall.requests / totals.duration_s if seconds else 0,
        "peak": peak and {"requests_per_s": peak.requests_per_s, "at_s": round(peak.at_s), "stage": peak.stage},
        "latency_ms": overall.latencies.figures(),
        "service_time_ms": service.figures() if any(stage.rate for stage in plan.stages) else None,
        "failed_latency_ms": totals.failed_latencies.figures(),
        "errors": [
            {
                "cause": cause,
                "count": times,
                "sample": overall.samples[cause]._asdict() if cause in overall.samples else None,
            }
            for cause, times in overall.failures.most_common()
        ],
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
    notes += totals.plan.notes
    if counts["redirected"]:
        redirected = count(counts["redirected"], "request")
        notes.append(
            f"{redirected} got a redirect, which is not followed. Use --follow-redirects, or assert its status."
        )
    if counts["users_failed"]:
        notes.append(f"{count(counts['users_failed'], 'user')} stopped, because a request of the setup failed.")
    if counts["skipped"]:
        notes.append(f"Left out: {count(counts['skipped'], 'request')} that needed a value which was not captured.")
    if counts["users_started"] > len(totals.plan.rows) > 0:
        rows, users = count(len(totals.plan.rows), "row"), count(counts["users_started"], "user")
        notes.append(f"The data has {rows} for {users}, so rows were given more than once.")
    idle = [
        request.name
        for request, found in zip(totals.plan.requests, totals.endpoints, strict=True)
        if not found.requests
    ]
    if idle and totals.overall.requests:
        remedy = "" if counts["users_failed"] or counts["skipped"] else " Run longer, or raise the weight."
        notes.append(f"Never sent: {shorten(', '.join(idle), 200)}.{remedy}")
    if counts["resent"]:
        closed = count(counts["resent"], "kept connection")
        notes.append(f"The server closed {closed} just as a request was sent. Each such request was sent again.")
    if counts["abandoned"]:
        notes.append(f"Not counted: {count(counts['abandoned'], 'request')} under way when the run was stopped.")
    return notes
