"""The hooks that every run has. To add one, add its class here."""

from collections.abc import Callable

from probar_tui.runner.hooks import memory, virtual_time
from probar_tui.runner.hooks.base import RunHook
from probar_tui.runner.run import Run

HOOKS: tuple[Callable[[Run], RunHook], ...] = (
    memory.MemoryProfiler,
    virtual_time.VirtualTime,
)
