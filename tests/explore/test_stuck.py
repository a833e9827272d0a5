"""A check with real input does not wait long for an element."""

import pytest

from probar_tui.browser.failure import FailureKind
from probar_tui.explore import stuck
from probar_tui.explore.findings import failure_of
from probar_tui.runner.runner import Runner
from tests.playbook.harness import click, in_browser, page, script

pytestmark = in_browser


@pytest.mark.parametrize(
    ("code", "timeout_ms", "kind"),
    [("0", 60_000, FailureKind.ACTION), ("setTimeout(() => { for (;;); })", 3000, FailureKind.HANG)],
)
async def test_it_gives_up_on_a_missing_element_and_not_on_a_hang(site, monkeypatch, code, timeout_ms, kind):
    monkeypatch.setattr(stuck, "STUCK_S", 1)
    book = {"playbook": {"steps": [{"actions": [script(code), click("absent")], "timeout_ms": timeout_ms}]}}
    run = site.run(book, page())
    run.hooks.append(stuck.GivesUpWhenStuck(run))
    assert failure_of(await Runner(run).play()).failure_kind is kind
