"""Assembles tiny real modules, so that tests need no compiler."""

FUNCTION = b"\0\0"
SHARED_MEMORY = b"\2\3\1\1"
UNREACHABLE, CALL = b"\0", b"\x10"


HEADER = b"\0asm\1\0\0\0"


def _number(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _number(value >> 7)


def _sized(content):
    return _number(len(content)) + content


def _vector(items):
    return _number(len(items)) + b"".join(items)


def module(imports=(), functions=None, exported=("run",), named=True):
    """`imports` are (module, name, description), and `functions` are {name: instructions}. No function has a type."""
    functions = functions or {"run": b""}
    first = sum(description == FUNCTION for *_, description in imports)
    numbered = {name: _number(first + place) for place, name in enumerate(functions)}
    names = _vector([index + _sized(name.encode()) for name, index in numbered.items()])
    sections = [
        (1, _vector([b"\x60\0\0"])),
        (2, _vector([_sized(source.encode()) + _sized(name.encode()) + kind for source, name, kind in imports])),
        (3, _vector([b"\0"] * len(functions))),
        (7, _vector([_sized(name.encode()) + b"\0" + numbered[name] for name in exported])),
        (10, _vector([_sized(b"\0" + body + b"\x0b") for body in functions.values()])),
        *[(0, _sized(b"name") + b"\1" + _sized(names))] * named,
    ]
    return HEADER + b"".join(section(*one) for one in sections)


def section(kind, content):
    return bytes([kind]) + _sized(content)


DECLARATIONS = HEADER + section(1, b"\1\x60\0\0") + section(3, b"\1\0")
MODULE = DECLARATIONS + section(10, b"\1\2\0\x0b")


def padded(size_bytes):
    return MODULE + section(0, b"\1x" + b"p" * size_bytes)


def growing(pages=1):
    """Exports its memory; `grow(pages)`; `put(value)`, which adds to its first word; and `used()`, which reads that."""
    bodies = [b"\x20\0\x40\0\x1a", b"\x41\0\x41\0\x28\2\0\x20\0\x6a\x36\2\0", b"\x41\0\x28\2\0"]
    exports = [_sized(name) + b"\0" + bytes([index]) for index, name in enumerate((b"grow", b"put", b"used"))]
    sections = [
        (1, _vector([b"\x60\1\x7f\0", b"\x60\0\1\x7f"])),
        (3, _vector([b"\0", b"\0", b"\1"])),
        (5, _vector([b"\0" + _number(pages)])),
        (7, _vector([*exports, _sized(b"memory") + b"\2\0"])),
        (10, _vector([_sized(b"\0" + body + b"\x0b") for body in bodies])),
    ]
    return HEADER + b"".join(section(*one) for one in sections)


def exiting(code):
    """Its `run` calls WASI's proc_exit."""
    sections = [
        (1, _vector([b"\x60\1\x7f\0", b"\x60\0\0"])),
        (2, _vector([_sized(b"wasi_snapshot_preview1") + _sized(b"proc_exit") + b"\0\0"])),
        (3, _vector([b"\1"])),
        (7, _vector([_sized(b"run") + b"\0\1"])),
        (10, _vector([_sized(b"\0\x41" + bytes([code]) + CALL + b"\0\x0b")])),
    ]
    return HEADER + b"".join(section(*one) for one in sections)


def passing_on():
    """Exports `splat(i32) -> v128` and `take(funcref)`. Only another module can call the first."""
    bodies = [b"\x20\0\xfd\x11", b""]
    sections = [
        (1, _vector([b"\x60\1\x7f\1\x7b", b"\x60\1\x70\0"])),
        (3, _vector([b"\0", b"\1"])),
        (5, _vector([b"\0\1"])),
        (7, _vector([_sized(b"splat") + b"\0\0", _sized(b"take") + b"\0\1", _sized(b"memory") + b"\2\0"])),
        (10, _vector([_sized(b"\0" + body + b"\x0b") for body in bodies])),
    ]
    return HEADER + b"".join(section(*one) for one in sections)


def using_v128():
    """Its `run` calls the import lib.splat."""
    sections = [
        (1, _vector([b"\x60\1\x7f\1\x7b", b"\x60\0\0"])),
        (2, _vector([_sized(b"lib") + _sized(b"splat") + b"\0\0"])),
        (3, _vector([b"\1"])),
        (7, _vector([_sized(b"run") + b"\0\1"])),
        (10, _vector([_sized(b"\0\x41\7" + CALL + b"\0\x1a\x0b")])),
    ]
    return HEADER + b"".join(section(*one) for one in sections)
