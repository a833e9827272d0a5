"""A recording may come from a stranger, so its actions stay inside the page."""

import pytest

from probar_tui.actions.variables import Variables
from probar_tui.browser.failure import PageFailure
from probar_tui.replay.step_actions import revived


@pytest.mark.parametrize(
    "action",
    [
        {"type": "shell", "command": "true"},
        {"type": "navigate", "url": "FILE:///a.txt"},
        {"type": "navigate", "url": "${place}"},
        {"type": "type", "selector": "input", "text": "${HOME}"},
    ],
)
def test_an_action_that_reaches_outside_is_refused(action):
    with pytest.raises(PageFailure, match=r"in a replay|a replay does not"):
        revived({"action": action, "variables": {"place": "file:///a.txt"}}, Variables())


def test_a_page_of_the_app_is_opened():
    assert revived({"action": {"type": "navigate", "url": "/a"}, "variables": {}}, Variables()).url == "/a"
