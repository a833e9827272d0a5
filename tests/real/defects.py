"""Twelve small apps with one defect each, for `probar explore`. Each can also be built mended."""

from typing import NamedTuple

from tests.helpers import write
from tests.real.install import CONDA
from tests.real.toolchains import APPS, emcc, go_build, run

_NUMBER = (
    '<label>Amount <input type=number></label> <button onclick="show(app.submit(field.valueAsNumber | 0))">OK</button>'
)
_TEXT = "<label>Word <input></label> <button onclick='show(enter(field.value))'>OK</button>"
_KEYS = "<canvas></canvas><script>onkeydown = (event) => window.app && show(app.key(event.keyCode))</script>"
_CANVAS = "<canvas onclick='show(app.point(event.offsetX, event.offsetY))'></canvas>"
_PAGE = """<!doctype html><meta charset=utf-8><link rel=icon href="data:,">%s <output></output><script>
const field = document.querySelector("input"), show = (value) => { document.querySelector("output").value = value };
</script>%s"""
_LOADS = """<script>
WebAssembly.instantiateStreaming(fetch("a.wasm")).then((made) => window.app = made.instance.exports);
const buffer = () => new Uint8Array(app.memory.buffer, app.buffer(), 256);
window.enter = (text) => app.enter(new TextEncoder().encodeInto(text, buffer()).written)</script>"""
_LOADS_GO = """<script src=wasm_exec.js></script><script>const go = new Go();
WebAssembly.instantiateStreaming(fetch("a.wasm"), go.importObject)
  .then((made) => { go.run(made.instance); window.app = window })
</script>"""


def _buttons(*names):
    return "".join(f"<button onclick='show(app.press({place}))'>{name}</button>" for place, name in enumerate(names))


class Defect(NamedTuple):
    controls: str
    shortest: int
    """The fewest actions that show it."""


DEFECTS = {
    "shelf.c": Defect(_NUMBER, 2),
    "safe.c": Defect(_buttons("Red", "Green", "Blue", "Yellow"), 8),
    "maze.c": Defect(_KEYS, 19),
    "ruler.c": Defect(_buttons("Finer", "Coarser", "Draw"), 4),
    "coupon.rs": Defect(_TEXT, 2),
    "basket.rs": Defect(_buttons("Add", "Remove", "Empty", "Pay"), 10),
    "layers.rs": Defect(_buttons("New layer", "Copy", "Flatten", "Paste"), 4),
    "tiles.rs": Defect(_CANVAS, 1),
    "inbox.go": Defect(_buttons("Open", "Close", "Star"), 3),
    "console.go": Defect(_TEXT, 2),
    "editor.go": Defect(_buttons("Edit", "Save", "Undo"), 3),
    "bill.go": Defect(_NUMBER, 2),
}


def build(folder, name, *, mended=False):
    is_c, is_go = name.endswith(".c"), name.endswith(".go")
    source = (
        (APPS / "defects" / name).read_text().replace("HAS_BUG", str(int(not mended) if is_c else not mended).lower())
    )
    write(folder, {name: source, "index.html": _PAGE % (DEFECTS[name].controls, _LOADS_GO if is_go else _LOADS)})
    if is_go:
        go_build(folder, name, "a.wasm")
    elif is_c:
        export = next(word for word in ("submit", "press", "key") if f"int {word}(" in source)
        emcc(folder, name, "-g", "--no-entry", f"-sEXPORTED_FUNCTIONS=_{export}", "-o", "a.wasm")
    else:
        flags = "-g -Copt-level=1 --edition 2021 --target wasm32-unknown-unknown --crate-type cdylib -o a.wasm"
        run(folder, CONDA / "bin/rustc", *flags.split(), name)
    return folder
