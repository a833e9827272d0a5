"""Small modules, built by hand."""

HEADER = b"\0asm\1\0\0\0"


def leb(number):
    out = bytearray()
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*out, number])


def section(kind, contents):
    return bytes([kind]) + leb(len(contents)) + contents


DECLARATIONS = HEADER + section(1, b"\1\x60\0\0") + section(3, b"\1\0")
MODULE = DECLARATIONS + section(10, b"\1\2\0\x0b")


def padded(size_bytes):
    return MODULE + section(0, b"\1x" + b"p" * size_bytes)
