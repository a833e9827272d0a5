"""The actions of a spec that reach outside the page."""

import io
import json
import shlex
import shutil
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from dotenv import dotenv_values

from probar_tui.actions.context import ActionContext
from probar_tui.actions.detective.base import Addressed, DetectiveAction, Kept, Outputs, with_query
from probar_tui.actions.detective.values import (
    MISSING,
    at_path,
    checked_pattern,
    contains,
    difference,
    with_variables,
)
from probar_tui.actions.http import HttpReply, expect_status, fetch
from probar_tui.actions.output import Codes, text_missing
from probar_tui.actions.shell import shell
from probar_tui.browser.failure import PageFailure
from probar_tui.config.fields import Milliseconds, Read, Shape, Text, Texts, lowered
from probar_tui.core.variables import as_text


def _header_lines(value: object) -> object:
    if not isinstance(value, str):
        return value
    return {
        name.strip(): text.strip() for name, _, text in (line.partition(":") for line in value.splitlines()) if name
    }


def _with_default(headers: dict[str, str], name: str, value: str) -> dict[str, str]:
    return headers if name.lower() in map(str.lower, headers) else {name: value, **headers}


Headers = Annotated[dict[str, Text], Read(_header_lines)]


@dataclass(frozen=True, kw_only=True)
class CheckLink(Addressed, DetectiveAction):
    in_page = False
    statusCodes: Codes = (200, 301, 302, 307, 308)
    headers: Headers = field(default_factory=dict)

    async def do(self, context: ActionContext) -> Outputs:
        url = self.address(context)
        reply = await fetch(
            "GET", url, _with_default(self.headers, "Accept", "text/html,*/*;q=0.8"), None, with_body=False
        )
        expect_status(context, url, reply, self.statusCodes)
        return {"statusCode": reply.status}


@dataclass(frozen=True, kw_only=True)
class Request(Shape):
    headers: Headers = field(default_factory=dict)
    parameters: dict[str, Text] = field(default_factory=dict)
    body: Any = None


@dataclass(frozen=True, kw_only=True)
class Expected(Shape):
    headers: Headers = field(default_factory=dict)
    body: Any = None
    required: Texts = ()


@dataclass(frozen=True, kw_only=True)
class HttpRequest(Kept, DetectiveAction):
    """Sends a request, and checks the response."""

    in_page = False
    url: Text
    method: Annotated[Literal["get", "put", "post", "patch", "delete"], Read(lowered)] = "get"
    statusCodes: Codes = (200, 201)
    timeout: Milliseconds = 60_000
    request: Request = Request()
    response: Expected = Expected()
    allowAdditionalFields: bool = True

    def limit_ms(self) -> float:
        return self.timeout

    async def do(self, context: ActionContext) -> Outputs:
        url = with_query(Addressed(url=self.url).address(context), self.request.parameters)
        headers, body = self.request.headers, self.request.body
        if isinstance(body, str) and isinstance(HttpReply(0, {}, body).data, dict | list):
            headers = _with_default(headers, "Content-Type", "application/json")
        reply = await fetch(self.method, url, headers, body)
        expect_status(context, f"{self.method.upper()} {url}", reply, self.statusCodes)
        if wrong := self._wrong_in(reply):
            raise PageFailure(f"In the reply, {wrong}.")
        data = reply.data
        self.keep(context, (data if isinstance(data, str) else json.dumps(data, indent=2)).encode(errors="replace"))
        return {"response": {"body": data, "headers": dict(reply.headers), "statusCode": reply.status}}

    def _wrong_in(self, reply: HttpReply) -> str | None:
        wanted, data = self.response, reply.data
        headers = {name.lower(): text for name, text in wanted.headers.items()}
        wrongs = [
            difference(headers, dict(reply.headers), "headers", exact=False),
            *(f"body.{path} is missing" for path in wanted.required if at_path(data, path) is MISSING),
        ]
        if isinstance(wanted.body, str):
            wrongs.append(difference(wanted.body.strip(), as_text(data).strip(), "body", exact=True))
        elif wanted.body or (wanted.body is not None and not self.allowAdditionalFields):
            wrongs.append(difference(wanted.body, data, "body", exact=not self.allowAdditionalFields))
        return next(filter(None, wrongs), None)


@dataclass(frozen=True, kw_only=True)
class LoadVariables(DetectiveAction):
    in_page = False
    path: Text

    async def do(self, context: ActionContext) -> Outputs:
        text = context.existing_file(self.path, beside_first=True).read_text(encoding="utf-8-sig")
        for name, value in dotenv_values(stream=io.StringIO(text), interpolate=False).items():
            context.variables.set(name, value or "")
        return {}


@dataclass(frozen=True, kw_only=True)
class RunShell(Kept, DetectiveAction):
    in_page = False
    command: Text
    shell: Literal["bash"] = "bash"
    args: Texts = ()
    workingDirectory: Text = "."
    exitCodes: Codes = (0,)
    stdio: Annotated[Text | None, Read(checked_pattern)] = None
    timeout: Milliseconds = 60_000

    def limit_ms(self) -> float:
        return self.timeout

    async def do(self, context: ActionContext) -> Outputs:
        if not (bash := shutil.which(self.shell)):
            raise PageFailure("runShell needs bash, and there is none on the PATH.", "On Windows, install Git Bash.")
        with_variables(self.command, context.variables)  # So that those from the environment are shown, and masked.
        command = [bash, "-c", f"{self.command} {shlex.join(self.args)}".rstrip()]
        finished = await shell(context, command, context.own_folder / self.workingDirectory, self.exitCodes)
        stdout, stderr = finished.stdout.rstrip("\r\n"), finished.stderr.rstrip("\r\n")
        both = "\n".join(filter(None, (stdout, stderr)))
        if self.stdio is not None and not any(contains(text, self.stdio) for text in (stdout, stderr, both)):
            raise text_missing(context, "output", both, self.stdio)
        self.keep(context, stdout.encode())
        return {"exitCode": finished.exit_code, "stdio": {"stdout": stdout, "stderr": stderr}}
