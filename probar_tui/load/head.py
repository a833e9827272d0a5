"""A reply's status line and headers."""

from contextlib import suppress

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

BAD_REPLY = (HttpParserError, HttpParserUpgrade)


class Head:
    """The final reply's status and headers, read only when they are needed."""

    def __init__(self, data: bytes) -> None:
        self.status, self.keep_alive = 0, False
        self.headers: dict[str, str] = {}
        self._parser = HttpResponseParser(self)
        with suppress(*BAD_REPLY):
            self._parser.feed_data(data)
        del self._parser

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:
            key, text = name.decode("latin-1").lower(), value.decode("latin-1").strip()
            self.headers[key] = f"{self.headers[key]}, {text}" if key in self.headers else text

    def on_headers_complete(self) -> None:
        if (status := self._parser.get_status_code()) < 200:
            self.headers.clear()
        elif not self.status:
            self.status = status
            connection = self.headers.get("connection", "").lower()
            is_old = self._parser.get_http_version() == "1.0"
            self.keep_alive = "keep-alive" in connection if is_old else "close" not in connection

    @property
    def ends_at_close(self) -> bool:
        is_framed = "content-length" in self.headers or "chunked" in self.headers.get("transfer-encoding", "").lower()
        return bool(self.status) and not is_framed
