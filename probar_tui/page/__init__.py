"""The JavaScript that runs inside the user's page.

client, telemetry, relay      hot reload; what a page logs and throws; its way out of WebKitGTK
runtimes, contexts            exits and error banners; service workers, worklets and popups
modules                       the one hook on WebAssembly's modules, instances and memories
stops                         for the source debugger: a stop at each new module
instruments, instruments-*    coverage, leaks, mutants and calls of imports
wasm-decoder, wasm-outline    reading a module, for lint and for wasm-rewriter, which adds the probes
memory, timing                the memory profile; the figures of `bench`
monitor, conditions, helpers  a playbook's states and conditions
query, finder, locate         finding elements
outline                       roles, names and selectors, for the text view, `init` and exports
databases                     copying IndexedDB out and in
looks, sights                 snapshots; what `init` observes
explore, explore-controls     the explorer's moves; what can be acted on
explore-input, explore-clock  its events and its time
explore-signs, explore-guard  what is new after a move; what the page must not send
tape, tape-player             turns, clocks and chance; playing a recording
tape-input, tape-transfer     input events; the files and data that they carry
tape-answers, tape-streams    responses and workers' messages; streams and sockets
tape-storage, tape-media      IndexedDB, observers and the clipboard; sound and WebGL
tape-checkpoints              what is compared: tape-pieces reads the page, and tape-memory the memories
tape-state                    the checkpoints of version 1
"""

import json
from base64 import b64encode
from functools import cache, lru_cache
from pathlib import Path


@cache
def script(name: str) -> str:
    """The text of `name`.js in this folder."""
    return Path(__file__).with_name(f"{name}.js").read_text(encoding="utf-8")


def module_hook() -> str:
    """A statement that must run before any script that subscribes to modules, instances or memories."""
    return script("modules")


@cache
def telemetry() -> str:
    """An expression: a function of `send`, `hasPolicy` and `profile` that starts all of a page's or worker's reporting.

    Calling it again in the same page or worker does nothing.
    """
    return f"""function probarProgram(send, hasPolicy, profile) {{
const place = new Error().stack, started = Symbol.for("probar.started");
if (globalThis[started]) return;
Object.defineProperty(globalThis, started, {{ value: true }});
{module_hook()}
const tools = ({script("telemetry")})(send, hasPolicy, profile, probarProgram, place);
({script("runtimes")})(tools);
({script("contexts")})(tools);
}}"""


def profiler(counter: str) -> str:
    """The third argument of telemetry's `watch`."""
    return f"((report) => ({script('memory')})(report, {json.dumps(counter)}))"


def together(*programs: str) -> str:
    """Several of telemetry's third arguments as one. Those that are empty are left out."""
    given = [program for program in programs if program]
    return f"((report) => {{ {''.join(f'{program}(report);' for program in given)} }})" if given[1:] else "".join(given)


@lru_cache(maxsize=4)
def client(profile: str = "") -> str:
    """Its source map asks browsers to leave it out of stack traces, so a log line still points at the app's code."""
    source = f"(\n{script('client')}\n)({telemetry()}, {profile});"
    mappings = ";".join(["AAAA"] * (source.count("\n") + 1))
    source_map = json.dumps({"version": 3, "sources": ["probar"], "names": [], "mappings": mappings, "ignoreList": [0]})
    return f"{source}\n//# sourceMappingURL=data:application/json;base64,{b64encode(source_map.encode()).decode()}\n"
