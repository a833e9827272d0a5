"""Holds the errors of a replay against those of its recording."""

from collections.abc import Iterator, Sequence

from probar_tui.replay.comparison import Comparison, error_piece
from probar_tui.replay.recording import Recording


def can_compare_errors(recording: Recording, changed_files: Sequence[str]) -> bool:
    """Version 1 kept none. But a playbook's run ended at its first, so one whose steps all passed had none.

    A person's visit may have had some. In a changed app, each is taken to be new.
    """
    if recording.version > 1:
        return True
    return all(mark.status != "failed" for mark in recording.marks) if recording.marks else bool(changed_files)


def error_differences(
    comparison: Comparison, recorded: Sequence[str], now: Sequence[str], *, is_the_end: bool
) -> Iterator[tuple[str, str]]:
    """Each one's name as a piece, and what to say of it. One that has not come yet is gone only at the end."""
    before, after = ({error_piece(text): text for text in texts} for texts in (recorded, now))
    for piece, text in after.items():
        if piece not in before and comparison.covers(piece):
            yield piece, f"a new error: {text}"
    for piece, text in before.items() if is_the_end else ():
        if piece not in after and comparison.covers(piece):
            yield piece, f"an error of the recording is gone: {text}"
