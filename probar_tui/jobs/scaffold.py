"""Writes a first config and playbook from what an app did when it was booted."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from probar_tui.browser.outline import OutlineRow, outliner
from probar_tui.browser.tab import Tab
from probar_tui.config.project import CONFIG_NAME, site_in
from probar_tui.core.storage import start_of
from probar_tui.page import script

OUTPUT_FOLDERS = ("dist", "build", "out", "public", "www", "web", "site", "static", "docs")
MAX_TRIGGERS = 6
MAX_WAIT_S = 5
_STARTS = re.compile(r"\b(start|play|load|run|launch|begin|init\w*|go|click|tap)\b", re.IGNORECASE)
_HARMFUL = re.compile(r"\b(delete|remove|erase|reset|clear|buy|pay|order|send|(sign|log) ?out)\b", re.IGNORECASE)
_BUILDS = {
    "Trunk.toml": "trunk build",
    "Cargo.toml": "wasm-pack build --target web",
    "Makefile": "make",
    "package.json": "npm run build",
    "CMakeLists.txt": "cmake --build build",
}


@dataclass(frozen=True)
class Layout:
    folder: Path
    root: Path


def _holds_an_app(folder: Path) -> bool:
    modules = (folder.glob(f"{'*/' * depth}*.wasm*") for depth in range(3))
    built = (
        path
        for found in modules
        for path in found
        if not {"target", "node_modules"} & set(path.relative_to(folder).parts)
    )
    return any(folder.glob("*.html")) and any(built)


def layout_of(path: Path) -> Layout:
    """A build empties its output folder, so with `probar init dist` the config goes in the current folder."""
    is_output = Path.cwd() in path.parents and path.relative_to(Path.cwd()).parts[0] in OUTPUT_FOLDERS
    if is_output and any(site_in(path).glob("*.html")) and not (path / CONFIG_NAME).exists():
        return Layout(Path.cwd(), site_in(path))
    # Trunk's source folder has an index.html too, and its output is the app.
    candidates = (site_in(path / name) for name in ("dist", ".", *OUTPUT_FOLDERS))
    return Layout(path, next(filter(_holds_an_app, candidates), site_in(path)))


def _quoted(text: str) -> str:
    """As a YAML string, which a JSON string is."""
    if '"' in text and "'" not in text and text.isprintable():
        return f"'{text}'"
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _likely_build(folder: Path) -> str:
    present = [name for name in _BUILDS if (folder / name).exists()]
    if "package.json" in present and b'"build"' not in start_of(folder / "package.json", 2**16):
        present.remove("package.json")
    found = present[0] if present else "Makefile"
    if found == "Cargo.toml" and b"wasm-bindgen" not in start_of(folder / found, 2**16):
        return "cargo build --target wasm32-unknown-unknown"
    return _BUILDS[found]


def config_text(layout: Layout, page: str) -> str:
    lines = [
        "# probar's settings for this project. A flag or a PROBAR_ variable overrides each.",
        f"root: {_quoted(layout.root.relative_to(layout.folder).as_posix())}",
    ]
    if page:
        lines.append(f"entry: {_quoted(page)}")
    lines += ["", "# To build at the start and on every save of a source:", f"# build: {_likely_build(layout.folder)}"]
    return "\n".join([*lines, ""])


async def observe_page(tab: Tab) -> dict[str, Any]:
    await tab.need_selectors()
    seen: dict[str, Any] = await tab.evaluate(f"({script('sights')})({outliner()})")
    return seen


def likely_triggers(rows: Sequence[OutlineRow]) -> list[str]:
    """What a user would click to start the app, likeliest first."""
    clickable = [
        row
        for row in rows
        if "disabled" not in row.state
        and not _HARMFUL.search(row.name)
        and (
            row.role in ("button", "canvas")
            or (row.role in ("link", "text", "heading", "img") and _STARTS.search(row.name))
        )
    ]
    clickable.sort(key=lambda row: (row.role != "button", not _STARTS.search(row.name)))
    return list(dict.fromkeys(row.selector for row in clickable))[:MAX_TRIGGERS]


def invariants(seen: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """What was true once the app had started. A text is held only to having changed: it may hold a time."""

    def escaped(character: str) -> str:
        return {'"': '"', "'": "\\'"}.get(character) or json.dumps(character, ensure_ascii=False)[1:-1]

    def js(text: str) -> str:
        return "'" + re.sub(r"(?<=\$)\{", r"\\{", "".join(map(escaped, text))) + "'"

    yield "The WebAssembly module is instantiated", "wasm_instances() > 0"
    if seen["state"]:
        yield "The app says that it is ready", f"document.body.dataset.state === {js(seen['state'])}"
    for selector, before in seen["changed"]:
        yield f"{selector} has been filled in", f"text({js(selector)}) !== {js(before)}"
    for selector in seen["gone"]:
        yield f"{selector} has gone", f"!element_visible({js(selector)})"
    for selector in seen["shown"]:
        yield f"{selector} is shown", f"element_visible({js(selector)})"


def playbook_text(name: str, checks: list[tuple[str, str]], seen: dict[str, Any], trigger: str = "") -> str:
    """`trigger` is what must be clicked for the app to load its module."""
    button, settle_ms = seen["button"], 1000 * min(MAX_WAIT_S, max(1, round(seen["settle_ms"] / 1000 + 0.75)))
    boot = """# With no actions, a transition is one that the app takes by itself.
    - {id: boot, from: loading, to: ready, event: wasm_ready}"""
    if trigger:
        boot = f"""# The app loads its module after this click.
    - {{id: boot, from: loading, to: ready, actions: [{{type: click, selector: {_quoted(trigger)}}}]}}"""
    listed = "".join(
        f"        - description: {_quoted(what)}\n          condition: {_quoted(how)}\n" for what, how in checks
    )
    return f"""\
version: "1.0"
name: {_quoted(f"{name} boots")}
url: /

machine:
  initial: loading
  states:
    loading: {{}}
    ready:
      final_state: true
      # An app goes on starting after its module is ready. An error in that time fails the run.
      on_entry:
        - {{type: wait, ms: {settle_ms}}}
        - {{type: wait, condition: {{type: network_idle}}, ignore_errors: true}}  # At most 5 s, for an app that polls.
      invariants:
{listed}
  transitions:
    {boot}
    # To go further, declare a state above and a way into it:
    # - {{id: press, from: ready, to: pressed, actions: [{{type: click, selector: {_quoted(button or "button")}}}]}}
"""
