"""Exploring from the Debugger tab."""

import pytest

from tests.playbook.harness import page


@pytest.mark.timeout(120)
async def test_a_finding_is_listed_and_opened_at_its_failure(dashboard, chrome):
    async with dashboard({"index.html": page(boom="throw Error('planted')")}) as user:
        await user.press("5")
        await user.sees("explore")
        await user.press("E")
        await user.sees("Blocks reached", "✗ Uncaught Error: planted", "After 1 action")
        await user.press("enter")
        await user.sees("retry", "reproduce")
