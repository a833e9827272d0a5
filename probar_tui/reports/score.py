"""The score as text and as HTML, and its trend."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from rich.text import Text

from probar_tui.core.text import count, one_line, shorten
from probar_tui.reports import html
from probar_tui.reports.plot import plot
from probar_tui.reports.tables import boxed
from probar_tui.score.history import Entry
from probar_tui.score.rubric import GRADES
from probar_tui.score.scoring import Category, Judged, Recommendation, Score

MARKS = {"complete": ("✓", "green"), "partial": ("⚠", "yellow"), "missing": ("✗", "red")}
SHOWN = 5
_SCALE = "Grade Scale: A (90+), B (80-89), C (70-79), D (60-69), F (<60)"


def grade_style(score: Score) -> str:
    return "green" if score.total >= GRADES["B"] else "yellow" if score.total >= GRADES["D"] else "red"


def mark_of(judged: Judged) -> tuple[str, str]:
    if judged.points_earned == judged.points_possible:
        return MARKS["complete"]
    return MARKS["partial" if judged.points_earned else "missing"]


def advice(recommendation: Recommendation) -> str:
    gain = count(recommendation.potential_points, "point")
    return f"{recommendation.priority}. {recommendation.action} (+{gain}, {recommendation.effort} effort)"


def refusals(score: Score) -> list[str]:
    return [one_line(f"{refusal.file}: {refusal.reason}") for refusal in score.not_counted]


def _title(text: str) -> list[Text]:
    return [Text(one_line(text), "bold"), Text("━" * min(80, len(text)), "dim"), Text()]


def _status(category: Category) -> str:
    worst = max(category.criteria, key=lambda judged: judged.points_possible - judged.points_earned)
    return f"{MARKS[category.status][0]} " + ("All criteria met" if category.status == "complete" else worst.evidence)


def _rows(score: Score, width: int) -> list[list[str]]:
    rows = [
        [
            category.name,
            f"{category.score}/{category.max}",
            str(category.max),
            str(category.verified),
            shorten(one_line(_status(category)), width),
        ]
        for category in score.categories
    ]
    return [["Category", "Score", "Max", "Verified", "Status"], *rows]


def score_lines(score: Score, name: str, *, verbose: bool, width: int) -> Iterator[Text]:
    yield from _title(f"PROJECT TESTING SCORE: {name}")
    yield Text.assemble("Overall Score: ", (f"{score.total}/{score.max} ({score.grade})", f"bold {grade_style(score)}"))
    yield Text(f"Verified:      {score.verified}/{score.max}, backed by passing runs of the files as they are now\n")
    for line in boxed(_rows(score, max(24, width - 54)), left=(0, 4)):
        for mark, style in MARKS.values():
            line.highlight_words([mark], style)
        yield line
    yield Text(f"\n{_SCALE}", "dim")
    for category in score.categories if verbose else ():
        yield Text(f"\n{category.name}: {category.score}/{category.max}", "bold")
        for judged in category.criteria:
            points = f" {judged.name}: {judged.points_earned}/{judged.points_possible}, {judged.verified} verified"
            yield Text.assemble("  ", mark_of(judged), points, (f"\n      {one_line(judged.evidence)}", "dim"))
            if judged.suggestion:
                yield Text(f"      → {judged.suggestion}")
    for title, lines in (("Not counted:", refusals(score)), ("Not verified:", list(map(one_line, score.not_verified)))):
        shown = lines if verbose else lines[:SHOWN]
        if lines:
            yield Text(f"\n{title}", "bold")
        yield from (Text(f"  {line}") for line in shown)
        if shown != lines:
            yield Text(f"  and {len(lines) - SHOWN:,} more", "dim")
    if top := score.recommendations if verbose else score.recommendations[:3]:
        yield Text("\nRecommendations:" if verbose or len(top) < 2 else f"\nTop {len(top)} Recommendations:", "bold")
        yield from (Text(advice(recommendation)) for recommendation in top)


def _series(entries: Sequence[Entry]) -> tuple[html.Points, html.Points, float]:
    """A step along for each entry, since scores come in bursts. A lone one is drawn as a level line."""
    entries = [*entries] * (2 if len(entries) == 1 else 1)
    totals, verified = enumerate(entry.total for entry in entries), enumerate(entry.verified for entry in entries)
    return list(totals), list(verified), len(entries) - 1


def trend_chart(entries: Sequence[Entry], width: int, height: int) -> Text:
    totals, verified, end = _series(entries)
    in_a_day = entries[-1].at - entries[0].at < timedelta(days=1)

    def label(place: float) -> str:
        if len(entries) == 1 and place < end:
            return ""
        at = entries[min(round(place), len(entries) - 1)].at.astimezone()
        return f"{at:%H:%M}" if in_a_day else f"{at:%b} {at.day}"

    return plot({"cyan": totals, "magenta": verified}, end, (), width, height, top=100, label=label)


def change(entries: Sequence[Entry]) -> str:
    if len(entries) < 2:
        return "the first score"
    older = [entry for entry in entries if entries[-1].at - entry.at >= timedelta(days=7)]
    then = older[-1] if older else entries[0]
    return f"{entries[-1].total - then.total:+} since {then.at.astimezone():%b} {then.at.astimezone().day}"


def trend_lines(entries: Sequence[Entry], name: str, target: int | None, width: int) -> Iterator[Text]:
    yield from _title(f"SCORE TREND: {name}")
    yield trend_chart(entries, min(width, 100) - 1, 12)
    yield Text.assemble(("      ⠒⠒ total", "cyan"), ("   ⠒⠒ verified\n", "magenta"))
    now = entries[-1].total
    yield Text(f"Current: {now}/100 ({change(entries)})")
    if target := target or min((least for least in GRADES.values() if least > now), default=0):
        yield Text(f"Target:  {target}/100" + (f", {target - now} to go" if target > now else ", met"))


def score_html(score: Score, name: str, entries: Sequence[Entry]) -> str:
    parts = [html.listing(score.summary, [_SCALE]), html.table(_rows(score, 200))]
    parts.append(html.listing("Recommendations", map(advice, score.recommendations)))
    if len(entries) > 1:
        totals, verified, end = _series(entries)
        parts.append(
            html.grid([html.chart(f"Trend: {change(entries)}", {"total": totals, "verified": verified}, end, {}, "")])
        )
    sections = (
        html.listing(
            f"{category.name}: {category.score}/{category.max}",
            (
                f"{mark_of(judged)[0]} {judged.name}: {judged.points_earned}/{judged.points_possible},"
                f" {judged.verified} verified\n"
                f"     {judged.evidence}"
                for judged in category.criteria
            ),
        )
        for category in score.categories
    )
    parts += [
        html.grid(sections),
        html.listing("Not counted", refusals(score)),
        html.listing("Not verified", score.not_verified),
    ]
    return html.document(f"Project testing score: {name}", parts)
