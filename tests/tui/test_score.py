import pytest

from tests.helpers import write
from tests.score.projects import PAGE, book, picture
from tests.tui.site import pinned_url

FILES = {"index.html": PAGE, "playbooks/a.yaml": book(), "snapshots/busy.png": picture(1, 1)}
HISTORY = "".join(
    f'{{"timestamp": "2025-03-{day:02}T12:00:00+00:00", "total": {total}, "verified": {total // 2}}}\n'
    for day, total in ((1, 5), (8, 40), (20, 14))
)


@pytest.mark.parametrize("size", [(80, 24), (140, 36)], ids=["small", "large"])
async def test_the_grade_the_bars_and_the_evidence(dashboard, size):
    async with dashboard(FILES | {"scores.jsonl": HISTORY}, size, prepare=pinned_url) as user:
        await user.press("6")
        await user.sees("F  14/100, 0 verified")
        await user.press("enter", "down", "down", "down")
        await user.sees("1/2 states have an invariant")
        await user.matches_snapshot()


async def test_it_follows_the_files_and_verifies(chrome, dashboard):
    async with dashboard(FILES) as user:
        await user.press("6")
        await user.sees("14/100")
        write(user.root, {"snapshots/busy.png": picture()})
        await user.sees("23/100, 0 verified")
        await user.press("v")
        await user.sees("26/100, 17 verified")
        await user.press("r")
        await user.sees("PASSED")
