"""The rubric: 100 points in eight categories, and the grades."""

from typing import Literal, NamedTuple

from probar_tui.score import measures as m

GRADES = {"A": 90, "B": 80, "C": 70, "D": 60, "F": 0}


class Criterion(NamedTuple):
    name: str
    points: int
    measure: m.Measure
    effort: Literal["low", "medium", "high"]
    """Under an hour, up to four, or more."""
    suggestion: str


C = Criterion
RUBRIC = {
    "Playbook Coverage": (
        C("Playbook exists", 5, m.playbooks, "low", "Write a first playbook with `probar init`"),
        C("All states defined", 5, m.states, "medium", "Declare each of the app's states in a machine"),
        C("Invariants per state", 5, m.invariants, "medium", "Give every state an invariant"),
        C("Forbidden transitions", 3, m.forbidden, "low", "List what must never happen under `forbidden`"),
        C("Performance assertions", 2, m.time_budgets, "low", "Set `performance.max_transition_time_ms`"),
    ),
    "Pixel Testing": (
        C("Baseline snapshots exist", 5, m.snapshots, "low", "Add `snapshot: true` to a state, and run it"),
        C("Coverage of states", 5, m.pictured_states, "medium", "Take snapshots of four states in five"),
        C("Responsive variants", 3, m.screens, "low", "Take snapshots at mobile, tablet and desktop `viewports`"),
        C("Dark mode variants", 2, m.dark_mode, "low", "Take snapshots with `themes: [light, dark]`"),
    ),
    "GUI Interaction": (
        C("Click handlers tested", 5, m.buttons, "medium", "Click each of the app's buttons in a playbook"),
        C("Form inputs tested", 4, m.inputs, "medium", "Fill each of the app's inputs in a playbook"),
        C("Keyboard navigation", 3, m.keyboard, "low", "Check the tab order, and `press` a shortcut"),
        C("Touch events", 3, m.touch, "medium", "Test a `swipe`"),
    ),
    "Performance Benchmarks": (
        C("RTF target defined", 5, m.real_time_factor, "medium", "Define rtf(), and set `performance.rtf_target`"),
        C("Memory threshold", 4, m.memory, "low", "Set `performance.max_memory_mb`"),
        C("Latency targets", 4, m.latency, "low", "Assert `latency_p95` in a load scenario"),
        C("Baseline file exists", 2, m.baseline, "low", "Write baseline.json with `probar bench`"),
    ),
    "Deterministic Replay": (
        C("Happy path recording", 4, m.recorded("happy"), "low", "Record the main flow with `probar record`"),
        C("Error path recordings", 3, m.recorded("error"), "low", "Record a playbook that enters an error state"),
        C("Edge case recordings", 3, m.recorded("edge"), "medium", "Record extreme input, or a control at its limit"),
    ),
    "Cross-Browser": (
        C("Chrome tested", 3, m.browser("chromium", "Chrome"), "low", "Add chrome to `browsers`"),
        C("Firefox tested", 3, m.browser("firefox", "Firefox"), "low", "Add firefox to `browsers`"),
        C("Safari/WebKit tested", 3, m.browser("webkit", "WebKit"), "medium", "Add safari to `browsers`"),
        C("Mobile browser tested", 1, m.browser("mobile", "phone"), "low", "Add android to `browsers`"),
    ),
    "Accessibility": (
        C("ARIA labels", 3, m.accessible("labels"), "low", "Check labels with `accessible: true` on a state"),
        C("Color contrast", 3, m.accessible("contrast"), "medium", "Check `contrast` with `accessible`"),
        C("Screen reader flow", 2, m.accessible("reading_order"), "medium", "Check `reading_order` with `accessible`"),
        C("Focus indicators", 2, m.accessible("focus"), "low", "Check `focus` with `accessible`"),
    ),
    "Documentation": (
        C("Test README exists", 2, m.readme, "low", "Describe the tests in tests/README.md"),
        C("Test rationale documented", 2, m.rationale, "low", "Say in tests/README.md why each test is there"),
        C("Running instructions", 1, m.instructions, "low", "Give the command that runs them in tests/README.md"),
    ),
}


def grade_of(total: int) -> str:
    return next(grade for grade, least in GRADES.items() if total >= least)
