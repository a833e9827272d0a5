"""Each source that the tape controls: the page shows what it got and when, and shows the same in a replay."""

import asyncio
import random

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from probar_tui.replay.drafting import draft, omissions
from tests.helpers import write
from tests.playbook.harness import in_browser, page
from tests.replay.game import recorded, replayed

pytestmark = in_browser

TELL = "const tell = (what) => say(`${out.textContent} ${what}@${performance.now()}`);"
FIELDS = """<input type=file id=pick><input id=field><p id=card draggable=true>card</p>
<p id=bin style="height: 80px">bin</p><canvas id=view width=40 height=40></canvas>"""


async def clicks(tab):
    await tab.click("#run")


async def uploads(tab):
    await tab.set_input_files("#pick", {"name": "zoë.txt", "mimeType": "text/plain", "buffer": b"done"})


async def drags(tab):
    await tab.drag_and_drop("#card", "#bin")


async def pastes(tab):
    await tab.click("#field")
    await tab.keyboard.type("done")
    for keys in ("ControlOrMeta+a", "ControlOrMeta+x", "ControlOrMeta+v"):
        await tab.keyboard.press(keys)


async def crosses(tab):
    await tab.hover("#bin b")
    await tab.hover("#bin i")


async def shift_clicks(tab):
    await tab.click("#bin", modifiers=["Shift"])


BY_HAND = {
    "upload": (uploads, "pick.onchange = async () => tell(pick.files[0].name + await pick.files[0].text())"),
    "drag and drop": (
        drags,
        """card.ondragstart = (event) => event.dataTransfer.setData('text/plain', 'done' + Math.random());
        bin.ondragover = (event) => event.preventDefault();
        bin.ondrop = (event) => { event.preventDefault(); tell(event.dataTransfer.getData('text/plain')) }""",
    ),
    "paste": (pastes, "field.onpaste = (event) => tell(event.clipboardData.getData('text/plain'))"),
    "focus that the app removes": (
        clicks,
        """run.onclick = () => setTimeout(() => {
          const began = performance.now(); run.remove(); while (performance.now() < began + 5); tell('done');
        })""",
    ),
    "a move within a shadow root": (
        crosses,
        """bin.attachShadow({mode: 'open'}).innerHTML = '<b>one</b><i>two</i>';
        bin.shadowRoot.lastChild.onmouseover = () => tell('done')""",
    ),
    "held modifier": (shift_clicks, "bin.onclick = (event) => event.shiftKey && tell('done')"),
}
AT_A_CLICK = {
    "clipboard": "await navigator.clipboard.writeText('x').catch((error) => tell(error.name)); tell('done')",
    "stream": """const reader = (await fetch('big.txt')).body.getReader(); let sum = 0;
        for (let next; !(next = await reader.read()).done;) sum = (sum * 31 + next.value.length) % 1e9;
        tell(sum + 'done')""",
    "IndexedDB": """const opening = indexedDB.open('a');
        opening.onupgradeneeded = () => tell(opening.result.createObjectStore('s').name);
        opening.onsuccess = () => {
          const work = opening.result.transaction('s', 'readwrite'), store = work.objectStore('s');
          store.put(Math.random(), 1).onsuccess = () => (store.get(1).onsuccess = (got) => tell(got.target.result));
          work.oncomplete = () => tell('done');
        }""",
    "WebSocket": """const socket = new WebSocket('ws://SERVER/socket');
        socket.onopen = () => socket.send('go');
        socket.onmessage = (event) => tell(event.data);
        socket.onclose = (event) => tell(event.code + 'done')""",
    "service worker": """await navigator.serviceWorker.register('sw.js');
        await new Promise((go) => navigator.serviceWorker.oncontrollerchange = go);
        tell(await (await fetch('chance')).text() + 'done')""",
    "audio": """const sound = new AudioContext(), tone = sound.createOscillator();
        await sound.resume();
        tone.onended = () => tell(sound.currentTime + 'done');
        tone.start(); tone.stop(sound.currentTime + 0.1)""",
    "WebGL": """const gl = view.getContext('webgl2'); let frames = 0;
        gl.clearColor(Math.random(), 0, 0, 1); gl.clear(gl.COLOR_BUFFER_BIT);
        const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0); gl.flush();
        while (gl.getSyncParameter(fence, gl.SYNC_STATUS) !== gl.SIGNALED) await frame(++frames);
        tell(frames + 'done')""",
}
FILES = {
    "big.txt": "x" * 3_000_000,
    "sw.js": """onactivate = () => clients.claim();
        onfetch = (event) => event.request.url.endsWith('chance') && event.respondWith(new Response(Math.random()))""",
}


@pytest.mark.parametrize("source", [*BY_HAND, *AT_A_CLICK])
async def test_it_is_identical_on_the_tape(site, tmp_path, source):
    connections = []

    async def talk(request):
        connections.append(socket := web.WebSocketResponse())
        await socket.prepare(request)
        await socket.receive()
        await socket.send_str(str(random.random()))
        await asyncio.sleep(0.02)
        await socket.close(code=4000)
        return socket

    act, script = BY_HAND.get(source, (clicks, ""))

    async def person(tab):
        await act(tab)
        await tab.wait_for_selector("#out:has-text('done')")

    app = web.Application()
    app.router.add_get("/socket", talk)
    async with TestServer(app) as server:
        code = AT_A_CLICK.get(source, "").replace("SERVER", f"{server.host}:{server.port}")
        write(site.folder, {**FILES, "index.html": page(TELL + script, body=FIELDS, run=code)})
        recording = await recorded(site.environment, path := tmp_path / "a.probar-recording", person)
        result = await replayed(site.environment, path, follow="tape")
    assert result.passed and not recording.uncontrolled, result.divergence
    assert len(connections) == (source == "WebSocket")


async def test_an_export_has_drags_and_modifiers_and_says_what_it_lacks(site, tmp_path):
    async def person(tab):
        for act in (uploads, drags, shift_clicks):
            await act(tab)

    write(site.folder, {"index.html": page(TELL + BY_HAND["drag and drop"][1], body=FIELDS)})
    recording = await recorded(site.environment, tmp_path / "a.probar-recording", person)
    assert [step["actions"][0] for step in draft(recording)["playbook"]["steps"]][-2:] == [
        {"type": "drag", "selector": "#card", "to": "#bin"},
        {"type": "click", "selector": "#bin", "modifiers": ["Shift"]},
    ]
    assert omissions(recording) == ["uploads"]
