"""Describes what probar offers to scripts: its commands and flags, its schemas, and the shape of its JSON.

`python tests/cli/offered.py > tests/stored/offered-COMMIT.json` keeps a release's, for `test_offered.py`.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from probar_tui.cli.main import probar as top

STORED = Path(__file__).parent.parent / "stored"
SCHEMAS = ("config", "playbook", "scenario")
# They run in this order, in one folder.
COMMAND_LINES = (
    "doctor --format json",
    "tree --format json",
    "serve tree --depth 1 --format json",
    "lint --format json",
    "check --format json",
    "check app --memory-profile --format json",
    "validate --static --format json",
    "playbook playbooks/lamp.yaml --validate --format json",
    "test playbooks/lamp.yaml --format json",
    "test failing.yaml --format json",
    "test missing.yaml",
    "record --playbook passing.yaml --output lamp.probar-recording --format json",
    "replay lamp.probar-recording --format json",
    "bench playbooks/lamp.yaml --repeats 3 --format json",
    "load-test --scenario scenarios/visit.yaml --format json --report load.json",
    "load-test compare load.json load.json --format json",
    "score --history scores.jsonl --trend --format json",
    "serve score --min 100 --format json",
)
PASSING = "playbook: {steps: [{name: press, actions: [{type: click, selector: button}]}]}"
FAILING = "playbook: {steps: [{name: throw, actions: [{type: script, code: 'null.x'}]}]}"
APP = """<!doctype html><title>App</title><p>App</p><script>
WebAssembly.instantiateStreaming(fetch("app.wasm")).then(() => console.log("ready"));
</script>"""
MODULE_WITH_A_MEMORY = bytes.fromhex("0061736d01000000 0503010001 07050101 6d 0200")


def flags(command=top, path="probar"):
    """Each command, each spelling of its flags with whether that takes a value, and each choice of value."""
    yield path
    for parameter in command.params:
        if isinstance(parameter, click.Argument):
            yield f"{path} ARGUMENT{'...' if parameter.nargs < 0 else ''}"
            continue
        for flag in (*parameter.opts, *parameter.secondary_opts):
            yield f"{path} {flag}" if parameter.is_flag else f"{path} {flag} VALUE"
            yield from (f"{path} {flag} {choice}" for choice in getattr(parameter.type, "choices", ()))
            if parameter.multiple:
                yield f"{path} {flag} VALUE {flag} VALUE"
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from flags(command.get_command(None, name), f"{path} {name}")


def schema_keys(schema, node=None, path="", within=()):
    """The path of each key that a file may have, and each word that it may have as a value."""
    node = schema if node is None else node
    if not isinstance(node, dict):
        return
    if "$ref" in node and node["$ref"] not in within:
        yield from schema_keys(schema, schema["$defs"][node["$ref"].split("/")[-1]], path, (*within, node["$ref"]))
    for value in node.get("enum", [node["const"]] if "const" in node else []):
        yield f"{path} = {value}"
    for key, inner in node.get("properties", {}).items():
        yield f"{path}.{key}"
        yield from schema_keys(schema, inner, f"{path}.{key}", within)
    for inner in (*node.get("anyOf", ()), *node.get("oneOf", ()), node.get("items"), node.get("additionalProperties")):
        if inner:
            yield from schema_keys(schema, inner, path, within)


def shape(data, path=""):
    """The path of each value in some JSON, with its type."""
    if isinstance(data, dict):
        for key, value in data.items():
            yield f"{path}.{key}"
            yield from shape(value, f"{path}.{key}")
    elif isinstance(data, list):
        for value in data:
            yield from shape(value, f"{path}[]")
    elif data is not None:
        yield f"{path}: {'number' if type(data) in (int, float) else type(data).__name__}"


def lay_out(folder):
    shutil.copytree(STORED / "project-v1", folder, dirs_exist_ok=True)
    (folder / "passing.yaml").write_text(PASSING)
    (folder / "failing.yaml").write_text(FAILING)
    (folder / "broken.html").write_text('<!doctype html><script src="gone.js"></script>')
    (folder / "app").mkdir()
    (folder / "app/index.html").write_text(APP)
    (folder / "app/app.wasm").write_bytes(MODULE_WITH_A_MEMORY)


def run(folder, line):
    command, environment = [sys.executable, "-m", "probar_tui", *line.split()], os.environ | {"CI": ""}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)


def outcome(exit_code, output):
    return {f"exit code {exit_code}", *shape(json.loads(output or "null"))}


def main():
    offered = {"flags": set(flags())}
    with TemporaryDirectory() as scratch:
        lay_out(folder := Path(scratch))
        offered |= {kind: set(schema_keys(json.loads(run(folder, f"schema {kind}").stdout))) for kind in SCHEMAS}
        for line in COMMAND_LINES:
            done = run(folder, line)
            offered[line] = outcome(done.returncode, done.stdout)
    json.dump({name: sorted(found) for name, found in offered.items()}, sys.stdout, indent=1)


if __name__ == "__main__":
    main()
