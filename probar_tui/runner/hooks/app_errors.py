"""Fails the running step when the app crashes or throws, and adds what the page has reported to other failures."""

import asyncio
from collections import Counter
from dataclasses import replace

from probar_tui.actions.base import Action
from probar_tui.browser.failure import FailureKind, PageFailure
from probar_tui.browser.tab import Tab
from probar_tui.diagnosis.causes import cut_off_popups, diagnose
from probar_tui.diagnosis.remedies import known_error
from probar_tui.diagnosis.report import Report
from probar_tui.diagnosis.stacks import Stacks
from probar_tui.diagnosis.visit import Fetched, is_probe, name_of, path_of
from probar_tui.diagnosis.watch import AppFailure, PageWatch
from probar_tui.runner.hook import Perform, RunHook
from probar_tui.runner.results import RunResult
from probar_tui.runner.run import Run
from probar_tui.runner.step import Step

LAST_WORDS_S = 0.15
"""A runtime goes on printing its report of a crash for a moment."""
_INPUT = ("click", "tap", "type", "press", "select", "drag", "swipe", "upload", "check", "uncheck", "key_down")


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
        run, watch = self._run, PageWatch(tab, self._run.settings)
        self._prepared = {other: known for other, known in self._prepared.items() if not other.gone} | {tab: watch}
        await watch.install(own_server=run.environment.own_server)
        if run.profile and not run.environment.own_server:
            await watch.intercept_workers()

    async def page_opened(self, tab: Tab) -> None:
        self._watch = self._run.watch = self._prepared.pop(tab)
        self._watch.on_report, self._early_input = self._hear, ""
        self._allowed.append(self._watch.allowed)

    def _hear(self, report: Report, _counts: bool) -> None:
        if self._run.profile:
            self._run.profile.hear(report)

    async def around_action(self, action: Action, perform: Perform) -> None:
        was_loading = self._is_loading
        await perform()
        if action.type in _INPUT and was_loading is not False and self._is_loading:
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

    async def explain_failure(self, failure: PageFailure) -> PageFailure:
        if self._watch is None:
            return failure
        if isinstance(failure, AppFailure):
            await asyncio.sleep(LAST_WORDS_S)
            return self._in_runtimes_words(failure, self._watch)
        if failure.kind in (FailureKind.CHECK, FailureKind.TIMEOUT):
            failure.hint = " ".join(filter(None, (self._likely_cause(self._watch), failure.hint)))
        return failure

    def _in_runtimes_words(self, failure: AppFailure, watch: PageWatch) -> PageFailure:
        crash, error = watch.visit.errors.crash, failure.error
        watch.visit.errors.forget()
        thrown = error or next(reversed(watch.visit.said("uncaught")), None) if crash or error else None
        failure.stack = Stacks().frames(thrown.stack, ()) if thrown else ()
        if crash:
            failure.message, failure.hint = crash.what, crash.remedy
        elif error:
            if error.source or error.type == "popup":
                failure.message += f", in the worker '{name_of(error.source)}'" if error.source else ", in a popup"
            known = known_error(error.text, (), name_of(error.source))
            failure.hint = known.remedy if known else self._likely_cause(watch)
        return failure

    def _likely_cause(self, watch: PageWatch) -> str:
        fetched = [
            Fetched(path_of(request.url), request.status or 0, destination=request.kind)
            for request in self._run.current_tracker.tab.requests
            if request.failed
        ]
        causes = [
            f"{found.problem.message} {found.problem.hint}"
            for found in diagnose(watch.visit, fetched, Stacks())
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
