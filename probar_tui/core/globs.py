"""Globs over the paths of URLs."""

from fnmatch import fnmatchcase
from urllib.parse import unquote


def url_matches(glob: str, path: str) -> bool:
    """`*` crosses slashes, so `/api/*` is all under /api/. Without a leading slash, a glob may start at any folder."""
    return fnmatchcase(unquote(path), glob if glob.startswith(("/", "*")) else f"*/{glob}")
