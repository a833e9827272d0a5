"""The step sources that a playbook can ask for. To add one, add its class here; the first that accepts is used."""

from probar_tui.playbook.load import CompiledPlaybook
from probar_tui.runner.sources import listed, planned
from probar_tui.runner.sources.base import StepSource

SOURCES: tuple[type[StepSource], ...] = (
    listed.ListedSteps,
    planned.PlannedSteps,
)


def source_for(playbook: CompiledPlaybook) -> StepSource:
    return next(source(playbook) for source in SOURCES if source.accepts(playbook))
