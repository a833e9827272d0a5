"""What coverage, mutants and --leaks cost. It needs `make test-real`'s Rust and third-party modules."""

import json
import shutil
import sys
from statistics import median

from probar_tui.browser.find import bundled_node
from probar_tui.instruments.rewriting import _rewriter
from tests.benchmarks.peers import show
from tests.benchmarks.symbols import rust_of, wall_ms
from tests.helpers import DEMO, PROBAR, write
from tests.real.install import CONDA, NODE_MODULES
from tests.real.toolchains import run as build

TIMED = """const bytes = require("fs").readFileSync(process.argv[1]), began = performance.now();
const made = (%s)(bytes, {covers: true, followsAllocator: true, mark: ""});
console.log(WebAssembly.validate(made.bytes) && performance.now() - began)"""
ALLOCATING = """const {instance} = await WebAssembly.instantiateStreaming(fetch('a.wasm'));
for (let call = 0; call < 50000; call++) instance.exports.run(call % 18, 1)"""
TOUR, ENGINE = "playbooks/fractal-tour.yaml", "playbooks/suite/engine.yaml"
MUTANTS, ROUNDS = 20, 5


def run(scratch):
    if not CONDA.is_dir():
        sys.exit("Run `make test-real` first: it installs Rust.")
    for module in ("pyodide/pyodide.asm.wasm", "@electric-sql/pglite/dist/pglite.wasm"):
        path = NODE_MODULES / module
        took_ms = float(build(scratch, bundled_node(), "--eval", TIMED % _rewriter(), path))
        show(
            f"Rewriting and validating {path.name}, {path.stat().st_size / 1e6:.1f} MB",
            {"probar": took_ms},
            "ms",
            "1 s",
        )
    demo = shutil.copytree(DEMO, scratch / "demo", ignore=shutil.ignore_patterns(".probar"))
    compare(demo, TOUR, "The demo's tour", {"--coverage": 1.2})
    size = rust_of(rust := scratch / "rust", 18)
    playbook = {"playbook": {"steps": [{"actions": {"type": "script", "code": ALLOCATING}}]}}
    write(rust, {"index.html": "<p>", "a.yaml": json.dumps(playbook)})
    compare(rust, "a.yaml", f"Rust of {size} that allocates all the time", {"--coverage": 1.2, "--leaks": 2})
    mutants(demo)


def compare(folder, playbook, work, targets):
    """Whole commands, in turn."""
    times = {flag: [] for flag in ("", *targets)}
    for _ in range(ROUNDS):
        for flag, taken in times.items():
            taken.append(wall_ms(folder, *PROBAR, "test", playbook, *flag.split()))
    for flag, target in targets.items():
        show(work, {flag: median(times[flag]), "plain": median(times[""])}, "ms", f"{target}×")


def mutants(demo):
    """One more mutant, beside one more run of the playbook, and beside a rebuild with a new run."""
    few, many = (wall_ms(demo, *PROBAR, "mutate", ENGINE, "--max", str(count)) for count in (1, MUTANTS + 1))
    copies = [shutil.copy(demo / ENGINE, demo / f"playbooks/copy-{count}.yaml") for count in range(MUTANTS)]
    once, often = (wall_ms(demo, *PROBAR, "test", ENGINE, *more) for more in ((), copies))
    rebuilt = wall_ms(demo, "make", "--always-make", "CLANG=clang-14") + once
    figures = {"probar": (many - few) / MUTANTS, "its playbook": (often - once) / MUTANTS, "rebuild and rerun": rebuilt}
    show("A mutant of the demo", figures, "ms", "1.2× its playbook")
