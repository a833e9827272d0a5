"""Globs over the paths of URLs."""

from fnmatch import fnmatchcase
from urllib.parse import unquote, urlsplit


def url_matches(glob: str, path: str) -> bool:
    """`*` crosses slashes, so `/api/*` is all under /api/. Without a leading slash, a glob may start at any folder."""
    return fnmatchcase(unquote(path), glob if glob.startswith(("/", "*")) else f"*/{glob}")


def address_matches(glob: str, url: str) -> bool:
    """As `url_matches`, but the glob may also name the origin, the query or both."""
    parts = urlsplit(url)
    origin, query = f"{parts.scheme}://{parts.netloc}", f"?{parts.query}" if parts.query else ""
    tails = (parts.path, parts.path + query)
    return any(url_matches(glob, tail) or fnmatchcase(unquote(origin + tail), glob) for tail in tails)
