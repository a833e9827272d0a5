"""What `probar init` wrote, or why it wrote nothing."""

from collections.abc import Iterator

from probar_tui.core.errors import short_path
from probar_tui.core.text import one_line
from probar_tui.jobs.init import InitResult


def init_lines(result: InitResult) -> Iterator[str]:
    if result.loaded_no_module:
        yield "\nNothing was written, since no single click made the page load a module."
        return
    if result.trial is None:
        yield "\nNothing was written. Run `probar init` again when the app starts."
        return
    if not result.passed:
        why = next((step.message for step in result.trial.steps if step.status != "passed"), "It was interrupted.")
        yield one_line(f"The app did not start the same way twice, so nothing was written. {why}")
        return
    for path, is_written in result.files.items():
        yield one_line(f"Wrote {short_path(path)}" if is_written else f"Kept your {short_path(path)}")
