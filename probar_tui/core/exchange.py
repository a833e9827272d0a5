"""A request that a browser made, with its reply."""

from typing import NamedTuple


class Exchange(NamedTuple):
    """The names of headers are in lower case. Several Set-Cookie headers are the lines of one."""

    method: str
    url: str
    headers: dict[str, str]
    body: bytes | None
    """`None` where it had one that the browser did not show, as with an upload."""
    status: int
    reply_headers: dict[str, str]
    reply_text: str
    """Empty unless it is a page or an API's answer, and was kept."""
