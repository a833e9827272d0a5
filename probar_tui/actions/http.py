"""The `http` action."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlsplit

from probar_tui.actions.base import Action
from probar_tui.actions.context import ActionContext
from probar_tui.actions.output import Codes, excerpt, expect_text, keep_as
from probar_tui.browser.failure import PageFailure
from probar_tui.config.fields import Text
from probar_tui.core.units import format_size

MAX_BODY_BYTES = 16 * 1024 * 1024


@dataclass(frozen=True)
class HttpReply:
    status: int
    headers: Mapping[str, str]
    text: str

    @property
    def data(self) -> Any:
        """The body as JSON where it is JSON, else as text."""
        with suppress(ValueError, RecursionError):
            return json.loads(self.text)
        return self.text


async def fetch(method: str, url: str, headers: Mapping[str, str], body: Any, *, with_body: bool = True) -> HttpReply:
    """Sends text as it is and anything else as JSON."""
    import httpx  # Slow to import, and most playbooks never need it.

    payload = {"content": body} if isinstance(body, str) else {"json": body}
    # A browser never sends this machine's addresses to a proxy, whatever HTTP_PROXY says.
    direct = {f"all://{host}": None for host in ("localhost", "127.0.0.1", "[::1]")}
    try:
        _ = urlsplit(url).port  # httpx lets one that is out of range through to the socket.
        async with (
            httpx.AsyncClient(timeout=None, follow_redirects=True, mounts=direct) as client,
            client.stream(method.upper(), url, headers=headers, **payload) as response,
        ):
            if not with_body:
                return HttpReply(response.status_code, response.headers, "")
            content = bytearray()
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > MAX_BODY_BYTES:
                    raise PageFailure(f"{url} sent more than {format_size(MAX_BODY_BYTES)}.", "Use HEAD or a Range.")
            return HttpReply(
                response.status_code, response.headers, content.decode(response.encoding or "utf-8", "replace")
            )
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise PageFailure(f"{method.upper()} {url} failed: {str(error) or type(error).__name__}") from error


def expect_status(context: ActionContext, request: str, reply: HttpReply, expected: tuple[int, ...]) -> None:
    if reply.status not in expected if expected else reply.status >= 400:
        wanted = f", not {' or '.join(map(str, expected))}" if expected else ""
        body = excerpt(context, reply.text)
        raise PageFailure(f"{request} answered {reply.status}{wanted}.", "" if body.startswith("<") else body)


@dataclass(frozen=True, kw_only=True)
class Http(Action):
    in_page = False
    type: Literal["http"]
    url: Text
    method: Text = "GET"
    headers: dict[str, Text] = field(default_factory=dict)
    body: Any = None
    """Text is sent as it is, and anything else as JSON."""
    status: Codes = ()
    """The statuses that pass. Without it, any below 400."""
    contains: Text | None = None
    var: Text | None = None
    """The variable that keeps the reply's body."""

    async def perform(self, context: ActionContext) -> None:
        variables, url = context.variables, context.address(self.url)
        headers = {name: variables.expand(value) for name, value in self.headers.items()}
        reply = await fetch(self.method, url, headers, variables.expand_data(self.body))
        expect_status(context, f"{self.method.upper()} {url}", reply, self.status)
        keep_as(context, self.var, reply.data)
        expect_text(context, "reply", reply.text, self.contains)
