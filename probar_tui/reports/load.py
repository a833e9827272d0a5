"""A load test's result, and a comparison of two, as text."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.text import Text

from probar_tui.core.text import count, one_line, shorten
from probar_tui.core.units import format_ms, format_size
from probar_tui.load.compare import CONFIDENCE, LEAST_CHANGE, Difference
from probar_tui.load.result import Result, Verdict
from probar_tui.load.totals import Second
from probar_tui.reports.tables import boxed, ms

_VERDICTS = {"better": "green", "worse": "bold red", "same": "", "inconclusive": "yellow"}


def endpoint_rows(result: Result) -> list[list[str]]:
    rows = [["Endpoint", "Count", "p50", "p95", "p99", "Errors"]]
    for endpoint in result["endpoints"]:
        latencies = [ms(endpoint["latency_ms"][name]) for name in ("p50", "p95", "p99")]
        rows.append(
            [shorten(one_line(endpoint["name"]), 40), f"{endpoint['count']:,}", *latencies, f"{endpoint['errors']:,}"]
        )
    return rows


def headline(result: Result) -> str:
    total, failed = result["total_requests"], result["failed_requests"]
    duration = format_ms(result["duration_s"] * 1000)
    return f"Duration: {duration} │ Total Requests: {total:,} │ Failed: {failed:,} ({failed / (total or 1):.2%})"


def verdict_line(verdict: Verdict, chance: float | None = None) -> Text:
    line = Text.assemble(("✓ ", "green") if verdict.passed else ("✗ ", "bold red"), one_line(verdict.name))
    line.append(f" (actual: {one_line(verdict.shown)})" if verdict.shown else "")
    return line.append("" if chance is None else f"  holds in {chance:.0%} of resamples", "dim")


def verdict_lines(result: Result) -> list[Text]:
    return [
        verdict_line(Verdict(*(assertion[key] for key in Verdict._fields)), assertion["chance"])
        for assertion in result["assertions"]
    ]


def _spread(figures: dict[str, float | None]) -> str:
    return ", ".join(f"{name} {ms(figures[name])}" for name in ("min", "p50", "p95", "p99", "max"))


def sample_lines(sample: dict[str, Any] | None) -> list[str]:
    """One failed request, and the start of its reply."""
    if sample is None:
        return []
    headers = "".join(f", {name}: {value}" for name, value in sample["headers"].items())
    lines = [f"{sample['request']} → {sample['status'] or 'no reply'}{headers}"]
    return [*lines, " ".join(sample["body"].split())] if sample["body"] else lines


def sections(result: Result) -> dict[str, list[str]]:
    """All that is said in words between the table and the assertions."""
    said: dict[str, list[str]] = {"Latency": [], "Throughput": [], "Failures": [], "Resource Usage": []}
    if result["successful_requests"]:
        said["Latency"].append(_spread(result["latency_ms"]))
        if result["service_time_ms"]:
            said["Latency"].append(f"Service time, without the wait to start: {_spread(result['service_time_ms'])}")
        said["Latency"].append(
            f"Apdex {result['apdex']['score']:.2f}, satisfied within {ms(result['apdex']['threshold_ms'])}"
        )
        said["Latency"] += (
            f"{phase['name']:<8} mean {ms(phase['mean_ms']):>7},"
            f" {max(0, phase['variance_share']):4.0%} of the variance,"
            f" {ms(phase['tail_ms']):>7} in the slowest 5%"
            + ("  ← makes the tail" if phase["name"] == result["tail_phase"] else "")
            for phase in result["phases"]
            if phase["mean_ms"] >= 0.005 or phase["name"] == result["tail_phase"]
        )
    if peak := result["peak"]:
        said["Throughput"].append(
            f"Peak: {peak['requests_per_s']:,.0f} req/s at t={peak['at_s']}s ({peak['stage']} phase)"
        )
    rate = format_size(result["received_bytes"] / (result["duration_s"] or 1))
    knee = (
        found := result["knee"]
    ) and f"{found['requests_per_s']:,.0f} req/s at about {found['load']:,.0f} {found['unit']}"
    said["Throughput"] += [f"Avg:  {result['requests_per_s']:,.0f} req/s, {rate}/s", f"Knee: {knee or 'none found'}"]
    for error in result["errors"]:
        said["Failures"].append(f"{error['count']:,} × {error['cause']}")
        said["Failures"] += (f"    {line}" for line in sample_lines(error["sample"]))
    if followed := result["redirects"]["followed"]:
        said["Throughput"].append(f"Redirects: {followed:,} followed, each as a part of its request")
    if result["errors"]:
        said["Failures"].append(f"They took: {_spread(result['failed_latency_ms'])}")
    usages = [("Server CPU", "server", "cpu_percent", "%"), ("Server Memory", "server", "memory_mb", "MB")]
    usages += [("Generator CPU", "generator", "cpu_percent", "%"), ("Generator lag", "generator", "lag_ms", "ms")]
    for title, whose, name, unit in usages:
        if usage := (result[whose] or {}).get(name):
            said["Resource Usage"].append(f"{title}: avg {usage['mean']:.0f}{unit}, peak {usage['peak']:.0f}{unit}")
    return {title: list(map(one_line, lines)) for title, lines in said.items() if lines}


def outcome_line(result: Result) -> Text:
    failed = sum(not assertion["passed"] for assertion in result["assertions"])
    if result["interrupted"] or result["generator"]["lost"]:
        return Text("⚠ INCOMPLETE  These are partial results.", "bold yellow")
    redirects = result["redirects"]["unexpected"]
    unfollowed = f"  {count(redirects, 'request')} got a redirect that was not followed." if redirects else ""
    if not result["passed"]:
        nothing = "No request succeeded" + (" after the setup." if result["successful_requests"] else ".")
        why = f"{failed} of {len(result['assertions'])} assertions" if failed else nothing
        return Text(f"✗ FAILED  {why}", "bold red").append(unfollowed, "not bold yellow")
    line = Text("✓ PASSED", "bold green") if result["assertions"] else Text("Done. There were no assertions.", "bold")
    share = result["failed_requests"] / result["total_requests"]
    line.append(f"  But {share:.1%} of the requests failed." if share >= 0.001 else "", "yellow")
    return line.append(unfollowed, "yellow")


def load_lines(result: Result) -> Iterator[Text]:
    yield from (Text(f"LOAD TEST RESULTS: {one_line(result['name'])}", "bold"), Text("━" * 60, "dim"))
    yield from (
        Text(f"\nTarget: {one_line(result['url'])}\n{headline(result)}"),
        Text("\nRequest Statistics:", "bold"),
        *boxed(endpoint_rows(result)),
    )
    lists = {title: list(map(Text, lines)) for title, lines in sections(result).items()}
    for title, lines in (lists | {"Assertions": verdict_lines(result)}).items():
        if lines:
            yield from [Text(f"\n{title}:", "bold"), *(Text("  ") + line for line in lines)]
    yield Text()
    yield from (Text(f"⚠ {one_line(note)}", "yellow") for note in result["notes"])
    yield outcome_line(result)


def load_junit(result: Result) -> str:
    from probar_tui.reports.junit import checks_junit

    cases = {
        assertion["name"]: [] if assertion["passed"] else [f"actual: {assertion['shown']}"]
        for assertion in result["assertions"]
    }
    is_whole = result["successful_requests"] and not (result["interrupted"] or result["generator"]["lost"])
    cases["the run"] = [] if is_whole else [outcome_line(result).plain]
    return checks_junit("load-test", cases, {"the run": [line.plain for line in load_lines(result)]})


def progress_line(second: Second, duration_s: float) -> str:
    clock = f"{min(second.at_s, duration_s):>{len(f'{duration_s:.0f}')}.0f}/{duration_s:.0f}s"
    figures = f"{count(round(second.users), 'user')} │ {second.requests_per_s:,.0f} req/s │ p95 {ms(second.p95_ms)}"
    return f"{clock} │ {shorten(one_line(second.stage), 16)} │ {figures} │ {second.failed:,} failed"


def comparison_lines(differences: Sequence[Difference], notes: Sequence[str]) -> Iterator[Text]:
    rows = [["Each second's", "Before", "After", "Change", f"{CONFIDENCE:.0%} interval", "Verdict"]]
    for name, before, after, interval, verdict in differences:
        form: Any = {"throughput": "{:,.0f}/s".format, "error_rate": "{:.2%}".format}.get(name, ms)
        scale = before if before and name != "error_rate" else 1
        change = "-" if before is None or after is None else f"{(after - before) / scale:+.1%}"
        bounds = " to ".join(f"{edge / scale:+.1%}" for edge in interval) if interval else "too few seconds"
        rows.append(
            [name, *("-" if figure is None else form(figure) for figure in (before, after)), change, bounds, verdict]
        )
    for line in boxed(rows):
        for word, style in _VERDICTS.items():
            line.highlight_words([f" {word} "], style)
        yield line
    yield from (Text(f"⚠ {note}", "yellow") for note in notes)
    verdicts = {difference.verdict for difference in differences}
    if verdicts & {"better", "worse"}:
        yield Text("The runs differ by more than their noise.", "bold")
    elif "same" in verdicts:
        yield Text(f"No difference is both beyond the noise and over {LEAST_CHANGE:.0%}.", "bold")
