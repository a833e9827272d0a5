"""Undoes a reply's Content-Encoding, without ever holding much more than a limit."""

import sys
import zlib

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_CHECKED_BYTES = 8 * 2**20
"""Of a body that is checked or captured from, once it is unpacked."""
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


def unpack(data: bytes, encodings: str, limit: int) -> bytes:
    """The first `limit` bytes, or as many as a cut body gives. Raises `ValueError`, which says why."""
    for encoding in reversed(encodings.lower().replace(",", " ").split()):
        try:
            if encoding in ("gzip", "x-gzip", "deflate"):
                data = zlib.decompressobj(_GZIP_OR_ZLIB).decompress(data, limit)
            elif encoding == "br":
                data = brotli.Decompressor().process(data, output_buffer_limit=limit)
            elif encoding == "zstd":
                data = zstd.ZstdDecompressor().decompress(data, limit)
            elif encoding != "identity":
                raise ValueError("the body has an encoding that browsers do not know")
        except (zlib.error, brotli.error, zstd.ZstdError) as error:
            raise ValueError(f"the body is not valid {encoding}") from error
    return data[:limit]
