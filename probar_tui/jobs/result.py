"""What every job's result says."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class JobResult:
    """How a job ended. One that could not start, as on bad input, raises a `ProbarError` instead."""

    passed: bool
    interrupted: bool = False
    setup_failed: bool = False
    """A browser, a server or a generator gave out, which is no fault of the app."""
