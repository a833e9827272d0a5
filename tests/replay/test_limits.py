"""Past a limit, a recording keeps what came before it, and says what it lacks."""

from probar_tui.replay.recorder import Recorder
from probar_tui.replay.recording import Recording
from probar_tui.replay.tape import Tape
from probar_tui.runner.clock import PageClock
from tests.helpers import write
from tests.playbook.harness import in_browser, page
from tests.replay.game import recorded

pytestmark = in_browser


async def test_a_response_over_16_mb_is_left_out(site, tmp_path):
    write(site.folder, {"index.html": page(""), "small": b"abc", "large": bytes(16 * 2**20 + 1)})

    async def person(page):
        for url in ("large", "small", "large"):  # The tape has read its copy of one by the time that the next is in.
            await page.evaluate("async (url) => { await (await fetch(url)).blob() }", url)

    recording = await recorded(site.environment, tmp_path / "a.probar-recording", person)
    assert recording.uncontrolled == ["responses over 16 MB"]
    assert [one.url for one in recording.documents()[0].responses.values()] == ["/small"]


async def test_a_document_ends_at_two_million_items(site):
    write(site.folder, {"index.html": page("")})
    tape = Tape(Recording(), PageClock(), site.environment.base_url)
    tab = await site.environment.browser.new_tab(site.environment.viewport)
    await tape.clock.configure(virtual=True)  # Each reading of this clock differs from the last, and so is an item.
    await Recorder(tape).start(tab)
    await tab.goto(site.environment.base_url)
    await tab.loaded()
    await tab.evaluate("for (let n = 0; n < 2e6; n++) performance.now(); window.__probarTape.flush()")
    await tab.close()
    assert len(tape.recording.documents()[0].items) == 2_000_000
    assert tape.recording.uncontrolled == ["the end of a very long session"]
