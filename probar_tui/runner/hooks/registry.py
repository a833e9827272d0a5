"""The hooks that every run has. To add one, add its class here."""

from collections.abc import Callable

from probar_tui.runner.hook import RunHook
from probar_tui.runner.hooks import app_errors, mocks, storage, virtual_time
from probar_tui.runner.run import Run

HOOKS: tuple[Callable[[Run], RunHook], ...] = (
    storage.SharedStorage,
    app_errors.AppErrors,
    mocks.Mocks,
    virtual_time.VirtualTime,
)
