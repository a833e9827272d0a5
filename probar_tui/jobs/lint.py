"""The job behind `probar lint --watch`. A single pass is `lint.engine.Engine.run`."""

from probar_tui.browser.find import bundled_node
from probar_tui.config.project import Project
from probar_tui.core.errors import Problem
from probar_tui.core.events import Bus, Warned
from probar_tui.files.access import Access
from probar_tui.files.watch import Watcher
from probar_tui.lint.kinds import Scope
from probar_tui.lint.live import LiveLint


async def watch(project: Project, scope: Scope, bus: Bus) -> None:
    """Publishes `Linted` at the start and after each save, until it is cancelled."""
    live = LiveLint(project, scope, bus, bundled_node())
    watcher = Watcher(
        Access(project.root, project.settings),
        lambda seen: bus.publish(Warned("watcher", seen)) if isinstance(seen, Problem) else live.note(seen),
        poll=project.settings.poll,
    )
    watcher.start()
    try:
        await live.run()
    finally:
        watcher.stop()
