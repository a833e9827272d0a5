"""Coverage and mutants in the Score tab."""

from probar_tui.instruments import stored
from probar_tui.instruments.coverage import CodeCoverage, FileCoverage
from probar_tui.mutation import results
from tests.instruments.apps import SUITE


def measured(workspace):
    stored.remember(
        workspace.project, CodeCoverage({"till.c": FileCoverage({13: True, 14: True, 15: False, 17: True})})
    )
    place = {"id": "", "file": "till.c", "line": 13, "column": 21, "function": "price", "change": "* became /"}
    mutants = [results.Tried(**place, status="survived", ran_by=("small",)), results.Tried(**place, status="killed")]
    results.remember(workspace.project, results.Mutation(mutants=mutants, possible=2, chosen=2))


async def test_they_stand_beside_the_total_and_open_the_source(dashboard):
    async with dashboard(SUITE, prepare=measured) as user:
        await user.press("6")
        await user.sees("75% covered · 50% killed")
        await user.press("end")
        await user.sees("75% run", "Not run: 15")
        await user.press("enter")
        await user.sees("✗ 15", "▲ * became /, at column 21: not noticed by small")
        await user.matches_snapshot()
