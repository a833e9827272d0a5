"""A small game in which everything that a recording keeps ends up in WebAssembly memory, or on the page."""

from probar_tui.diagnosis.watch import PageWatch
from probar_tui.replay.comparison import Circumstances
from probar_tui.replay.playback import Playback, changed_files
from probar_tui.replay.recorder import Recorder
from probar_tui.replay.recording import Recording, read_recording
from probar_tui.replay.tape import Tape
from probar_tui.runner.clock import PageClock
from probar_tui.runner.runner import Runner
from tests.modules import growing

PAGE = """<!doctype html><link rel=icon href="data:,"><body data-state=loading style="height: 200vh">
<canvas id=view width=300 height=200></canvas><p id=score>0</p><p id=name></p><p id=answer></p>
<form id=form><input id=who><input type=password name=pin></form><label><input type=checkbox id=box> hard</label>
<select id=level><option>a<option>b</select><button id=ask>Ask</button><a id=on href=end.html>End</a>
<script type=module src=game.js></script>"""
GAME = """
const {put, used} = (await WebAssembly.instantiateStreaming(fetch("game.wasm"))).instance.exports;
const $ = (id) => document.getElementById(id), held = new Set();
const frame = (time) => { put(time * 7 + Math.random() * 1000 + held.size * 5); requestAnimationFrame(frame) };
requestAnimationFrame(frame);
setInterval(() => { for (const end = performance.now() + 0.3; performance.now() < end;) put(1); put(Date.now() % 997) }, 30);
onkeydown = (event) => event.target.type || held.add(event.code);
onkeyup = (event) => held.delete(event.code);
$("view").onpointerdown = (event) => $("view").setPointerCapture(event.pointerId);
$("view").onpointermove = (event) => event.buttons && put(event.offsetX * 3 + event.offsetY + event.timeStamp);
$("view").addEventListener("touchstart", (event) => put(event.touches[0].clientX));
$("view").onwheel = (event) => put(event.deltaY);
$("who").oninput = $("level").onchange = $("box").onchange = () => ($("name").textContent = $("who").value + $("level").value + $("box").checked);
$("ask").onclick = async () => {
  $("score").textContent = Number($("score").textContent) + STEP;
  const reply = await (await fetch("api/roll", {method: "POST", headers: {Authorization: "Bearer hunter2"}})).json();
  const request = new XMLHttpRequest();
  request.open("GET", "api/roll");
  request.onload = () => { $("answer").textContent = `${reply.n} ${request.responseText} ${crypto.randomUUID().slice(0, 8)}` };
  request.send();
};
document.body.dataset.state = "playing";
"""
FILES = {
    "index.html": PAGE,
    "game.js": GAME.replace("STEP", "1"),
    "game.wasm": growing(),
    "end.html": "<!doctype html><p id=end></p><script>setTimeout(() => (end.textContent = Math.random()), 20)</script>",
}


async def recorded(environment, path, person):
    """`person` gets Playwright's page, and sends real input."""
    tape = Tape(Recording(browser=environment.browser.name, is_thorough=True), PageClock(), environment.base_url)
    recorder = Recorder(tape)
    tab = await environment.browser.new_tab(environment.viewport._replace(touch=True))
    await (watch := PageWatch(tab, environment.project.settings)).install(own_server=environment.own_server)
    await tape.clock.configure(frequent_checkpoints=True)
    await recorder.start(tab)
    await tab.goto(environment.base_url)
    await tab.loaded()
    await person(tab._page)
    await tape.mark()
    await tape.flush()
    await watch.settle()
    recorder.note_errors(watch.errors)
    await tab.close()
    await recorder.save(path, {})
    return read_recording(path)


async def replayed(environment, path, held_to=None, hooks=(), follow=None, compare=()):
    recording = read_recording(path, with_secrets=True)
    circumstances = Circumstances(asked_for=compare, changed_files=await changed_files(recording, environment.base_url))
    playback = Playback(path, recording, environment, held_to, circumstances=circumstances, follow=follow)
    playback.run.hooks += hooks
    return playback.verdict(await Runner(playback.run).play())


async def player(page):
    await page.wait_for_selector("[data-state=playing]")
    await page.mouse.move(20, 20)
    await page.mouse.down()
    await page.mouse.move(200, 120, steps=15)
    await page.mouse.up()
    await page.keyboard.press("ArrowLeft", delay=250)
    await page.touchscreen.tap(50, 50)
    await page.mouse.wheel(0, 30)
    await page.click("#who")
    await page.keyboard.type("Zoë")
    await page.click("[name=pin]")
    await page.keyboard.type("open sesame")
    await page.click("label", position={"x": 40, "y": 8})
    await page.select_option("#level", "b")
    await page.click("#ask")
    await page.wait_for_selector("#answer:not(:empty)")
    await page.click("#on")
    await page.wait_for_selector("#end:not(:empty)")
