"""How soon a stack has its lines, how long a line step takes, and `probar size`. It needs `make test-real`'s Rust."""

import asyncio
import json
import subprocess
import sys
import time
from statistics import median

from probar_tui.wasm.module import Module
from tests.benchmarks.peers import show
from tests.helpers import PROBAR, write
from tests.real.install import CONDA
from tests.real.toolchains import run as build

FUNCTION = """mod m{n} {{
    #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
    pub struct Item {{ id: u32, name: String }}
    pub fn work(at: usize) -> u32 {{
        let mut items = vec![Item::default(); 3];
        items.sort();
        let index: std::collections::BTreeMap<_, _> = items.iter().map(|item| (item.clone(), item.id)).collect();
        items[at].id + index.len() as u32
    }}
}}
"""
TIMED = """import json, sys, time
began = time.perf_counter()
from pathlib import Path
from probar_tui.config.project import open_folder
from probar_tui.diagnosis.stacks.resolver import Stacks
stacks = Stacks(open_folder(Path()))
for trace in json.load(open("traces.json")):
    assert stacks.read(trace).headline.line == int(trace.split()[0])
    print((time.perf_counter() - began) * 1000)
    began = time.perf_counter()
"""
TRACES = """const {instance} = await WebAssembly.instantiate(require("fs").readFileSync("a.wasm"));
Error.stackTraceLimit = 100;
console.log(JSON.stringify([0, 1, 2, 3, 4].map((n) => {
  try { instance.exports.run(n, 9) } catch ({stack}) {
    return `${8 + 10 * n} ${stack.replace(/wasm:\\S+?:wasm-f/g, "http://h/a.wasm:wasm-f")}`
  }
})))"""


def rust_of(folder, modules):
    arms = "".join(f"{n} => m{n}::work(at)," for n in range(modules))
    entry = f'#[no_mangle] pub extern "C" fn run(n: u32, at: usize) -> u32 {{ match n {{ {arms} _ => 0 }} }}'
    write(folder, {"a.rs": "".join(FUNCTION.format(n=n) for n in range(modules)) + entry})
    flags = "-g --edition 2021 -Ccodegen-units=256 --target wasm32-unknown-unknown --crate-type cdylib a.rs"
    build(folder, CONDA / "bin/rustc", *flags.split())
    return f"{(folder / 'a.wasm').stat().st_size / 2**20:.0f} MB"


def wall_ms(folder, *command, **options):
    began_s = time.perf_counter()
    subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True, **options)
    return (time.perf_counter() - began_s) * 1000


def run(scratch):
    if not CONDA.is_dir():
        sys.exit("Run `make test-real` first: it installs Rust.")
    size = rust_of(folder := scratch / "stacks", 18)
    traces = build(folder, "node", "-e", f"(async () => {{ {TRACES} }})()")
    write(folder, {"traces.json": traces})
    first, *later = map(float, build(folder, sys.executable, "-c", TIMED).split())
    code = Module((folder / "a.wasm").read_bytes()).code.start
    offsets = [line.rpartition(":0x")[2].rstrip(")") for line in json.loads(traces)[0].splitlines() if ":0x" in line]
    addresses = "\n".join(hex(int(offset, 16) - code) for offset in offsets)
    peer = wall_ms(folder, "llvm-symbolizer", "--obj", "a.wasm", input=addresses)
    show(f"The first stack of a Rust build of {size}", {"probar": first, "llvm-symbolizer": peer}, "ms", "1,500 ms")
    show("A later one, in another module of its crate", {"probar": median(later)}, "ms", "50 ms")
    show("A line step", {"probar": asyncio.run(step_ms(folder))}, "ms", "150 ms")
    size = rust_of(folder := scratch / "size", 89)
    times = {
        by: wall_ms(folder, *PROBAR, "size", "a.wasm", "--no-compression", "--by", by) for by in ("package", "function")
    }
    show(f"size of {size}", {"by package": times["package"], "(by function)": times["function"]}, "ms", "3,000 ms")


async def step_ms(folder):
    calls = "WebAssembly.instantiateStreaming(fetch('a.wasm'))"
    calls += ".then((made) => [0, 1, 2].map(() => made.instance.exports.run(0, 1)))"
    write(
        folder,
        {
            "index.html": "<p>",
            "a.yaml": json.dumps({"playbook": {"steps": [{"actions": {"type": "script", "code": calls}}]}}),
        },
    )
    command = [*PROBAR, "test", "a.yaml", "--no-tui", "--break-on", "source=a.rs:5"]
    process = await asyncio.create_subprocess_exec(*command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    times = []
    for line in (b"", *[b"n\n", b"n\n", b"n\n", b"c\n"] * 2):
        began_s = time.perf_counter()
        process.stdin.write(line)
        await process.stdout.readuntil(b"[Enter]")
        times += [(time.perf_counter() - began_s) * 1000] if line == b"n\n" else []
    await process.communicate(b"q\n")
    return median(times)
