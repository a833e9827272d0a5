"""Calls of imports, steps, requests and memory on one line of time, in the Trace Event format that Perfetto opens."""

from dataclasses import dataclass
from itertools import count
from typing import Any

from probar_tui.diagnosis.visit import name_of
from probar_tui.instruments.messages import Calls

MAX_CALLS = 200_000
MAX_OTHERS = 50_000
MAX_IMPORTS = 5000


@dataclass
class ImportTotal:
    calls: int = 0
    total_ms: float = 0
    longest_ms: float = 0


class Trace:
    """Of a whole suite. Each run is a process in it, and each page and worker a thread."""

    def __init__(self) -> None:
        self.imports: dict[str, ImportTotal] = {}
        self.calls_kept = 0
        self._events: list[dict[str, Any]] = []
        self._runs, self._ids = count(1), count(1)
        self._threads: dict[tuple[int, str], int] = {}

    def begin_run(self, name: str) -> int:
        """Gives the run's number."""
        run = next(self._runs)
        self._events.append({"ph": "M", "name": "process_name", "pid": run, "args": {"name": name}})
        self._thread(run, "steps", "steps")
        return run

    def add_step(self, run: int, name: str, start_ms: float, end_ms: float, status: str) -> None:
        self._add(
            "X",
            "step",
            name,
            run,
            start_ms,
            tid=self._thread(run, "steps", "steps"),
            dur=round((end_ms - start_ms) * 1000),
            args={"status": status},
        )

    def add_memory(self, run: int, at_ms: float, size_bytes: int) -> None:
        self._add("C", "memory", "WebAssembly memory", run, at_ms, args={"bytes": size_bytes})

    def add_calls(self, run: int, context: str, worker: str, message: Calls) -> None:
        thread = self._thread(run, context, f"worker {name_of(worker)}" if worker else "page")
        for name, calls, total_ms, longest_ms in message.totals:
            if name in self.imports or len(self.imports) < MAX_IMPORTS:
                total = self.imports.setdefault(name, ImportTotal())
                total.calls, total.total_ms = total.calls + calls, total.total_ms + total_ms
                total.longest_ms = max(total.longest_ms, longest_ms)
        for name, start_ms, duration_ms in message.calls[: MAX_CALLS - self.calls_kept]:
            self.calls_kept += 1
            self._add("X", "import", name[:200], run, start_ms, tid=thread, dur=round(duration_ms * 1000))
        for url, start_ms, duration_ms in message.requests:  # They overlap, so they cannot be nested in a thread.
            shared = {"id": next(self._ids), "tid": thread}
            self._add("b", "request", name_of(url) or "/", run, start_ms, **shared)
            self._add("e", "request", name_of(url) or "/", run, start_ms + duration_ms, **shared)

    def document(self) -> dict[str, Any]:
        start_us = min((event["ts"] for event in self._events if "ts" in event), default=0)
        events = [event | {"ts": event["ts"] - start_us} if "ts" in event else event for event in self._events]
        return {"displayTimeUnit": "ms", "traceEvents": events}

    def _thread(self, run: int, context: str, name: str) -> int:
        if (run, context) not in self._threads:
            thread = self._threads[run, context] = len(self._threads) + 1
            self._events.append({"ph": "M", "name": "thread_name", "pid": run, "tid": thread, "args": {"name": name}})
        return self._threads[run, context]

    def _add(self, phase: str, category: str, name: str, run: int, at_ms: float, **more: object) -> None:
        if category == "import" or len(self._events) - self.calls_kept < MAX_OTHERS:
            self._events.append(
                {"ph": phase, "cat": category, "name": name, "pid": run, "ts": round(at_ms * 1000), **more}
            )
