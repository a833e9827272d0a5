"""What a replay found, and all that it did not compare."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from rich.text import Text

from probar_tui.core.errors import short_path
from probar_tui.core.text import count, one_line
from probar_tui.core.units import format_ms, format_size
from probar_tui.jobs.export import Exported
from probar_tui.replay.playback import Replayed
from probar_tui.replay.recording import Recording
from probar_tui.reports import runs


def replay_lines(replayed: Replayed) -> Iterator[Text]:
    recording, run = replayed.recording, replayed.run
    pace = f"{format_ms(recording.duration_ms)} replayed in {format_ms(run.duration_ms)}, {run.browser}"
    if replayed.divergence:
        frame, what = replayed.divergence
        yield Text.assemble((f"✗ Diverged at frame {frame:,}: ", "bold red"), one_line(what))
    elif replayed.identical:
        yield Text.assemble(
            ("✓ Replay identical", "bold green"), f" at {count(replayed.compared, 'checkpoint')}", (f"  {pace}", "dim")
        )
    elif run.status == "failed":
        yield Text("✗ The replay stopped at a failure, before its end.", "bold red")
    else:
        yield Text(
            "! The replay compared nothing or did not reach its end, so it is not known to be identical.", "bold yellow"
        )
    compared = "the page's markup, text and fields" + (", and WebAssembly memory" if replayed.has_memory else "")
    yield Text(
        f"  Compared: {compared if replayed.compared or replayed.divergence else 'nothing'}. Not canvas pixels.", "dim"
    )
    notes = [f"Not controlled in this app: {', '.join(recording.uncontrolled)}."] if recording.uncontrolled else []
    if replayed.changed_files:
        notes.append(f"Changed since it was recorded: {', '.join(replayed.changed_files[:10])}.")
    if recording.browser != run.browser:
        notes.append(f"It was recorded in {recording.browser}.")
    notes += [
        f"'{mark.id}' failed in the recording, and --step goes there: {mark.message}"
        for mark in recording.marks
        if mark.status == "failed"
    ]
    yield from (Text(f"  {one_line(note)}", "yellow") for note in notes)
    for step in run.steps:
        yield from runs.step_lines(step) if step.status in ("failed", "unsupported") else ()
    if run.coverage and run.status == "passed":
        yield Text.assemble(("✓ The assertions hold", "bold green"), f" through {runs.coverage_summary(run.coverage)}")
        yield Text("  Not checked: its steps, its time budgets, and transitions that stay in one state.", "dim")


def replay_json(replays: Sequence[Replayed]) -> dict[str, Any]:
    diverged = next((replay.divergence for replay in replays if replay.divergence), None)
    return {
        "identical": all(replay.identical for replay in replays),
        "divergence": diverged and diverged._asdict(),
        "passed": all(replay.passed for replay in replays),
        "uncontrolled": replays[0].recording.uncontrolled,
        "changed_files": replays[0].changed_files,
        "duration_ms": replays[0].recording.duration_ms,
        "runs": [
            {
                "identical": replay.identical,
                "divergence": replay.divergence and replay.divergence._asdict(),
                "checkpoints": replay.compared,
                **run,
            }
            for replay, run in zip(replays, runs.runs_json([replayed.run for replayed in replays])["runs"], strict=True)
        ],
    }


def recorded_lines(recording: Recording, path: Path) -> Iterator[Text]:
    inputs = count(sum(len(document.deliveries("input")) for document in recording.documents()), "input event")
    name, size = one_line(short_path(path.absolute())), format_size(path.stat().st_size)
    yield Text.assemble(
        ("✓ Recorded ", "bold green"), f"{format_ms(recording.duration_ms)} and {inputs} in {name} ({size})"
    )
    if recording.uncontrolled:
        yield Text(f"  Not controlled in a replay: {', '.join(recording.uncontrolled)}.", "dim")
    if recording.variables:
        yield Text(f"  To replay it, set {', '.join(recording.variables)}.", "yellow")


def exported_lines(exported: Exported | None) -> Iterator[Text]:
    if exported is None:
        return
    name = one_line(short_path(exported.path.absolute()))
    if exported.failure:
        yield Text(f"✗ Wrote {name}, which does not pass yet: {one_line(exported.failure)}", "red")
    else:
        yield Text.assemble(("✓ Wrote ", "bold green"), f"{name}, and it passes.")
