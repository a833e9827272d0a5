"""Given moves, in one of the explorer's pages."""

from functools import partial

import pytest

from probar_tui.config.project import open_folder
from probar_tui.explore.drafts import Drafts
from probar_tui.explore.guard import Guard
from probar_tui.explore.moves import Move
from probar_tui.explore.page import Page, Setting
from probar_tui.jobs.environment import open_environment
from probar_tui.playbook.write import write_playbook
from tests.helpers import write
from tests.playbook.harness import page

ASKS = {
    "fetch": "await fetch('a.txt'); mail.subject",
    "XMLHttpRequest": "const r = new XMLHttpRequest(); r.open('GET', 'a.txt'); r.onload = () => mail.subject; r.send()",
}
POLLS = """let frames = 0, isDown = false; onkeydown = () => isDown = true; onkeyup = () => isDown = false;
requestAnimationFrame(function look() { if (isDown && ++frames > 100) null.x; requestAnimationFrame(look) })"""


async def failure_after(folder, html, *moves):
    write(folder, {"index.html": html, "a.txt": "a"})
    async with open_environment(open_folder(folder)) as environment:
        opened = Page(
            Setting(environment, write_playbook(Drafts(None).opening(), folder / "a.yaml"), Guard(environment))
        )
        return await opened.visit(partial(opened.make, moves)), opened


@pytest.mark.parametrize("way", ASKS)
async def test_a_slow_answer_comes_after_the_next_move(chrome, tmp_path, way):
    html = page(read=f"window.mail = {{}}; {ASKS[way]}", shut="window.mail = null")
    moves = Move("slow"), Move("click", "#read"), Move("click", "#shut"), Move("wait", ms=1000), Move("wait", ms=1000)
    failure, opened = await failure_after(tmp_path, html, *moves)
    assert "subject" in failure.message and opened.slowed[0].endswith("/a.txt")


async def test_a_held_key_is_down_for_each_of_its_frames(chrome, tmp_path):
    failure, _ = await failure_after(tmp_path, page(POLLS, other=""), Move("press", "body", key="ArrowDown", ms=2000))
    assert "null" in failure.message
