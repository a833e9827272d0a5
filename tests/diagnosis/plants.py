"""Each cause of a blank page, planted in a small site: its code, what must be said of it, its files and settings."""

import gzip

from probar_tui.config.settings import Fault
from tests.modules import CALL, FUNCTION, HEADER, SHARED_MEMORY, UNREACHABLE, exiting, module

GOOD = module()
TRAPPING = module(functions={"run": CALL + b"\1", "game::divide::h0123456789abcdef": UNREACHABLE})
STREAM = "const {instance} = await WebAssembly.instantiateStreaming(fetch('app.wasm'), %s); instance.exports.run();"
BUFFER = "await WebAssembly.instantiate(await (await fetch('app.wasm')).arrayBuffer(), %s);"
WRAPPED = """const reply = await fetch('app.wasm');
    await WebAssembly.instantiateStreaming(new Response(reply.body, reply));"""
BOOT = STREAM % "{}"
LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"


def site(code=BOOT, wasm=GOOD, head="", **more):
    files = {"index.html": f"<!doctype html>{head}<script type=module src=app.js></script>", "app.js": code}
    return {
        **files,
        **({"app.wasm": wasm} if wasm is not None else {}),
        **{f"{name}.js": text for name, text in more.items()},
    }


def policy(text):
    return f'<meta http-equiv="Content-Security-Policy" content="{text}">'


WORKER, MODULE_WORKER = "new Worker('worker.js')", "new Worker('worker.js', {type: 'module'})"
TEST = f"new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array({list(HEADER)})));"
LOGGING = "(async () => { %s })().catch(console.error)"
JSON = "fetch('level.json').then((reply) => reply.json())"
BINDGEN = module([("wbg", "__wbg_log_1111111111111111", FUNCTION)])

LATER = "const {instance} = await WebAssembly.instantiateStreaming(fetch('app.wasm')); setTimeout(%s);"
GO_TRACE = ["panic: boom", "", "goroutine 1 [running]:", "main.main()", "\t/app/main.go:3 +0x2"]
GO_PANIC = f"for (const line of {GO_TRACE}) console.log(line); console.warn('exit code:', 2);"
WASI = f"try {{ {STREAM % '{wasi_snapshot_preview1: {proc_exit() { throw 0 }}}'} }} catch {{}}"
BLAZOR_BAR = "<div id=blazor-error-ui style='display: none'>An unhandled error has occurred.</div>"
BLAZOR_CRASH = """console.error(`crit: Microsoft.AspNetCore.Components.WebAssembly.Rendering.WebAssemblyRenderer[100]
      Unhandled exception rendering component: Sequence is empty
System.InvalidOperationException: Sequence is empty
   at System.Linq.Enumerable.First()
   at App.Home.OnInit()`)"""
RUST_TIME = "console.error('panicked at library/std/src/time.rs:13:9:\\ntime not implemented on this platform');"
REGISTER = "navigator.serviceWorker.register('worker.js');"
THROWS_ON_INSTALL = "oninstall = () => { throw Error('boom') }"
WORKLET = """const audio = new AudioContext(); await audio.audioWorklet.addModule('worker.js');
    new AudioWorkletNode(audio, 'p').port.postMessage(1);"""
THROWING_PROCESSOR = """registerProcessor('p', class extends AudioWorkletProcessor {
    constructor() { super(); this.port.onmessage = () => { throw Error('boom') } } process() {} })"""
HASH = f"sha256-{'A' * 43}="
STALE_MAP = f'<script type=importmap>{{"integrity": {{"./app.js": "{HASH}"}}}}</script>'
BLOCK = "const request = new XMLHttpRequest(); request.open('GET', 'slow', false); request.send()"
SPIN = "for (const end = Date.now() + 1800; Date.now() < end;);"
DETACH = "const m = new WebAssembly.Memory({initial: 1}), view = new Uint8Array(m.buffer); m.grow(1); view.set([1])"

PLANTS = {
    "missing": ("module-missing", "'app.wasm' is missing (404)", site(wasm=None)),
    "missing_and_wrapped": ("module-missing", "'app.wasm' is missing (404)", site(WRAPPED, None)),
    "misnamed": ("module-missing", "there is 'app_bg.wasm'", {**site(BUFFER % "{}", None), "app_bg.wasm": GOOD}),
    "html": ("module-is-html", "'app.wasm' is an HTML page", site(wasm="<!DOCTYPE html><title>404</title>")),
    "gzip": ("module-is-gzip", "'app.wasm' is compressed", site(BUFFER % "{}", gzip.compress(GOOD))),
    "lfs": ("module-is-lfs-pointer", "git lfs pull", site(wasm=LFS)),
    "cut": ("module-cut-short", "its code section lacks", site(wasm=module(named=False)[:-2])),
    "empty": ("module-cut-short", "'app.wasm' is cut short", site(wasm=b"")),
    "invalid": ("module-invalid", "does not compile", site(wasm=module(functions={"run": b"\x6a"}))),
    "type": (
        "module-wrong-type",
        "application/octet-stream",
        {**site(BOOT.replace(".wasm", ".bin"), None), "app.bin": GOOD},
    ),
    "bundler": ("module-needs-bundler", "--target web", site("import * as wasm from './app.wasm'")),
    "import": (
        "import-missing",
        "imports env.draw, gl.clear, which nothing provides",
        site(
            STREAM % "{env: {log() {}}}",
            module([("env", "log", FUNCTION), ("env", "draw", FUNCTION), ("gl", "clear", FUNCTION)]),
        ),
    ),
    "caught": (
        "import-missing",
        "WASI",
        site(f"try {{ {BUFFER % '{}'} }} catch {{}}", module([("wasi_snapshot_preview1", "fd_write", FUNCTION)])),
    ),
    "wrong import": (
        "import-mismatch",
        "requires a callable",
        site(STREAM % "{env: {f: 1}}", module([("env", "f", FUNCTION)])),
    ),
    "glue": ("glue-mismatch", "different builds", site(STREAM % "{wbg: {__wbg_log_2222222222222222() {}}}", BINDGEN)),
    "old glue": ("glue-mismatch", "calls greet", site(BOOT + "const wasm = instance.exports; wasm.greet()")),
    "bare": ("bare-import", "'lit' is a bare import", site("import 'lit';" + BOOT)),
    "bare in worker": (
        "bare-import",
        "in the worker 'worker.js'",
        site(MODULE_WORKER, worker="import {a} from 'lit';"),
    ),
    "script": ("script-missing", "there is 'glue.js'", site("import './Glue.js';" + BOOT, glue="")),
    "isolation": ("not-isolated", "--isolation on", site("new SharedArrayBuffer(8);" + BOOT), {"isolation": "off"}),
    "threads": (
        "not-isolated",
        "SharedArrayBuffer",
        site(
            STREAM % "{env: {memory: new WebAssembly.Memory({initial: 1, maximum: 1})}}",
            module([("env", "memory", SHARED_MEMORY)]),
        ),
        {"isolation": "off"},
    ),
    "csp": ("blocked-by-csp", "'wasm-unsafe-eval'", site(head=policy("script-src 'self'"))),
    "csp header": ("blocked-by-csp", "/app.js", site(), {"headers": {"Content-Security-Policy": "default-src 'none'"}}),
    "memory": (
        "out-of-memory",
        "Maximum memory size",
        site(BOOT + "new WebAssembly.Memory({initial: 1, maximum: 2}).grow(9)"),
    ),
    "no worker": ("worker-failed", "'worker.js' is missing", site(BOOT + WORKER)),
    "worker syntax": ("worker-failed", "SyntaxError", site(BOOT + WORKER, worker="\nlet let;")),
    "worker kind": ("worker-failed", '{type: "module"}', site(WORKER, worker="import './app.js';")),
    "trap": ("trap", "unreachable, at game::divide (app.wasm:wasm-function[1]", site(wasm=TRAPPING)),
    "trap in worker": ("trap", "in the worker 'worker.js'", site(MODULE_WORKER, TRAPPING, worker=BOOT)),
    "panic": (
        "panic",
        "panicked at src/lib.rs:7:5: no such level",
        site("console.error('panicked at src/lib.rs:7:5:\\nno such level\\n\\nStack:\\n\\nError');" + BOOT, TRAPPING),
    ),
    "probe, then missing": (
        "module-missing",
        "'app.wasm' is missing",
        site(f"{TEST} try {{ {BOOT} }} catch {{}}", None),
    ),
    "logged trap": ("trap", "at game::divide", site(LOGGING % BOOT, TRAPPING)),
    "logged bug": ("uncaught-error", "logged TypeError: draw is not", site(LOGGING % f"{BOOT} let draw; draw()")),
    "no data": ("data-missing", "'level.json' is missing", site(BOOT + JSON)),
    "bad data": ("data-invalid", "'level.json' is not JSON", {**site(BOOT + JSON), "level.json": "{,}"}),
    "lost data": ("uncaught-error", "because 'lib.zip' is missing", site(BOOT + "await fetch('lib.zip'); throw 1")),
    "minified glue": (
        "glue-mismatch",
        "imports env.f",
        site(STREAM % "{a: {a() {}}}", module([("env", "f", FUNCTION)])),
    ),
    "minified apart": (
        "glue-mismatch",
        "offers 2 imports",
        site(STREAM % "{a: {a() {}, b() {}}}" + "const pa = instance.exports.c; pa()", module([("a", "a", FUNCTION)])),
    ),
    "typo": ("export-missing", "there is 'run'", site(BOOT + "instance.exports.runn()")),
    "packed": ("module-missing", "Unpack", {**site(wasm=None), "app.wasm.gz": gzip.compress(GOOD)}),
    "base": ("script-missing", "--base /repo/", site("import '/repo/glue.js';", glue=BOOT)),
    "too early": ("module-not-ready", "await init()", site("let wasm; wasm.__wbindgen_malloc(1);")),
    "plain script": ("script-is-module", "glue.js:1", site("", head="<script src=glue.js></script>", glue="export {}")),
    "node": ("built-for-node", "--target web", site("require('fs')")),
    "integrity": (
        "stale-integrity",
        "'glue.js'",
        site("", head=f"<script src=glue.js integrity=sha256-{'A' * 43}=></script>", glue=""),
    ),
    "go panic": ("panic", "panicked: boom, in main.main (/app/main.go:3)", site(BOOT + GO_PANIC)),
    "go panic after a flood": (
        "panic",
        "panicked: boom",
        site(BOOT + "for (let n = 0; n < 900; n++) console.log(n);" + GO_PANIC),
    ),
    "go exit": (
        "exit-code",
        "code 3. Its last output: bye",
        site(BOOT + "console.log('bye'); console.warn('exit code:', 3)"),
    ),
    "wasi exit": ("exit-code", "exited with code 7", site(WASI, exiting(7))),
    "cancelled trap": (
        "trap",
        "game::divide",
        site("onerror = () => true;" + LATER % "instance.exports.run", TRAPPING),
    ),
    "c++ exception": ("cpp-exception", "as C++ does (70312)", site(BOOT + "throw 70312")),
    "blazor": ("dotnet-exception", "Sequence is empty, at App.Home.OnInit()", site(BOOT + BLAZOR_CRASH)),
    "blazor's bar": (
        "dotnet-exception",
        "error bar",
        site(BOOT + "document.getElementById('blazor-error-ui').style.display = 'block'", head=BLAZOR_BAR),
    ),
    "godot": (
        "data-missing",
        "Failed loading file 'a.pck'",
        site(BOOT + "console.error(\"Failed loading file 'a.pck'\")"),
    ),
    "unity": ("data-missing", "Build/a.data", site(BOOT + "alert('Failed to download file Build/a.data.')")),
    "rust time": ("panic", "web-time", site(RUST_TIME + BOOT, TRAPPING)),
    "service worker": (
        "uncaught-error",
        "boom in the worker 'worker.js'",
        site(BOOT + REGISTER, worker=THROWS_ON_INSTALL),
    ),
    "popup": (
        "uncaught-error",
        "boom",
        {**site(BOOT + "open('b.html')"), "b.html": "<script>throw Error('boom')</script>"},
    ),
    "worklet": ("uncaught-error", "boom, in a worklet", site(BOOT + WORKLET, worker=THROWING_PROCESSOR)),
    "own names in a stack": (
        "uncaught-error",
        "at construct (app.js",
        site(BOOT + "function construct() { throw Error('boom') } construct()"),
    ),
    "stale fetch hash": (
        "stale-integrity",
        "'a.js' does not",
        site(BOOT + f"await fetch('a.js', {{integrity: '{HASH}'}})", a=""),
    ),
    "stale import map": ("stale-integrity", "'app.js' does not", site(head=STALE_MAP)),
    "detached": ("detached-buffer", "memory grows", site(BOOT + DETACH)),
    "misbound table": (
        "misbound-table",
        "wasm-opt",
        site(BOOT + "new WebAssembly.Table({element: 'anyfunc', initial: 1, maximum: 1}).grow(4)"),
    ),
    "other go": (
        "glue-mismatch",
        "wasm_exec.js",
        site(STREAM % "{go: {debug() {}}}", module([("gojs", "debug", FUNCTION)])),
    ),
    "vite": (
        "module-missing",
        "optimizeDeps.exclude",
        site(BOOT.replace("app.wasm", "/node_modules/.vite/deps/a.wasm"), None),
        {"allow_files": (".vite",)},
    ),
    "console_error": (
        "console-error",
        "logged an error: oh",
        site(BOOT + "console.error('oh')"),
        {"fail_on": ("console_error",)},
    ),
    "failed_request": (
        "failed-request",
        "/a.png → 404",
        site(BOOT + "fetch('a.png')"),
        {"fail_on": ("failed_request",)},
    ),
    "another error than the allowed": (
        "uncaught-error",
        "boom",
        site(BOOT + "throw Error('boom')"),
        {"allow_errors": ("bang",)},
    ),
    "an address for bytes": ("module-not-bytes", "arrayBuffer()", site("await WebAssembly.instantiate('app.wasm')")),
    "not preloaded": ("abort", "Module.locateFile", site("throw 'abort(we need the wasm binary to be preloaded)'")),
    "run dependency": (
        "never-ran",
        "run dependencies (datafile_a.data)",
        site(BOOT + "self.runDependencies = 1; self.runDependencyTracking = {'datafile_a.data': 1}"),
    ),
    "thread pool": (
        "thread-pool-exhausted",
        "PTHREAD_POOL_SIZE",
        site(BOOT + f"console.error('the thread pool is exhausted.'); setTimeout(() => {{ {BLOCK} }}, 300)"),
        {"timeout_ms": 6000, "faults": (Fault(path="slow", delay_ms=12_000),)},
    ),
    "page code in a worker": ("built-for-page", "uses `document`", site(MODULE_WORKER, worker="document.baseURI")),
    "unpublished": (
        "assembly-missing",
        "dotnet publish",
        site(BOOT + "throw Error('Could not load file or assembly')"),
    ),
    "preloaded hash": (
        "stale-integrity",
        "'app.js' does not",
        site(head=f"<link rel=modulepreload href=app.js integrity={HASH}>"),
    ),
    "busy worker": (
        "trap",
        "in the worker 'worker.js'",
        site(MODULE_WORKER, TRAPPING, worker=BOOT.replace("instance.exports", f"{SPIN} instance.exports")),
    ),
    "caught abort": ("abort", "aborted: bad", site(BOOT + "console.error('Conversion failed: Aborted(bad)')")),
    "csp in a blob worker": (
        "blocked-by-csp",
        "'wasm-unsafe-eval'",
        site(
            f"new Worker(URL.createObjectURL(new Blob([`setTimeout(() => {{ {TEST} }})`])))",
            head=policy("script-src 'self' blob:"),
        ),
    ),
    "not initialised": ("module-not-ready", "await init()", site("throw Error('Wasm has not been initialized.')")),
    "error": ("uncaught-error", "TypeError: boom, at app.js:2", site(BOOT + "\nthrow new TypeError('boom')")),
}

PROBE = "try { new WebAssembly.Module(new Uint8Array([0, 97, 115, 109, 9])) } catch {}"
FALLBACK = "await WebAssembly.instantiateStreaming(fetch('%s')).catch(async () => { %s });"
BLOB = """const url = URL.createObjectURL(new Blob([`%s`], {type: 'text/javascript'}));
    new Worker(url, %s); URL.revokeObjectURL(url);"""
FROM_BLOB = "WebAssembly.instantiateStreaming(fetch('${location.origin}/app.wasm'))"

SOUND = {
    "plain": site(),
    "probes": site(PROBE + BOOT),
    "optional module": site(FALLBACK % ("simd.wasm", BOOT)),
    "wrong type, then a buffer": {
        **site(FALLBACK % ("app.bin", BUFFER.replace(".wasm", ".bin") % "{}"), None),
        "app.bin": GOOD,
    },
    "logs errors": site("console.error('out of memory? SharedArrayBuffer? no');" + BOOT),
    "handles its error": site(BOOT + "onerror = () => true; setTimeout(() => { throw 1 })"),
    "optional script": site(
        "await import('./extra.js').catch(() => {});" + BOOT, head="<script async src=ads.js></script>"
    ),
    "tries eval": site(
        "try { eval('1') } catch {}" + BOOT,
        head=policy("script-src 'self' 'wasm-unsafe-eval'; img-src 'none'") + "<img src=a.png>",
    ),
    "classic worker": site(
        WORKER,
        None,
        worker="// a\n'use strict'; if ((function () { return this })()) throw 1;"
        + BUFFER[6:].replace("await (await fetch('app.wasm')).arrayBuffer()", f"new Uint8Array({list(GOOD)})") % "{}",
    ),
    "module worker": site(MODULE_WORKER, worker="import './glue.js';", glue=BOOT),
    "blob worker": site(BLOB % (FROM_BLOB, "{}")),
    "blob module worker": site(BLOB % (FROM_BLOB, "{type: 'module'}")),
    "winit": site(
        BOOT + "throw Error(\"Using exceptions for control flow, don't mind me. This isn't actually an error!\")"
    ),
    "resize observer": site(
        BOOT + "let size = 9; new ResizeObserver(() => size < 12 && (document.body.style.height = `${size++}px`))"
        ".observe(document.body)"
    ),
    "unwind": site(BOOT + "throw 'unwind'"),
    "exit with 0": site(WASI + "throw {name: 'ExitStatus', message: 'Program terminated with exit(0)'}", exiting(0)),
    "recovered go panic": site(BOOT + "console.log('panic: boom'); console.log('recovered')"),
    "blazor's hidden bar": site(head=BLAZOR_BAR),
    "cancels its worker's error": site(
        BOOT + WORKER + ".onerror = (e) => e.preventDefault()", worker="throw Error('a')"
    ),
    "service worker that works": site(BOOT + REGISTER, worker="onfetch = (e) => e.respondWith(fetch(e.request))"),
    "late": site(TEST + "await new Promise((resolve) => setTimeout(resolve, 1500));" + BOOT),
}
