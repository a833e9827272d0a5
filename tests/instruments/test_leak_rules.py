"""Which shapes of growth are leaks."""

import pytest

from probar_tui.core.frames import Stack
from probar_tui.instruments.leaks import LeakFinder
from probar_tui.instruments.messages import read_message


@pytest.mark.parametrize(
    ("levels", "actions", "expected"),
    [
        ([2 ** second.bit_length() for second in range(1, 30)], "a" * 29, "leak"),
        ([*range(1, 11), *[10] * 8], "a" * 10 + "b" * 8, "leak"),
        ([*range(1, 9), *[8] * 20], "a" * 28, "levelled off"),
        ([1, 2, 4, 8, 16, *[16] * 25], "a" * 30, "levelled off"),
        ([1, 5, 1, 5, 1, 5, 1, 5], "a" * 8, "nothing"),
    ],
    ids=["a vector", "other work afterwards", "a cache", "a vector that is full early", "scratch space"],
)
def test_the_verdict_on(monkeypatch, levels, actions, expected):
    finder, now_s = LeakFinder(), 1
    monkeypatch.setattr("time.time", lambda: now_s)
    facts = {"type": "instance", "mark": "a", "words": 0, "has_allocator": True, "is_shared": False}
    finder.hear("page", read_message(facts))
    for level, action in zip(levels, actions, strict=True):
        now_s += 1
        finder.note_action(action)
        facts = {"type": "live", "at": now_s * 1000 + 1, "levels": [[0, level, level, ""]], "is_sampled": False}
        finder.hear("page", read_message(facts))
    found = finder.summary(lambda _trace: Stack(), now_s * 1000 + 2)
    assert ("leak" if found.leaks else "levelled off" if found.levelled_off else "nothing") == expected
