"""The debugger's plain prompt. Its answers come from the terminal or from a pipe."""

import asyncio
import os
from collections.abc import Awaitable, Iterable
from typing import TypeVar

from rich.console import Console
from rich.text import Text

from probar_tui.cli.keyboard import read_line
from probar_tui.config.break_on import CodePlace
from probar_tui.core.editor import edit
from probar_tui.core.errors import ProbarError
from probar_tui.core.events import Bus
from probar_tui.core.text import did_you_mean, one_line, printable
from probar_tui.debugger.commands import MOVES, Command
from probar_tui.debugger.controller import Debugger
from probar_tui.debugger.pauses import Pause, Paused, PlaybookReloaded, WentBack
from probar_tui.debugger.source.stop import Stop
from probar_tui.jobs.assembly import RunEnded, RunStarted
from probar_tui.reports import stops
from probar_tui.reports.console import problem_text
from probar_tui.reports.pauses import HELP, pause_lines, question, went_back_line
from probar_tui.reports.steps import indented

T = TypeVar("T")

_COMMANDS = {
    **{command.value: command for command in Command},
    "": Command.STEP,
    "n": Command.STEP,
    "c": Command.CONTINUE,
    "r": Command.RETRY,
    "s": Command.SKIP,
    "f": Command.FAIL_REQUEST,
    "y": Command.REPEAT,
    "q": Command.STOP,
    "quit": Command.STOP,
}
_MOVES = {"n": Command.NEXT_LINE, "i": Command.INTO, "o": Command.OUT} | {command.value: command for command in MOVES}


class Prompt:
    """Prints each pause of the debugger, and reads the user's command."""

    def __init__(self, debugger: Debugger, out: Console) -> None:
        self._debugger, self._out, bus = debugger, out, debugger.runner.bus
        self._paused = asyncio.Event()
        bus.subscribe(Paused, lambda _: self._paused.set())
        bus.subscribe(WentBack, lambda event: out.print(went_back_line(event)))
        bus.subscribe(PlaybookReloaded, self._on_reload)

    async def attend(self) -> None:
        """Answers every pause, until it is cancelled."""
        while True:
            await self._paused.wait()
            self._paused.clear()
            if (pause := self._debugger.pause) and pause.stop:
                self._out.print(
                    Text(f"\nPaused: {one_line(pause.reason)}", "bold red" if pause.stop.is_trap else "bold cyan")
                )
                await self._show_frame(pause.stop)
            elif pause:
                self._print(pause_lines(self._debugger, pause, await self._debugger.watched()))
            while (pause := self._debugger.pause) and not self._paused.is_set():
                self._out.print(f"\n{question(pause)} ", end="")
                line = await read_line()
                if line is None or not os.isatty(0):
                    self._out.print(one_line(line or ""))
                if line is None:
                    self._out.print("There is no more input, so the run goes on without pausing.", style="yellow")
                    self._debugger.mode = "off"
                    self._debugger.resume(Command.CONTINUE)
                elif self._debugger.pause:
                    await self._obey(line, self._debugger.pause)

    async def _obey(self, line: str, pause: Pause) -> None:
        word, _, rest = line.partition(" ")
        word, rest, debugger = word.lower(), rest.strip(), self._debugger
        if pause.stop and await self._obey_in_module(word, rest, pause.stop):
            return
        if word in _COMMANDS and not rest:
            if _COMMANDS[word] in pause.commands:
                debugger.resume(_COMMANDS[word])
            else:
                self._out.print(f"There is nothing to {_COMMANDS[word]} here.")
        elif word in ("p", "print") and rest:
            self._out.print(printable(await debugger.evaluate(rest)))
        elif word in ("w", "watch") and rest:
            debugger.toggle_watch(rest)
            self._print(Text(one_line(f"Watch: {source} → {value}")) for source, value in await debugger.watched())
        elif word in ("<", "back", "u", "j", "jump"):
            self._go_back(rest, jumping=word.startswith("j"))
        elif word in ("a", "accept") and pause.failure and pause.failure.mismatch:
            debugger.accept_snapshot()
        elif word in ("t", "take"):
            self._take(rest)
        elif word in ("b", "break") and rest:
            await self._toggle(rest)
        elif word in ("e", "edit"):
            await self._edit(pause)
        else:
            keys = stops.HELP if pause.stop else HELP
            self._out.print(keys if word in ("?", "h", "help") else f"'{one_line(line)}' is not a command.\n{keys}")

    async def _obey_in_module(self, word: str, rest: str, stop: Stop) -> bool:
        """False for a command that is the same in any pause."""
        if word in _MOVES and not rest:
            if stop.is_trap:
                self._out.print("The module cannot go on from a trap. Press c to let it unwind.")
            else:
                self._debugger.resume(_MOVES[word])
        elif word in ("bt", "where"):
            self._print(stops.frame_line(stop, number) for number in range(len(stop.stack.frames)))
        elif word in ("v", "variables"):
            self._print(stops.variable_lines(await stop.variables(), self._debugger.run.variables.mask))
        elif word in ("f", "frame"):
            if rest in map(str, range(len(stop.stack.frames))):
                stop.selected = int(rest)
                await self._show_frame(stop)
            else:
                self._out.print(f"Give a frame's number, from 0 to {len(stop.stack.frames) - 1}; bt lists them.")
        else:
            return False
        return True

    async def _show_frame(self, stop: Stop) -> None:
        variables = stops.variable_lines(
            await stop.variables(), self._debugger.run.variables.mask, stops.SHOWN_VARIABLES
        )
        watched = [Text(one_line(f"Watch: {value}")) for _, value in await self._debugger.watched()]
        self._print(indented([*stops.place_lines(stop), *variables, *watched], 2))

    def _take(self, name: str) -> None:
        choices = {transition.id: transition for transition in self._debugger.choices()}
        if name in choices:
            self._debugger.resume(choices[name])
            return
        if name or not choices:
            self._out.print(one_line(f"There is no such way on from here. {did_you_mean(name, choices)}"))
        self._print(Text(one_line(f"  t {choice.id:<24} → {choice.to}")) for choice in choices.values())

    def _go_back(self, name: str, *, jumping: bool) -> None:
        debugger, results = self._debugger, self._debugger.run.results
        ways = {count: results[count].id if count < len(results) else "the failed step" for count in debugger.earlier()}
        chosen = [count for count, step in ways.items() if name in (step, str(count + 1)) or not (name or jumping)]
        if chosen:
            debugger.resume(chosen[-1])
        elif ways:
            self._print(Text(one_line(f"  j {count + 1:<4} to before {step}")) for count, step in ways.items())
        else:
            self._out.print(
                "There is no earlier step to go back to." + ("" if debugger.timeline else " 'record' is off.")
            )

    async def _toggle(self, name: str) -> None:
        run = self._debugger.run
        known = {*run.playbook.graph.transitions, *(step.id for step in run.ahead())}
        place = CodePlace.of_line(name.removeprefix("source="))
        if name.startswith("function="):
            place = CodePlace(name.removeprefix("function="))
        if place and name not in known:
            self._out.print(one_line(await self._debugger.source.toggle(place)))
            return
        if name in known:
            self._debugger.breakpoints.toggle(name)
        self._out.print(
            one_line(f"Toggled '{name}'." if name in known else f"No such step. {did_you_mean(name, known)}")
        )

    async def _edit(self, pause: Pause) -> None:
        try:
            await asyncio.to_thread(edit, pause.source_location or self._debugger.place_to_edit(pause.step))
            await self._debugger.reload_if_edited()
        except ProbarError as error:
            self._out.print(problem_text(error.problem))

    def _on_reload(self, event: PlaybookReloaded) -> None:
        self._out.print()
        self._print(map(problem_text, event.problems))
        self._out.print(
            "Still paused. Mend the playbook and save it again." if event.problems else "Playbook reloaded."
        )

    def _print(self, lines: Iterable[Text]) -> None:
        for line in lines:
            self._out.print(line)


async def attended(job: Awaitable[T], bus: Bus, out: Console) -> T:
    """Awaits a job, with a prompt at each pause of its runs."""
    prompts: list[asyncio.Task[None]] = []

    def started(event: RunStarted) -> None:
        if event.debugger:
            prompts.append(prompt := asyncio.create_task(Prompt(event.debugger, out).attend()))
            prompt.add_done_callback(lambda _: event.runner.stop())  # With its prompt broken, a pause would never end.

    bus.subscribe(RunStarted, started)
    bus.subscribe(RunEnded, lambda _: prompts and prompts[-1].cancel())
    try:
        return await job
    finally:
        for prompt in prompts:
            if not (prompt.cancel() or prompt.cancelled()):
                prompt.result()
