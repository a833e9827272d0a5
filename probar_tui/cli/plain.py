"""The front end with no screen: prints the workspace's events, and asks what to do with held requests."""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NoReturn

from probar_tui.cli.keyboard import read_line
from probar_tui.config.break_on import BreakOn
from probar_tui.config.project import CONFIG_NAME, Project
from probar_tui.core.errors import InputError
from probar_tui.core.text import one_line
from probar_tui.diagnosis.memory import MemoryGrew
from probar_tui.jobs.serve import Reopen, Superseded, Workspace
from probar_tui.lint.results import Linted
from probar_tui.reports.debuglog import DebugLog
from probar_tui.reports.lint import LintReport
from probar_tui.reports.printer import Printer, joined
from probar_tui.reports.serving import ServingReport, announce
from probar_tui.server.events import RequestHeld

_CHOICES = "[Enter] releases it, [f] fails it, [c] releases it and holds no more."


async def serve_plainly(project: Project, reopen: Reopen) -> NoReturn:
    """Serves until it is cancelled, and starts again each time that probar.yaml is saved."""
    while True:
        project = await _serve(_servable(project), lambda: _servable(reopen()))


def _servable(project: Project) -> Project:
    for spec in project.settings.break_on:
        if not BreakOn.parse([spec]).requests:
            raise InputError(f"--break-on {spec} needs a playbook.", "Use it with `probar test`, or give request=GLOB.")
    return project


async def _serve(project: Project, reopen: Reopen) -> Project:
    workspace, printer, settings = Workspace(project, reopen), Printer(), project.settings
    # A log file alone leaves the terminal as it is.
    traces_here = bool(settings.debug or settings.verbosity)
    report = None if traces_here else ServingReport(workspace, printer)
    log = DebugLog(workspace, printer.print if traces_here else None) if settings.tracing else None
    linting = LintReport(project.root, project.root)
    workspace.bus.subscribe(Linted, lambda event: printer.print(joined(linting.news(event))))
    superseded = asyncio.Event()
    workspace.bus.subscribe(Superseded, lambda _: superseded.set())
    async with workspace:
        with ExitStack() as stack:
            stack.callback(printer.stop)
            if settings.profiles_memory:
                stack.enter_context(_profiling(workspace, printer))
            if report:
                stack.callback(report.close)
            if log:
                stack.enter_context(log.writing())
            announce(workspace)
            printer.start()
            stack.callback(asyncio.create_task(_attend_holds(workspace, printer)).cancel)
            await superseded.wait()
            printer.print(((f"{CONFIG_NAME} has changed, so probar starts again.", "bold"),))
            return workspace.successor or project


@contextmanager
def _profiling(workspace: Workspace, printer: Printer) -> Iterator[None]:
    """Each growth as it comes, and the whole profile at the end."""
    from probar_tui.reports.memory import growth_text, memory_lines

    workspace.bus.subscribe(
        MemoryGrew, lambda event: printer.print((("MEMORY ", "magenta"), growth_text(event.growth)))
    )
    try:
        yield
    finally:
        lines = memory_lines(workspace.profile.summary(), workspace.project.root.name)
        printer.print(joined(((line.plain, str(line.style)),) for line in lines))


async def _attend_holds(workspace: Workspace, printer: Printer) -> NoReturn:
    holds, arrived = workspace.server.holds, asyncio.Event()
    workspace.bus.subscribe(RequestHeld, lambda _: arrived.set())
    while True:
        while not holds.waiting:
            arrived.clear()
            await arrived.wait()
        hold = holds.waiting[0]
        request = one_line(f"{hold.request.method} {hold.request.url}")
        printer.print((("PAUSED", "bold yellow"), f" {request} is held. {_CHOICES}"))
        line = await read_line()
        if line is None:
            printer.print((("There is no input to read, so requests are not held.", "yellow"),))
        if line is None or line.lower() in ("c", "continue"):
            holds.release_all()
        elif line.lower() in ("", "r", "release", "f", "fail"):
            hold.decide(release=not line.lower().startswith("f"))
