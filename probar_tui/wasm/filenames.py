"""A module's file name, as it stays from one build to the next."""

import re
from pathlib import PurePath

_CONTENT_HASH = re.compile(r"[.-](?=[\w-]*\d)[\w-]{8,}(?=(_bg)?\.wasm)")


def lasting_name(path: str | PurePath) -> str:
    """Without its folder, and without the hash that a bundler adds."""
    return _CONTENT_HASH.sub("", PurePath(path).name)
