"""A memory profile as text and JSON."""

from collections.abc import Iterator
from typing import Any

from rich.text import Text

from probar_tui.core.text import count, one_line
from probar_tui.core.units import format_size
from probar_tui.diagnosis.memory import Allocations, Growth, Memory
from probar_tui.reports.stacks import frame_json, stack_lines

SHOWN = 20
STACKS_SHOWN = 3
UNSEEN = "No WebAssembly memory was seen. One that a module neither imports nor exports cannot be measured."


def growth_text(growth: Growth) -> str:
    sizes = f"{format_size(growth.from_bytes):>8} -> {format_size(growth.to_bytes):<8}"
    during = one_line(
        growth.during
        + (f" at {growth.frame.place}" if growth.frame else "")
        + (f" in {growth.worker}" if growth.worker else "")
    )
    return (
        f"{f't={growth.at_ms / 1000:.1f}s:':<9}{sizes} (+{format_size(growth.to_bytes - growth.from_bytes)}) [{during}]"
    )


def memory_lines(memory: Memory | None, name: str = "") -> Iterator[Text]:
    if name:
        yield from (Text(f"MEMORY PROFILE: {one_line(name)}", "bold"), Text("━" * 40, "dim"))
    if memory is None:
        yield Text(UNSEEN, "yellow")
        return
    peak = next((growth for growth in memory.growth if growth.to_bytes == memory.peak_bytes), None)
    yield Text(f"Initial heap: {format_size(memory.initial_bytes)}")
    yield Text(
        f"Peak heap: {format_size(memory.peak_bytes)}"
        + (f" (at t={peak.at_ms / 1000:.1f}s during {one_line(peak.during)})" if peak else "")
    )
    yield Text(f"Current heap: {format_size(memory.current_bytes)}")
    if memory.in_use_bytes is not None:
        yield Text(f"In use: {format_size(memory.in_use_bytes)}")
    if memory.alert:
        yield Text(f"✗ {memory.alert}", "bold red")
    if memory.leak and not (memory.allocations and memory.allocations.leaks):
        yield Text(f"⚠ {memory.leak}", "yellow")
    if memory.allocations:
        yield from _allocation_lines(memory.allocations)
    if memory.growth:
        yield Text("Growth events" + (f" (the last {SHOWN})" if len(memory.growth) > SHOWN else "") + ":", "bold")
        yield from (Text(f"  {growth_text(growth)}") for growth in memory.growth[-SHOWN:])


def _allocation_lines(allocations: Allocations) -> Iterator[Text]:
    about = "about " if allocations.is_estimated else ""
    for place, leak in enumerate(allocations.leaks):
        amount = f"{about}{format_size(leak.live_bytes)} in {count(leak.count, 'block')}"
        yield Text(one_line(f"⚠ Leak: {amount}, and growing, allocated {leak.stack.headline}"), "bold yellow")
        if place < STACKS_SHOWN:
            yield from stack_lines(leak.stack)
    for kept in allocations.levelled_off[:STACKS_SHOWN]:
        amount = f"{about}{format_size(kept.live_bytes)} in {count(kept.count, 'block')}"
        yield Text(
            one_line(f"? {amount} grew, stopped, and was never freed: allocated {kept.stack.headline}"), "yellow"
        )
    if not allocations.leaks:
        yield (
            Text(f"? {allocations.unknown}", "yellow")
            if allocations.unknown
            else Text("✓ No allocation keeps growing.", "green")
        )


def _allocations_json(allocations: Allocations | None) -> dict[str, Any]:
    if allocations is None:
        return {}
    leaks = [
        {"live_bytes": leak.live_bytes, "count": leak.count, "frames": list(map(frame_json, leak.stack.frames))}
        for leak in allocations.leaks
    ]
    return {"leaks": leaks, "leaks_unknown": allocations.unknown or None, "leaks_estimated": allocations.is_estimated}


def memory_json(memory: Memory | None) -> dict[str, Any] | None:
    if memory is None:
        return None
    sizes = {
        key: getattr(memory, key)
        for key in ("initial_bytes", "peak_bytes", "current_bytes", "in_use_bytes", "threshold_bytes")
    }
    growth = [
        growth._asdict()
        | {
            "at_ms": round(growth.at_ms, 1),
            "worker": growth.worker or None,
            "frame": growth.frame and frame_json(growth.frame),
        }
        for growth in memory.growth
    ]
    return (
        sizes
        | _allocations_json(memory.allocations)
        | {"threshold_exceeded": bool(memory.alert), "leak": memory.leak or None, "growth": growth}
    )
