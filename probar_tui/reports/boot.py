"""Whether an app started, as text and JSON."""

from collections.abc import Iterator
from typing import Any

from rich.text import Text

from probar_tui.core.text import one_line, printable
from probar_tui.core.units import format_ms
from probar_tui.diagnosis.boot import NAMELESS, Boot
from probar_tui.reports.memory import memory_json, memory_lines
from probar_tui.reports.serving import CONSOLE_STYLES
from probar_tui.reports.stacks import stack_json, stack_lines
from probar_tui.reports.steps import allowed_lines, indented

SHOWN_LINES = 15


def boot_lines(boot: Boot) -> Iterator[Text]:
    for found in boot.problems:
        cause, remedy = one_line(found.problem.message), printable(found.problem.hint)
        yield Text.assemble(
            (f"✗ {cause}", "bold red"), "\n" if "\n" in remedy else " ", remedy, (f" [{found.code}]", "dim")
        )
        yield from stack_lines(found.stack)
    if boot.passed:
        isolation = "cross-origin isolated" if boot.isolated else "not isolated"
        yield Text.assemble(("✓ The app starts", "bold green"), f" in {format_ms(boot.boot_ms or 0)}, {isolation}.")
    for found in boot.warnings:
        yield Text.assemble((f"⚠ {one_line(found.problem.message)}", "yellow"), " ", one_line(found.problem.hint))
    yield from indented(allowed_lines(boot.allowed_errors), 2)
    # Libraries make tiny modules of their own, to test the browser or to wrap a callback.
    for name, worker in [module for module in boot.modules if module[0] != NAMELESS] or boot.modules:
        place = {"": "", "a blob": " in a Blob's worker"}.get(worker, f" in the worker {worker}")
        yield Text(one_line(f"  Instantiated {name}{place}"), "dim")
    if boot.profiled:
        yield from (Text(), *memory_lines(boot.memory, next((name for name, _ in boot.modules), "the page")))
    distinct = {(line.source, line.text, line.stack): line for line in boot.console}
    shown = [line for line in distinct.values() if not boot.passed or line.level == "error"]
    if shown:
        yield Text(
            "\nConsole" + (f" (the first {SHOWN_LINES} lines)" if len(shown) > SHOWN_LINES else "") + ":", "bold"
        )
    for line in shown[:SHOWN_LINES]:
        text = Text(
            printable((f"[{line.source}] " if line.source else "") + line.text), CONSOLE_STYLES.get(line.level, "")
        )
        is_told = any(line.stack.headline == found.stack.headline for found in boot.problems)
        yield from indented([text, *(() if is_told else stack_lines(line.stack, with_source=False))], 2)


def boot_json(boot: Boot) -> dict[str, Any]:
    return {
        "passed": boot.passed,
        **{
            key: [
                {
                    "code": diagnosed.code,
                    "message": diagnosed.problem.message,
                    "hint": diagnosed.problem.hint,
                    **stack_json(diagnosed.stack),
                }
                for diagnosed in found
            ]
            for key, found in (("problems", boot.problems), ("warnings", boot.warnings))
        },
        "memory": memory_json(boot.memory),
        "allowed_errors": dict(boot.allowed_errors),
        "url": boot.url,
        "boot_ms": boot.boot_ms and round(boot.boot_ms),
        "isolated": boot.isolated,
        "modules": [{"name": name, "worker": worker or None} for name, worker in boot.modules],
        "console": [
            {"level": logged.level, "text": logged.text, "worker": logged.source or None, "stack": logged.stack.texts}
            for logged in boot.console
        ],
    }
