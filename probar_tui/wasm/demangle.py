"""The names of Rust's and C++'s functions, as their programmers wrote them."""

import re
from contextlib import suppress

import pycxxfilt

MAX_MANGLED_CHARS = 4000
_LONG_CHARS = 80
_RUST_HASH = re.compile(r"::h[0-9a-f]{16}(?: \(\.[\w.]+\)|\.llvm\.\d+)?$")
_ANY_RUST_HASH = re.compile(r"h[0-9a-f]{16}|\[[0-9a-f]{8,16}\]")
_RUST_ESCAPES = {"SP": "@", "BP": "*", "RF": "&", "LT": "<", "GT": ">", "LP": "(", "RP": ")", "C": ","}
_CRATE_HASH = re.compile(r"(?<=\w)\[[0-9a-f]{8,16}\]")
_PLAIN_TYPE = re.compile(r"^<([\w:]+)>::")
_QUALIFIERS = re.compile(r"\)(?: const| volatile| &&?)*$")
_ANONYMOUS = "(anonymous namespace)::"


def demangle(name: str) -> str:
    """Without a hash, a return type or parameters. It also takes a name that the linker has partly demangled."""
    return _short(_demangled(name))


def is_rust(mangled: str) -> bool:
    return mangled.startswith("_R") or bool(_ANY_RUST_HASH.search(mangled))


def _short(name: str) -> str:
    """Drops the template arguments from a long name. They can make it thousands of characters long."""
    if len(name) <= _LONG_CHARS:
        return name
    kept, depth = list[str](), 0
    for piece in re.split(r"(->|[<>])", name):
        if piece == "<" and (depth or (kept and kept[-1][-1:].isalnum() and not kept[-1].endswith("operator"))):
            depth += 1
        elif piece == ">" and depth:
            depth -= 1
            kept.append("" if depth else "<…>")
        elif not depth:
            kept.append(piece)
    return name if depth else "".join(kept)


def _demangled(name: str) -> str:
    is_v0 = name.startswith("_R")
    if name.startswith(("_Z", "_R")) and len(name) <= MAX_MANGLED_CHARS:
        with suppress(ValueError):
            name = pycxxfilt.demangle(name.partition(".llvm.")[0]) or name
    if hashed := _RUST_HASH.search(name):
        return _legacy_rust(name[: hashed.start()])
    if is_v0 or _CRATE_HASH.search(name):
        return _PLAIN_TYPE.sub(r"\1::", _CRATE_HASH.sub("", name))
    return _without_signature(name.replace(_ANONYMOUS, ""))


def _legacy_rust(name: str) -> str:
    def unescaped(found: re.Match[str]) -> str:
        return chr(int(found[2], 16)) if found[2] else _RUST_ESCAPES[found[1]]

    name = re.sub(r"(^|::)_(?=\$)", r"\1", name).replace("..", "::")
    return re.sub(rf"\$(?:({'|'.join(_RUST_ESCAPES)})|u([0-9a-f]{{2,4}}))\$", unescaped, name)


def _without_signature(name: str) -> str:
    if not (end := _QUALIFIERS.search(name)):
        return name
    depth = 0
    for at in range(end.start(), 0, -1):
        depth += {")": 1, "(": -1}.get(name[at], 0)
        if not depth:
            return _without_return_type(name[:at])
    return name


def _without_return_type(name: str) -> str:
    """Only the name of a template function includes its return type."""
    depth = start = 0
    for at, character in enumerate(name.partition("operator")[0]):
        depth += {"<": 1, "(": 1, ">": -1, ")": -1}.get(character, 0)
        if character == " " and not depth and not name.startswith("const::", at + 1):
            start = at + 1
    return name[start:]
