"""What a replay found, and all that it did not compare."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from rich.text import Text

from probar_tui.core.errors import short_path
from probar_tui.core.text import count, one_line
from probar_tui.core.units import format_ms, format_size
from probar_tui.jobs.export import Exported
from probar_tui.replay.recording import Recording
from probar_tui.replay.verdict import RecordedFailure, Replayed
from probar_tui.reports import runs
from probar_tui.reports.steps import note_text

SHOWN_LEFT_OUT = 8
_LEVELS = {"page": "the page", "canvas": "canvas pixels", "memory": "WebAssembly memory"}


def _failure_lines(failure: RecordedFailure) -> Iterator[Text]:
    heading = {
        True: ("The same failure came again: ", "bold red"),
        False: ("The recorded failure did not come again: ", "bold green"),
        None: ("It is not known whether the failure came again; run its playbook: ", "bold yellow"),
    }
    yield Text.assemble(heading[failure.came_again], one_line(failure.message))
    yield from (Text(f"    {note_text(note)}", "red") for note in failure.details)


def compared_lines(replayed: Replayed) -> Iterator[Text]:
    """What was compared, what was not, and how the recording was followed."""
    compared = [_LEVELS[level] for level in replayed.compared] + (["errors"] if replayed.compares_errors else [])
    yield Text(f"  Compared: {', '.join(compared) or 'nothing'}.", "dim")
    by_reason = defaultdict(list)
    for what, why in replayed.left_out:
        by_reason[why].append(what)
    for why, whats in by_reason.items():
        more = f" and {len(whats) - SHOWN_LEFT_OUT} more" if len(whats) > SHOWN_LEFT_OUT else ""
        yield Text(one_line(f"  Left out: {', '.join(whats[:SHOWN_LEFT_OUT])}{more} ({why})."), "yellow")
    if replayed.followed == "inputs":
        because = f", since {replayed.left_tape}" if replayed.left_tape else ""
        yield Text(one_line(f"  Followed: the recorded inputs, with real events{because}."), "yellow")


def compared_json(replayed: Replayed) -> dict[str, Any]:
    return {
        "compared": [*replayed.compared, *(["errors"] if replayed.compares_errors else [])],
        "left_out": [left_out._asdict() for left_out in replayed.left_out],
        "followed": replayed.followed,
    }


def replay_lines(replayed: Replayed) -> Iterator[Text]:
    recording, run = replayed.recording, replayed.run
    pace = f"{format_ms(recording.duration_ms)} replayed in {format_ms(run.duration_ms)}, {run.browser}"
    if replayed.failure:
        yield from _failure_lines(replayed.failure)
    if replayed.divergence:
        frame, what = replayed.divergence
        yield Text.assemble((f"✗ Diverged at frame {frame:,}: ", "bold red"), one_line(what))
    elif replayed.identical:
        yield Text.assemble(
            ("✓ Replay identical", "bold green"),
            f" at {count(replayed.checkpoints, 'checkpoint')}",
            (f"  {pace}", "dim"),
        )
    elif run.status == "failed":
        yield Text("✗ The replay stopped at a failure, before its end.", "bold red")
    elif replayed.reached_the_end and replayed.unchecked:
        levels = " and ".join(_LEVELS[level] for level in replayed.unchecked)
        yield Text(f"! --compare names {levels}, and nothing of that could be compared.", "bold yellow")
    elif replayed.reached_the_end:
        yield Text("! Nothing is left to compare, so the replay is not known to be identical.", "bold yellow")
    else:
        yield Text(
            "! The replay compared nothing or did not reach its end, so it is not known to be identical.", "bold yellow"
        )
    yield from compared_lines(replayed)
    notes = [f"Not controlled in this app: {', '.join(recording.uncontrolled)}."] if recording.uncontrolled else []
    if replayed.divergence and replayed.other_port:
        notes.append(f"It was recorded at port {recording.port}, and an app may keep its own address in memory.")
    if replayed.divergence and recording.version > 1 and not recording.unstable:
        notes.append("Nothing was learned of what is unstable in this app: `probar record` does that.")
    if replayed.changed_files:
        notes.append(f"Changed since it was recorded: {', '.join(replayed.changed_files[:10])}.")
    if recording.browser != run.browser:
        notes.append(f"It was recorded in {recording.browser}.")
    notes += [
        f"'{mark.id}' failed in the recording, and --step goes there."
        for mark in recording.marks
        if mark.status == "failed"
    ]
    yield from (Text(f"  {one_line(note)}", "yellow") for note in notes)
    for step in run.steps:
        if step.status in ("failed", "unsupported"):
            yield from runs.step_lines(step)
    if run.coverage and run.status == "passed":
        yield Text.assemble(("✓ The assertions hold", "bold green"), f" through {runs.coverage_summary(run.coverage)}")
        yield Text("  Not checked: its steps, its time budgets, and transitions that stay in one state.", "dim")


def replay_json(replays: Sequence[Replayed]) -> dict[str, Any]:
    diverged = next((replay.divergence for replay in replays if replay.divergence), None)
    return {
        "identical": all(replay.identical for replay in replays),
        "divergence": diverged and diverged._asdict(),
        "passed": all(replay.passed for replay in replays),
        **compared_json(replays[0]),
        "failure": replays[0].failure and replays[0].failure._asdict(),
        "uncontrolled": replays[0].recording.uncontrolled,
        "changed_files": replays[0].changed_files,
        "duration_ms": replays[0].recording.duration_ms,
        "runs": [
            {
                "identical": replay.identical,
                "divergence": replay.divergence and replay.divergence._asdict(),
                "checkpoints": replay.checkpoints,
                **compared_json(replay),
                **run,
            }
            for replay, run in zip(replays, runs.runs_json([replayed.run for replayed in replays])["runs"], strict=True)
        ],
    }


def recorded_lines(recording: Recording, path: Path, trial: Replayed | None) -> Iterator[Text]:
    inputs = count(sum(len(document.deliveries("input")) for document in recording.documents()), "input event")
    name, size = one_line(short_path(path.absolute())), format_size(path.stat().st_size)
    has_failed = any(recording.errors.values()) or any(mark.status == "failed" for mark in recording.marks)
    yield Text.assemble(
        ("Recorded a failure: ", "bold yellow") if has_failed else ("✓ Recorded ", "bold green"),
        f"{format_ms(recording.duration_ms)} and {inputs} in {name} ({size})",
    )
    if recording.uncontrolled:
        yield Text(f"  Not controlled in a replay: {', '.join(recording.uncontrolled)}.", "dim")
    if trial and not trial.identical:
        reason = trial.divergence.what if trial.divergence else "nothing steady is left to compare"
        reason = trial.run.trouble.message if trial.run.trouble and not trial.divergence else reason
        yield Text(one_line(f"  It does not replay, even on the unchanged app: {reason.rstrip('.')}."), "bold yellow")
    if trial:
        yield from compared_lines(trial)
    if recording.variables:
        yield Text(f"  To replay it, set {', '.join(recording.variables)}.", "yellow")


def exported_lines(exported: Exported | None) -> Iterator[Text]:
    if exported is None:
        return
    name = one_line(short_path(exported.path.absolute()))
    if exported.failure:
        yield Text(f"✗ Wrote {name}, which does not pass yet: {one_line(exported.failure)}", "red")
    elif not exported.assertions:
        yield Text(f"! Wrote {name}. It runs, but asserts nothing: add an 'assert' of what must be true.", "yellow")
    else:
        yield Text.assemble(("✓ Wrote ", "bold green"), f"{name}, and it passes.")
    if exported.omitted:
        yield Text(f"  Not in it: {', '.join(exported.omitted)}. Add what it needs of them.", "yellow")
