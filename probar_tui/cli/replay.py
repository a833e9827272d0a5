"""`probar replay`: plays a recording against the app as it is now."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from probar_tui.cli.next_command import suggest
from probar_tui.cli.options import FILE, browsers_option, new_file, root_option, spelled, timeout_option, url_option
from probar_tui.cli.output import as_json, deliver_lines, exit_code, has_terminal, output_options
from probar_tui.core.errors import ExitCode
from probar_tui.reports.commands import app_flags, command_line

if TYPE_CHECKING:
    from probar_tui.jobs.replay import Options


def _levels(text: str) -> tuple[str, ...]:
    levels = tuple(word.strip().lower() for word in text.split(","))
    for level in levels:
        if level not in ("page", "canvas", "memory"):
            raise ValueError(f"there is no level '{level}'; use page, canvas or memory")
    return levels


@click.command("replay")
@click.argument("file", type=FILE)
@root_option
@url_option
@browsers_option
@click.option("--assertions", type=FILE, metavar="PLAYBOOK", help="Hold the replay to this playbook's machine.")
@click.option(
    "--compare",
    metavar="page,canvas,memory",
    callback=spelled(_levels),
    help="What to compare besides errors. Without it, all that can be expected to agree.",
)
@click.option("--step", is_flag=True, help="Step through it in the debugger, forwards and back.")
@click.option("--no-tui", is_flag=True, help="Step at a plain prompt, not in the dashboard.")
@click.option("--headed", is_flag=True, help="Show the browser's window.")
@click.option("--export-playbook", callback=new_file, type=FILE, help="Write what was done as a playbook too.")
@timeout_option
@output_options()
def command(file: Path, format_name: str, report: tuple[Path, ...], **flags: Any) -> int:
    """Replay FILE under probar's own clock, and say whether it is identical or where it diverges.

    \b
    Examples:
      probar replay recordings/bug.probar-recording --assertions playbooks/app.yaml
      probar replay .probar/runs/app/failure.probar-recording --step
    """
    from probar_tui.cli import running
    from probar_tui.cli.progress import progress_bus
    from probar_tui.cli.prompt import attended
    from probar_tui.jobs import replay
    from probar_tui.jobs.assembly import RunStarted
    from probar_tui.reports.console import console
    from probar_tui.reports.replay import exported_lines, replay_json, replay_lines
    from probar_tui.reports.transcript import follow_debugger

    options = replace(
        replay.open_replay(file, **{name: flags[name] for name in ("assertions", "root", "url", "timeout_ms")}),
        browsers=flags["browsers"] or ("chrome",),
        compare=flags["compare"] or (),
        step=flags["step"],
        headed=flags["headed"],
        export_playbook=flags["export_playbook"],
    )
    bus, out = progress_bus(), console(stderr=format_name != "text")
    if options.step and has_terminal() and not flags["no_tui"]:
        running.run(replay.prepare(options, bus))
        return _step_in_dashboard(options)

    def started(event: RunStarted) -> None:
        if event.debugger:
            follow_debugger(event.debugger, lambda lines: out.print(*lines, sep="\n"))

    bus.subscribe(RunStarted, started)
    result = running.run(attended(replay.run(options, bus), bus, out))
    lines = [
        *(line for replayed in result.replays for line in replay_lines(replayed)),
        *exported_lines(result.exported),
    ]
    deliver_lines(format_name, report, lines, json=lambda: as_json(replay_json(result.replays)))
    has_failure = any(
        replayed.divergence or (replayed.failure and replayed.failure.came_again) for replayed in result.replays
    )
    if has_failure and not options.step:
        suggest("step through it", command_line(["replay", file, *app_flags(flags["root"], flags["url"]), "--step"]))
    return exit_code(result)


def _step_in_dashboard(options: "Options") -> int:
    from probar_tui.cli import running
    from probar_tui.debugger.breakpoints import Breakpoints
    from probar_tui.tui.app import run_dashboard
    from probar_tui.tui.tabs.debugger.launch import Launch

    launch = Launch(
        [options.as_playbook()], "step", Breakpoints(), url=options.url, headed=options.headed, replay=options
    )
    code = running.run(run_dashboard(options.project.having(port=0, build=""), launch))
    passed = [result.status for result in launch.results.values()] == ["passed"]
    return code or (ExitCode.OK if passed else ExitCode.FAILED)
