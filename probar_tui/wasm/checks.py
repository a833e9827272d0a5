"""What is wrong with a file that should be a module, and with what its JavaScript gives it."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import BinaryIO, NamedTuple

from probar_tui.core.frames import Stack
from probar_tui.core.text import count
from probar_tui.wasm.contents import Import
from probar_tui.wasm.sections import MAGIC, why_incomplete

HEAD_BYTES = 64
_SHOWN = 3
_GO_NAMESPACES = {"go", "gojs"}
GENERATED = re.compile(r"__wbg_|__wbindgen|_?_?emscripten_|__syscall_|invoke_[vijfd]+$|syscall/js\.")


class Diagnostic(NamedTuple):
    code: str
    what: str
    """Completes a sentence that starts with the module's name."""
    remedy: str
    stack: Stack = Stack()


def impostor(head: bytes) -> Diagnostic | None:
    """What a file really is, from its first `HEAD_BYTES`; `None` if they could be a module's."""
    text = head.removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if head.startswith(MAGIC + b"\x0d\0\1\0"):
        return Diagnostic(
            "module-is-component",
            "is a component, which browsers cannot run",
            "Turn it into modules with `jco transpile`.",
        )
    if MAGIC.startswith(head[:4]):
        return None
    if text.startswith(b"<"):
        remedy = "A download or a fallback route gave a page in its place: fetch or build it again."
        return Diagnostic("module-is-html", "is an HTML page, not WebAssembly", remedy)
    if head.startswith(b"\x1f\x8b"):
        remedy = "Unpack it with gunzip, or have it sent with Content-Encoding: see 'encodings' in probar.yaml."
        return Diagnostic("module-is-gzip", "is compressed with gzip, not plain WebAssembly", remedy)
    if text.startswith(b"version https://git-lfs"):
        return Diagnostic("module-is-lfs-pointer", "is a Git LFS pointer, not the module itself", "Run `git lfs pull`.")
    if text.startswith((b"(module", b";;")):
        return Diagnostic("module-is-text", "is WebAssembly text, not a binary", "Assemble it with `wat2wasm`.")
    remedy = "Build it again. If it is compressed with Brotli, say so under 'encodings' in probar.yaml."
    return Diagnostic("module-invalid", f"is not WebAssembly: it starts with {head[:4].hex(' ')}", remedy)


def check_file(file: BinaryIO) -> Diagnostic | None:
    file.seek(0)
    if diagnostic := impostor(file.read(HEAD_BYTES)):
        return diagnostic
    if reason := why_incomplete(file):
        return Diagnostic(
            "module-cut-short", f"is cut short: {reason}", "Let the build or the download finish, or run it again."
        )
    return None


def check_imports(imports: Sequence[Import], provided: Mapping[str, Collection[str]]) -> Diagnostic | None:
    """Reports imports that are not provided. The engine itself provides the namespaces that start with `wasm:`."""
    missing = [
        wanted
        for wanted in imports
        if wanted.name not in provided.get(wanted.module, ()) and not wanted.module.startswith("wasm:")
    ]
    if not missing:
        return None
    names = ", ".join(f"{other.module}.{other.name}" for other in missing[:_SHOWN])
    if len(missing) > _SHOWN:
        names += f" and {count(len(missing) - _SHOWN, 'more import')}"
    if missing[0].module in _GO_NAMESPACES and _GO_NAMESPACES & set(provided):
        remedy = "Copy wasm_exec.js from the Go that built it: it is in lib/wasm or misc/wasm under `go env GOROOT`."
        return Diagnostic(
            "glue-mismatch", f"is from another version of Go than wasm_exec.js: it imports {names}", remedy
        )
    offered = [name for module in provided.values() for name in module]
    # Emscripten's optimised builds call their one import module "a".
    wants_glue = missing[0].module == "a" or any(GENERATED.match(other.name) for other in missing)
    if set(provided) == {"a"} or (wants_glue and ("a" in provided or any(map(GENERATED.match, offered)))):
        return stale_glue(f"it imports {names}, which the glue lacks")
    if wants_glue:
        remedy = "Load it through the JavaScript that its build generated."
    elif missing[0].module.startswith("wasi"):
        remedy = "It was built for WASI: give it a WASI shim, or build it for the web."
    else:
        remedy = "Add it to the import object, or link the library that defines it."
    return Diagnostic("import-missing", f"imports {names}, which nothing provides", remedy)


def stale_glue(evidence: str) -> Diagnostic:
    what = f"and its JavaScript glue are from different builds: {evidence}"
    return Diagnostic("glue-mismatch", what, "Build again, and serve both files from that one build.")
