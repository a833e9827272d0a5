"""Errors whose remedy lies in the toolchain, the server or the browser, and not at the line that threw."""

import re
from collections.abc import Sequence

from probar_tui.core.frames import Stack
from probar_tui.diagnosis.runtimes.base import brief
from probar_tui.wasm.checks import Diagnostic

_KNOWN = (
    (
        r"Table\.grow.*failed to grow table|bad Table grow|could not grow the table",
        "misbound-table",
        "An old wasm-opt makes wasm-bindgen's module export the wrong table. Update Binaryen, or turn wasm-opt off.",
    ),
    (
        r"detached (or out-of-bounds )?ArrayBuffer|ArrayBuffer (is|has been|is already) detached",
        "detached-buffer",
        "When a module's memory grows, its old views are emptied. Make a new view of memory.buffer after each call.",
    ),
    (
        r"Maximum call stack size exceeded|too much recursion|call stack exhausted",
        "stack-overflow",
        "Look for a recursion that does not end. A debug build needs more stack: try an optimised one.",
    ),
    (
        r"(Compile|Instance|Module)\b.* is disallowed on the main thread",
        "module-too-large",
        "Load it with WebAssembly.instantiateStreaming, or in a worker.",
    ),
    (
        r"Atomics\.wait cannot be called in this context|waiting is not allowed on this thread",
        "blocks-main-thread",
        "A browser does not let the page's own thread wait. Run that code in a worker.",
    ),
    (
        r"WebAssembly\.(Suspending|promising) is not a|JSPI not supported",
        "feature-missing",
        "This browser lacks JSPI. Update it, or build with Asyncify.",
    ),
    (
        r"reading 'request(Adapter|Device)'|navigator\.gpu is undefined|No (suitable |appropriate )?(GPU ?)?[Aa]dapter",
        "feature-missing",
        "This browser gave no WebGPU adapter. It needs a secure context, and a browser and GPU that support it.",
    ),
    (
        r"\b(process|Buffer|global) is not defined",
        "built-for-node",
        "That name exists only in Node.js. Build for the browser, or have the bundler supply it.",
    ),
    (
        r"Argument 0 must be a buffer source|first argument must be an? (WebAssembly.Module, )?ArrayBuffer",
        "module-not-bytes",
        "It was given an address, a Response or nothing. Pass `await response.arrayBuffer()`, or use"
        " WebAssembly.instantiateStreaming(fetch(url)). A bundler may have turned the import into an address.",
    ),
    (
        r"Could not load (file or assembly|type of field)|Failed to load config file|_framework/.* failed",
        "assembly-missing",
        "Serve the wwwroot folder that `dotnet publish` writes, from a clean build.",
    ),
    (
        r"WebAssembly.* (violates the following Content Security|blocked by CSP)",
        "blocked-by-csp",
        "Add 'wasm-unsafe-eval' to the script-src of the Content-Security-Policy.",
    ),
    (
        r"Table\.get\(\): invalid (address|index)",
        "glue-mismatch",
        "The module and its JavaScript glue may be from different builds. Serve both from one.",
    ),
    (
        r"([Ww]asm|WASM|WebAssembly|[Mm]odule) (has not been|is not|not) initiali[sz]ed",
        "module-not-ready",
        "Wait for the library's own start first, as with `await init()`.",
    ),
    (
        r"BindingError: .*(deleted object|already deleted)",
        "object-misused",
        "The C++ object has been deleted. Look for a call of its delete() before this use.",
    ),
    (
        r"Go program has already exited",
        "program-exited",
        "Its functions end when main returns. End main with `select {}`.",
    ),
    (
        r"closure invoked recursively or (after being dropped|destroyed already)",
        "closure-dropped",
        "Keep the Closure alive for as long as JavaScript may call it, or call forget() on it.",
    ),
    (
        r"null pointer passed to rust|recursive use of an object detected",
        "object-misused",
        "The Rust object was freed, moved into a call, or is still borrowed. Look at what used it before this line.",
    ),
    (
        r"was not exported\. add it to (EXTRA_)?EXPORTED_RUNTIME_METHODS|\.(ccall|cwrap) is not a function",
        "export-missing",
        "Link with -sEXPORTED_RUNTIME_METHODS=ccall,cwrap, or the names that the page uses.",
    ),
    (
        r"Failed to construct 'Worker'.* cannot be accessed from origin",
        "worker-failed",
        "A worker's script must come from the page's own origin: serve it from there.",
    ),
)
_PAGE_ONLY = re.compile(
    r"\b(document|window|localStorage) is not defined|find variable: (document|window|localStorage)"
)
_PANIC = re.compile(r"(?:core|std)::panicking::|_failed$|_fail$")
_TRAPS = {
    "unreachable": "A Rust panic shows its message once console_error_panic_hook is set. In C, it is often an abort().",
    "out of bounds": (
        "The cause is a bad pointer, or a stack overflow from a large local or deep recursion. To rule that out, raise"
        " the stack size: -sSTACK_SIZE, or -z stack-size for the linker."
    ),
    "signature|null function|indirect call": "It called through a function pointer that is null or of another type.",
}


def known_error(text: str, frames: Sequence[str], worker: str = "") -> Diagnostic | None:
    """`worker` names the worker that threw it, if one did."""
    if worker and (found := _PAGE_ONLY.search(text)):
        what = f"The worker '{worker}' uses `{found[1] or found[2]}`{f', {frames[0]}' if frames else ''}."
        remedy = "A worker has no page. Use `self` and import.meta.url there, or build that code for workers."
        return Diagnostic("built-for-page", what, remedy)
    for pattern, code, remedy in _KNOWN:
        if re.search(pattern, text):
            return Diagnostic(code, f"Uncaught {brief(text)}{f', {frames[0]}' if frames else ''}.", remedy)
    return None


def trap_remedy(reason: str, stack: Stack) -> str:
    """`stack` has the module's frames."""
    if "asyncify_" in stack.frames[0].function:
        return "Asyncify's stack is full. Look for a recursion that does not end, or raise -sASYNCIFY_STACK_SIZE."
    more = next((f" {advice}" for pattern, advice in _TRAPS.items() if re.search(pattern, reason)), "")
    panics = [frame.function for frame in stack.frames if frame.library and _PANIC.search(frame.function)]
    if panics:
        more = f" It is a Rust panic, from {panics[-1]}. Set console_error_panic_hook to see its message."
    elif "unreachable" in reason and stack.headline and stack.headline.file and not stack.headline.file.endswith(".rs"):
        more = ""
    place = "line" if stack.headline and stack.headline.line else "function"
    return f"Mend that {place}, or the call that led to it.{more}"
