"""A small C module, loaded in each of the ways that apps do."""

import gzip
from base64 import b64encode
from hashlib import sha256
from pathlib import Path

from probar_tui.instruments.hook import Instrumented, Measurements
from probar_tui.instruments.rewriting import Instruments
from probar_tui.jobs.assembly import assemble
from tests.playbook.harness import as_yaml, holds, page, script, steps

TILL = Path(__file__).with_name("till")
SOURCE, WASM = (TILL / "till.c").read_text(), (TILL / "till.wasm").read_bytes()
IMPORTS = "{env: {beep() {}}}"
STREAMED = f"(await WebAssembly.instantiateStreaming(fetch('till.wasm'), {IMPORTS})).instance"
_BYTES = "await (await fetch('till.wasm')).arrayBuffer()"
_UNPACKED = "new Response((await fetch('till.data')).body.pipeThrough(new DecompressionStream('gzip'))).arrayBuffer()"
_INTEGRITY = f"{{integrity: 'sha256-{b64encode(sha256(WASM).digest()).decode()}'}}"
WAYS = {
    "bytes": f"new WebAssembly.Instance(new WebAssembly.Module({_BYTES}), {IMPORTS})",
    "integrity": f"(await WebAssembly.instantiateStreaming(fetch('till.wasm', {_INTEGRITY}), {IMPORTS})).instance",
    "unpacked by the page": f"(await WebAssembly.instantiate(await {_UNPACKED}, {IMPORTS})).instance",
}
WORKER = f"onmessage = ({{data}}) => postMessage(new WebAssembly.Instance(data, {IMPORTS}).exports.price(20))"
IN_A_WORKER = """const worker = new Worker('w.js');
worker.postMessage(await WebAssembly.compileStreaming(fetch('till.wasm')));
await new Promise((resolve) => worker.onmessage = resolve); worker.terminate()"""


def app(way=STREAMED):
    html = page(f"(async () => {{ window.till = ({way}).exports }})()")
    return {"index.html": html, "w.js": WORKER, "till.wasm": WASM, "till.data": gzip.compress(WASM), "till.c": SOURCE}


def doing(*actions, **top):
    return steps({"type": "wait", "condition": "window.till"}, *actions, top=top)


def project(**playbooks):
    return app() | {f"playbooks/{name}.yaml": as_yaml(doing(*actions)) for name, actions in playbooks.items()}


SUITE = project(
    small=[holds("till.price(1) === 34"), script("till.tax(10)")],
    bulk=[holds("till.price(10) === 250 && till.count_down(2) === 2")],
)


def line_of(text):
    return next(number for number, line in enumerate(SOURCE.splitlines(), 1) if text in line)


async def measure(site, playbook, files, **wanted):
    run, measurements = site.run(playbook, None, files), Measurements(Instruments(**wanted))
    runner, _ = assemble(run)
    run.hooks.append(Instrumented(run, measurements))
    return await runner.play(), measurements
