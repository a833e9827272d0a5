"""A memory profile as text and JSON."""

from collections.abc import Iterator
from typing import Any

from rich.text import Text

from probar_tui.core.text import one_line
from probar_tui.core.units import format_size
from probar_tui.diagnosis.memory import Growth, Memory

SHOWN = 20
UNSEEN = "No WebAssembly memory was seen. One that a module neither imports nor exports cannot be measured."


def growth_text(growth: Growth) -> str:
    sizes = f"{format_size(growth.from_bytes):>8} -> {format_size(growth.to_bytes):<8}"
    during = one_line(growth.during + f" in {growth.worker}" * bool(growth.worker))
    return (
        f"{f't={growth.at_ms / 1000:.1f}s:':<9}{sizes} (+{format_size(growth.to_bytes - growth.from_bytes)}) [{during}]"
    )


def memory_lines(memory: Memory | None, name: str = "") -> Iterator[Text]:
    yield from (Text(f"MEMORY PROFILE: {one_line(name)}", "bold"), Text("━" * 40, "dim")) if name else ()
    if memory is None:
        yield Text(UNSEEN, "yellow")
        return
    peak = next((one for one in memory.growth if one.to_bytes == memory.peak_bytes), None)
    yield Text(f"Initial heap: {format_size(memory.initial_bytes)}")
    yield Text(
        f"Peak heap: {format_size(memory.peak_bytes)}"
        + (f" (at t={peak.at_ms / 1000:.1f}s during {one_line(peak.during)})" if peak else "")
    )
    yield Text(f"Current heap: {format_size(memory.current_bytes)}")
    if memory.in_use_bytes is not None:
        yield Text(f"In use: {format_size(memory.in_use_bytes)}")
    yield from [Text(f"✗ {memory.alert}", "bold red")] * bool(memory.alert)
    yield from [Text(f"⚠ {memory.leak}", "yellow")] * bool(memory.leak)
    if memory.growth:
        yield Text("Growth events" + f" (the last {SHOWN})" * (len(memory.growth) > SHOWN) + ":", "bold")
        yield from (Text(f"  {growth_text(one)}") for one in memory.growth[-SHOWN:])


def memory_json(memory: Memory | None) -> dict[str, Any] | None:
    if memory is None:
        return None
    sizes = {
        key: getattr(memory, key)
        for key in ("initial_bytes", "peak_bytes", "current_bytes", "in_use_bytes", "threshold_bytes")
    }
    growth = [one._asdict() | {"at_ms": round(one.at_ms, 1), "worker": one.worker or None} for one in memory.growth]
    return sizes | {"threshold_exceeded": bool(memory.alert), "leak": memory.leak or None, "growth": growth}
