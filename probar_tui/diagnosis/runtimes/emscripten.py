"""C and C++ by Emscripten. Checked against its `preamble.js`, `library.js` and `parseTools.js` at 3.1.6.

abort() logs and throws "Aborted(why)". A C++ exception is thrown as its address, or as a `WebAssembly.Exception`;
`page/runtimes.js` reads its type and message where it can. The string "unwind" is thrown to enter the main loop.
"""

import re

from probar_tui.diagnosis.runtimes.base import Output, Runtime, brief
from probar_tui.wasm.checks import Diagnostic

_ABORTED = re.compile(r"(?:^|: )(?:Aborted|abort)\((.*)\)(?:\. Build with| at |$)", re.MULTILINE)
_READ_EXCEPTION = re.compile(r"^C\+\+ exception (\w+): (.*)", re.MULTILINE)
_EXCEPTION = re.compile(
    r"^(?:\d{4,10}$|\d+ - Exception catching is disabled|CppException|WebAssembly\.Exception ?(.*))", re.MULTILINE
)
_CATCH_IT = "Mend its cause, or catch it. A `catch` works only in a build with -fexceptions or -fwasm-exceptions."
_REMEDIES = {
    "[Ss]tack overflow": "Raise the stack size with -sSTACK_SIZE (-sTOTAL_STACK in old versions), or recurse less.",
    "^Assertion failed": "Mend the code there.",
    "wasm binary to be preloaded|fetching of the wasm failed": (
        "Its JavaScript did not get the .wasm. Serve that beside it, or say where it is with Module.locateFile."
    ),
    "missing function|undefined symbol": "Link the library that defines it.",
    "^native code called abort": "If a C++ library meant to throw, link with -fexceptions to see its message.",
    "exception catching is not enabled": _CATCH_IT,
}


def _type_name(mangled: str) -> str:
    """Of a plain class, such as St13runtime_error or N4game7BadSaveE."""
    parts, rest = (["std"] if re.match("N?St", mangled) else []), re.sub("^N?(St)?", "", mangled)
    while length := re.match(r"\d+", rest):
        end = length.end() + int(length[0])
        parts.append(rest[length.end() : end])
        rest = rest[end:]
    return "::".join(parts)


def _crash(output: Output) -> Diagnostic | None:
    if found := _READ_EXCEPTION.search(output.thrown):
        message = f": {brief(found[2])}" if found[2] else ""
        return Diagnostic("cpp-exception", f"Uncaught C++ exception {_type_name(found[1])}{message}.", _CATCH_IT)
    if found := _EXCEPTION.search(output.thrown):
        if found[1]:
            return Diagnostic(
                "cpp-exception", f"Uncaught C++ exception {brief(found[1].replace(',', ': ', 1))}.", _CATCH_IT
            )
        what = f"The module threw an exception that nothing caught, as C++ does ({brief(found[0])})."
        return Diagnostic("cpp-exception", what, f"To see its message, link with -sASSERTIONS. {_CATCH_IT}")
    # A program that the app runs as a tool may log an empty "Aborted()" as it ends.
    logged = next((found for found in _ABORTED.finditer(output.stderr) if found[1]), None)
    if found := logged or _ABORTED.search(output.thrown):
        usual = "Mend the code there." if found[1] else "To see why, link with -sASSERTIONS and -g."
        remedy = next((remedy for pattern, remedy in _REMEDIES.items() if re.search(pattern, found[1])), usual)
        return Diagnostic("abort", f"The program aborted{': ' if found[1] else ''}{brief(found[1])}.", remedy)
    return None


def _hang(output: Output) -> Diagnostic | None:
    if "the thread pool is exhausted" not in output.stderr:
        return None
    what = "The page waits for a thread that cannot start: Emscripten's pool of threads is used up."
    return Diagnostic("thread-pool-exhausted", what, "Raise -sPTHREAD_POOL_SIZE, or link with -sPROXY_TO_PTHREAD.")


RUNTIME = Runtime(
    sign=re.compile("|".join(pattern.pattern for pattern in (_ABORTED, _READ_EXCEPTION, _EXCEPTION))),
    crash=_crash,
    hang=_hang,
    # These are globals unless the build is modularized. Only a build with assertions has the names.
    waiting_for="""self.runDependencies > 0 && !self.Module?.calledRun
        && `Emscripten's run dependencies (${Object.keys(self.runDependencyTracking ?? {}).join(", ")
        || self.runDependencies})`""",
    on_purpose=re.compile(r"^(unwind|SimulateInfiniteLoop)$"),
)
