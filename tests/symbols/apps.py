"""A small C module with DWARF, and variations of it."""

import json
from pathlib import Path

from probar_tui.wasm.module import Module
from probar_tui.wasm.symbols import Symbols
from tests.modules import HEADER, section
from tests.playbook.harness import page

SHOP = Path(__file__).with_name("shop")
SOURCE, WASM = (SHOP / "shop.c").read_text(), (SHOP / "shop.wasm").read_bytes()
DIVISION = "return sum / divisor"
LOAD = """const imports = {env: {grow: () => shop.memory.grow(2)}};
const ready = WebAssembly.instantiateStreaming(fetch('shop.wasm'), imports).then((made) => {
  self.shop = made.instance.exports;
});"""
WORKER = f"{LOAD} onmessage = async ({{data}}) => {{ await ready; postMessage(shop[data[0]](data[1])) }}"
PAGE = page(
    f"{LOAD} const ask = (...call) => {{ const w = new Worker('w.js');"
    " w.onmessage = (e) => say(e.data); w.postMessage(call) }",
    sell="await ready; say(shop.run(2))",
    crash="await ready; say(shop.run(0))",
    spin="await ready; shop.spin()",
    stock="await ready; shop.stock(); say('stocked')",
    far_sell="ask('run', 2)",
    far_crash="ask('run', 0)",
    far_spin="ask('spin')",
)
FILES = {"index.html": PAGE, "w.js": WORKER, "shop.wasm": WASM, "shop.c": SOURCE}


def line_of(text):
    return next(number for number, line in enumerate(SOURCE.splitlines(), 1) if text in line)


def symbols_of(content, beside=None):
    return Symbols(Module(content), "shop.wasm", (beside or {}).get)


def division(content=WASM):
    """The index of `run`, and the offset of its i32.div_s."""
    symbols = symbols_of(content)
    index = next(index for index, name in symbols.module.names.items() if name == "run")
    return index, next(offset for offset in symbols.instructions(index) if content[offset] == 0x6D)


def trace(content=WASM, url="http://localhost/shop.wasm"):
    index, offset = division(content)
    return f"RuntimeError: divide by zero\n    at {url}:wasm-function[{index}]:{offset:#x}"


def custom(name, content):
    return section(0, bytes([len(name)]) + name.encode() + content)


def rebuilt(change, content=WASM):
    """`change(name, content)` gives each custom section's new content, or `None` to drop it."""
    module, sections = Module(content), []
    for found in module.sections:
        name = module.section_name(found)
        if found.id:
            sections.append(content[sections_end(module, found) : found.offset + found.size_bytes])
        elif (changed := change(name, module.custom(name))) is not None:
            sections.append(custom(name, changed))
    return HEADER + b"".join(sections)


def sections_end(module, before):
    """Of those that come before this one."""
    return max([8, *(other.offset + other.size_bytes for other in module.sections if other.offset < before.offset)])


STRIPPED = rebuilt(lambda name, content: None if name.startswith(".debug") else content)


def linked(name, address, content=STRIPPED):
    return content + custom(name, bytes([len(address.encode())]) + address.encode())


def vlq(*numbers):
    digits, text = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", ""
    for number in numbers:
        left = abs(number) << 1 | (number < 0)
        while left > 31:
            text, left = text + digits[32 | left & 31], left >> 5
        text += digits[left]
    return text


def source_map(rows, source="shop.c"):
    """Of one generated line. A row is its column there, and its line and column in the source, from 1."""
    segments, last = [], (0, 1, 1)
    for row in rows:
        segments.append(vlq(row[0] - last[0], 0, row[1] - last[1], row[2] - last[2]))
        last = row
    return json.dumps({"version": 3, "sources": [source], "names": [], "mappings": ",".join(segments)})


def map_of_the_shop(shift=0):
    symbols = symbols_of(WASM)
    rows = (row for index in symbols.module.bodies for row in symbols.rows(index) if row.line)
    return source_map((row.offset + shift, row.line, row.column or 1) for row in rows)
