"""Lint beside html-validate, stylelint and ESLint; a save; and ten times the input."""

import asyncio
import subprocess
import time
from contextlib import closing
from functools import partial
from statistics import median

from probar_tui.browser.find import bundled_node
from probar_tui.config.project import open_folder
from probar_tui.lint.engine import Engine
from probar_tui.lint.kinds import Scope
from probar_tui.lint.v8 import V8
from tests.benchmarks.peers import from_npm, medians, show, timed
from tests.helpers import DEMO, PROBAR, write

ESLINT = """import js from "%s/@eslint/js/src/index.js"; import globals from "%s/globals/index.js";
export default [js.configs.recommended, {languageOptions: {globals: globals.browser}}];"""


def site(copies):
    """Five files of the demo in each of so many folders."""
    names = ("index.html", "style.css", "app.js", "engine.js", "places.js")
    return {f"{n}/{name}": (DEMO / name).read_text() for n in range(copies) for name in names}


def run(scratch):
    root = write(scratch / "site", site(100))
    html = from_npm("html-validate@10.17.0", "html-validate")
    css = from_npm("stylelint@17.16.0", "stylelint", "stylelint-config-recommended@18.0.0")
    js = from_npm("eslint@10.17.0", "eslint", "@eslint/js@10.0.1", "globals@17.15.1")
    write(scratch, {"eslint.config.mjs": ESLINT % ((js.parent.parent,) * 2)})
    peers = [
        [html, "--preset", "standard", "site"],
        [css, "--config", css.parent.parent / "stylelint-config-recommended/index.js", "site/**/*.css"],
        [js, "site"],
    ]

    def together():
        return sum(
            timed([bundled_node(), *command], cwd=scratch, check=False, stderr=subprocess.DEVNULL) for command in peers
        )

    for command in peers:  # 1 is for findings; a peer that cannot start would look quick.
        done = subprocess.run([bundled_node(), *command], cwd=scratch, capture_output=True, text=True, check=False)
        assert done.returncode == 0 or "/site/" in done.stdout + done.stderr or "site/0" in done.stderr, done.stderr
    times = medians(3, probar=partial(timed, [*PROBAR, "lint", root], check=False), peers=together)
    show("500 files", times, "s", "less than the three peers together")
    waits = asyncio.run(save_ms(root))
    show("A save in them, to the report", {"slowest": max(waits), "(median)": median(waits)}, "ms", "within 200 ms")
    page, sheet, script = ((DEMO / name).read_text() for name in ("index.html", "style.css", "engine.js"))
    inputs = {
        "files": lambda n: site(n),
        "HTML": lambda n: {"a.html": page * n},
        "CSS": lambda n: {"a.css": sheet * n},
        "JavaScript": lambda n: {"a.js": f"{{{script.replace('export ', '')}}}" * n},
    }
    for name, make in inputs.items():
        small, large = (write(scratch / f"{name}{n}", make(n)) for n in (15, 150))
        times = medians(3, large=partial(engine_ms, large), small=partial(engine_ms, small))
        show(f"Ten times the {name}", times, "ms", "at most about 10×")


def engine_ms(root):
    with closing(V8(bundled_node())) as v8:
        v8.syntax("")
        began_s = time.perf_counter()
        Engine(open_folder(root), Scope(), v8).run()
        return (time.perf_counter() - began_s) * 1000


async def save_ms(root):
    command = [*PROBAR, "serve", root, "--lint", "--port", "0"]
    process = await asyncio.create_subprocess_exec(*command, stdout=subprocess.PIPE, limit=2**24)
    await process.stdout.readuntil(b"files checked")
    waits, text = [], (root / "0/app.js").read_text()
    for save in range(15):
        await asyncio.sleep(0.4)
        began_s = time.perf_counter()
        (root / "0/app.js").write_text(f"{text}unknown{save}")
        await process.stdout.readuntil(b"'unknown%d'" % save)
        waits.append((time.perf_counter() - began_s) * 1000)
    process.terminate()
    await process.communicate()
    return waits
