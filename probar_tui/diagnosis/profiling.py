"""Profiles a page that probar drives."""

from typing import Any

from probar_tui.browser.tab import Tab
from probar_tui.config.settings import Settings
from probar_tui.diagnosis.memory import Profile
from probar_tui.diagnosis.report import read_report
from probar_tui.page import profiler, telemetry
from probar_tui.server.inject import WORKER_URL, prefix_worker, worker_script


async def profile_tab(tab: Tab, profile: Profile, settings: Settings, *, own_server: bool) -> None:
    """probar's own server puts the profiler into workers. For another's, that is done here."""
    workers, code = set[str](), profiler(settings.memory_counter)

    def hear(data: Any) -> None:
        if report := read_report(data):
            workers.update([report.url] if report.kind == "worker" else [])
            profile.hear(report)

    await tab.expose("__probarMemory", hear)
    await tab.prepare(
        f"({telemetry()})((report) => report.kind !== 'log' && window.__probarMemory(report), false, {code});"
    )
    if not own_server:
        scripts = {WORKER_URL: worker_script(code)}
        await tab.watch_responses(lambda _: None, workers.__contains__, lambda body: prefix_worker(body, code), scripts)
