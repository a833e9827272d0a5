"""Fails the running step when the app crashes or throws, and adds what the page has reported to other failures."""

import asyncio
from collections import Counter
from dataclasses import replace

from probar_tui.actions.base import Action
from probar_tui.browser.failure import FailureKind, PageFailure
from probar_tui.browser.tab import Tab
from probar_tui.diagnosis.causes import cut_off_popups, diagnose
from probar_tui.diagnosis.crashes import with_headline
from probar_tui.diagnosis.remedies import known_error
from probar_tui.diagnosis.report import Report
from probar_tui.diagnosis.stacks.hangs import busy_worker, hung_stack, spinning
from probar_tui.diagnosis.stacks.parsing import trace_of_crash
from probar_tui.diagnosis.visit import Fetched, is_probe, name_of, path_of
from probar_tui.diagnosis.watch import AppFailure, PageWatch
from probar_tui.runner.hook import Perform, RunHook
from probar_tui.runner.results import RunResult
from probar_tui.runner.run import Run
from probar_tui.runner.step import Step

LAST_WORDS_S = 0.15
"""A runtime goes on printing its report of a crash for a moment."""
INPUT_ACTIONS = ("click", "tap", "type", "press", "select", "drag", "swipe", "upload", "check", "uncheck", "key_down")


class AppErrors(RunHook):
    """Keeps a `PageWatch` on each page of the run, and feeds the run's memory profile from it."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._watch: PageWatch | None = None
        self._prepared: dict[Tab, PageWatch] = {}
        self._allowed: list[Counter[str]] = []
        """For each page that the run has had."""
        self._early_input = ""
        """The first action that was sent to this page while it had no module."""

    async def prepare_page(self, tab: Tab) -> None:
        run, watch = self._run, PageWatch(tab, self._run.settings, self._run.instruments)
        run.environment.give_workers(watch.program)
        self._prepared = {other: known for other, known in self._prepared.items() if not other.gone} | {tab: watch}
        await watch.install(own_server=run.environment.own_server)
        if run.environment.watches_for_hangs:
            await tab.watch_for_hangs()
        if watch.program and not run.environment.own_server:
            await watch.intercept_workers()

    async def page_opened(self, tab: Tab) -> None:
        self._watch = self._run.watch = self._prepared.pop(tab)
        self._watch.on_report, self._early_input = self._hear, ""
        self._run.modules.tab = tab
        self._allowed.append(self._watch.allowed)

    def _hear(self, report: Report, _counts: bool) -> None:
        self._run.modules.hear(report)
        if self._run.profile:
            self._run.profile.hear(report)

    async def around_action(self, action: Action, perform: Perform) -> None:
        was_loading = self._is_loading
        await perform()
        if action.type in INPUT_ACTIONS and was_loading is not False and self._is_loading:
            self._early_input = self._early_input or action.type

    @property
    def _is_loading(self) -> bool | None:
        """Whether the page is still getting its first module. `None` if it has not asked for one."""
        if self._watch is None or not self._watch.visit.counts["compiling"]:
            return None
        return all(is_probe(report, ()) for report in self._watch.visit.said("instantiated"))

    async def before_verdict(self, step: Step) -> None:
        is_lenient = self._run.has_failed or self._run.playbook.definition.playbook.ignore_errors
        if self._watch and not (step.kind == "teardown" and is_lenient):
            await self._watch.settle()
        if profile := self._run.profile:
            with self._run.deadline.paused():
                await profile.locate(self._run.environment.stacks, self._run.modules.requests())

    async def explain_failure(self, failure: PageFailure) -> PageFailure:
        if self._watch is None:
            return failure
        run, stacks = self._run, self._run.environment.stacks
        if isinstance(failure, AppFailure):
            await asyncio.sleep(LAST_WORDS_S)
            if await run.deadline.until_running():  # The debugger held the module at its trap.
                await asyncio.sleep(LAST_WORDS_S)
            return await self._in_runtimes_words(failure, self._watch)
        tab = run.current_tracker.tab
        if failure.kind is FailureKind.HANG and not tab.navigating:
            failure.stack = await hung_stack(tab, stacks, run.modules.requests())
            failure.message += spinning(failure.stack)
        elif failure.kind in (FailureKind.CHECK, FailureKind.TIMEOUT):
            cause = await asyncio.to_thread(self._likely_cause, self._watch, self._failed_requests())
            if failure.kind is FailureKind.TIMEOUT and (busy := await busy_worker(tab, stacks, run.modules.requests())):
                cause, failure.stack = f"The {busy[0]} does not answer.{spinning(busy[1])}", busy[1]
            failure.hint = " ".join(filter(None, (cause, failure.hint)))
        return failure

    async def _in_runtimes_words(self, failure: AppFailure, watch: PageWatch) -> PageFailure:
        crash, error, last_words = watch.visit.errors.crash, failure.error, watch.visit.errors.output.reports
        watch.visit.errors.forget()
        trace = trace_of_crash(last_words) if crash else error.stack if error else ""
        failure.stack = await asyncio.to_thread(self._run.environment.stacks.read, trace, self._run.modules.requests())
        if crash:
            failure.message, failure.hint = with_headline(crash.what, failure.stack), crash.remedy
        elif error:
            failure.message = with_headline(failure.message, failure.stack)
            if error.source or error.type == "popup":
                failure.message += f", in the worker '{name_of(error.source)}'" if error.source else ", in a popup"
            known = known_error(error.text, (), name_of(error.source))
            if known:
                failure.hint = known.remedy
            elif not any(frame.module for frame in failure.stack.frames):
                failure.hint = await asyncio.to_thread(self._likely_cause, watch, self._failed_requests())
        return failure

    def _failed_requests(self) -> list[Fetched]:
        return [
            Fetched(path_of(request.url), request.status or 0, destination=request.kind)
            for request in self._run.current_tracker.tab.requests
            if request.failed
        ]

    def _likely_cause(self, watch: PageWatch, fetched: list[Fetched]) -> str:
        causes = [
            f"{found.problem.message} {found.problem.hint}"
            for found in diagnose(watch.visit, fetched, self._run.environment.stacks)
            if found.code not in ("uncaught-error", "trap")
        ]
        causes += [f"{popup.what} {popup.remedy}" for popup in cut_off_popups(watch.visit)]
        if self._early_input:
            causes.append(
                f"A '{self._early_input}' came before the WebAssembly module was ready, and may have been lost."
                " Wait first, as for the condition wasm_instances() > 0."
            )
        return causes[0] if causes else ""

    async def after_finish(self, result: RunResult) -> RunResult:
        return replace(result, allowed_errors=dict(sum(self._allowed, Counter[str]())))
