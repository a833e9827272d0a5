"""The actions that reach outside the page: HTTP requests and shell commands."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from probar_tui.browser.failure import PageFailure
from probar_tui.core.fields import Read, Text, listed
from probar_tui.core.process import Finished, run_shell
from probar_tui.core.text import ending, shorten
from probar_tui.core.units import format_size
from probar_tui.playbook.actions import Action
from probar_tui.playbook.scene import Scene
from probar_tui.playbook.variables import REFERENCE

MAX_BODY_BYTES = 16 * 1024 * 1024
SHOWN_CHARS = 500

Codes = Annotated[tuple[int, ...], Read(listed, int | list[int])]


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    text: str

    @property
    def data(self) -> Any:
        """The body as JSON where it is JSON, else as text."""
        with suppress(ValueError, RecursionError):
            return json.loads(self.text)
        return self.text


async def fetch(method: str, url: str, headers: Mapping[str, str], body: Any, *, with_body: bool = True) -> Reply:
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
                return Reply(response.status_code, response.headers, "")
            content = bytearray()
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > MAX_BODY_BYTES:
                    raise PageFailure(f"{url} sent more than {format_size(MAX_BODY_BYTES)}.", "Use HEAD or a Range.")
            return Reply(
                response.status_code, response.headers, content.decode(response.encoding or "utf-8", "replace")
            )
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise PageFailure(f"{method.upper()} {url} failed: {error or type(error).__name__}") from error


async def shell(scene: Scene, command: str | list[str], folder: Path, exit_codes: tuple[int, ...]) -> Finished:
    """`${name}` is left for the shell, which reads it from its environment and never runs it."""
    line = command if isinstance(command, str) else ""
    for name in REFERENCE.findall(line):
        # Left to the shell, a name that is not set would be empty: `rm -r ${out}/x` must not run.
        if not re.search(rf"\b{name}=|\b(for|read)\b[-\w ]* {name}\b", line):
            scene.variables.get(name)
    try:
        finished = await run_shell(command, folder, scene.variables.environment("".join(command)))
    except (OSError, ValueError) as error:
        raise PageFailure(f"Cannot run the command in {folder}: {error}.") from error
    if finished.exit_code not in exit_codes:
        expected = " or ".join(map(str, exit_codes))
        output = scene.variables.mask(finished.stderr or finished.stdout).strip()[-SHOWN_CHARS:]
        raise PageFailure(f"The command {ending(finished.exit_code)}; expected exit code {expected}.", output)
    return finished


def expect_status(scene: Scene, request: str, reply: Reply, expected: tuple[int, ...]) -> None:
    if reply.status not in expected if expected else reply.status >= 400:
        wanted = f", not {' or '.join(map(str, expected))}" if expected else ""
        body = shorten(scene.variables.mask(reply.text).strip(), SHOWN_CHARS)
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

    async def perform(self, scene: Scene) -> None:
        variables, url = scene.variables, scene.address(self.url)
        headers = {name: variables.expand(value) for name, value in self.headers.items()}
        reply = await fetch(self.method, url, headers, variables.expand_data(self.body))
        expect_status(scene, f"{self.method.upper()} {url}", reply, self.status)
        _keep(scene, self.var, reply.data)
        _expect_text(scene, "reply", reply.text, self.contains)


@dataclass(frozen=True, kw_only=True)
class Shell(Action):
    in_page = False
    type: Literal["shell"]
    command: Text
    """Runs in the project's folder, with the variables in its environment."""
    exit_code: Codes = (0,)
    contains: Text | None = None
    var: Text | None = None
    """The variable that keeps the standard output."""

    async def perform(self, scene: Scene) -> None:
        finished = await shell(scene, self.command, scene.folder, self.exit_code)
        _keep(scene, self.var, finished.stdout.strip())
        _expect_text(scene, "output", finished.stdout + finished.stderr, self.contains)


def _keep(scene: Scene, name: str | None, value: Any) -> None:
    if name:
        scene.variables.set(name, value)


def _expect_text(scene: Scene, what: str, text: str, part: str | None) -> None:
    if part is not None and (expected := scene.variables.expand(part)) not in text:
        actual = shorten(scene.variables.mask(text).strip(), SHOWN_CHARS)
        raise PageFailure(f"The {what} does not contain '{expected}'.", f"It was: {actual}")
