"""One example of each cause of failure, for the report, with its secrets masked."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from httptools import HttpResponseParser

from probar_tui.core.text import shorten
from probar_tui.core.variables import MASK, MIN_MASKED_CHARS, as_text, looks_secret, spellings
from probar_tui.load.head import BAD_REPLY, Head
from probar_tui.load.reply import text_of
from probar_tui.load.tally import Sample
from probar_tui.load.unpack import unpack

SAMPLE_CHARS = 500
TOKEN_CHARS = 16
"""A variable's value that is this long and has no space is masked whatever its name: it may be a token."""
JWT = re.compile(r"\beyJ[\w-]{8,}\.[\w-]+\.[\w-]*")

_READ_BYTES = 64 * 1024
_SHOWN_HEADERS = ("content-type", "location", "retry-after", "www-authenticate")
NAMED_VALUES = (
    re.compile(r'"([\w.-]{1,64})"\s*:\s*"?((?<=")(?:[^"\\]|\\.)+|[\d.-]+)'),
    re.compile(r"""(?<![\w.-])([\w.-]{1,64})=["']?([^\s"'&;<>]+)"""),
    re.compile(r"""name=["']([\w.-]{1,64})["'][^<>]{0,200}?(?:value|content)=["']([^"'<>]+)"""),
    re.compile(r'(?<![\w"])(\w{1,64})\s*:\s*"((?:[^"\\]|\\.)+)'),
    re.compile(r"<(?:\w+:)?([\w-]{1,64})(?: [^<>]{0,200})?>([^<>]+)(?=</)"),
)
"""A name and its value, in JSON, a form or an address, HTML, GraphQL and XML."""
_MORE_SECRETS = re.compile(r"[cx]srf|signature|sessid|sessionid|passcode|^(sid|sig|pwd?)$")
_NO_SECRETS = re.compile(r"tokens$|^(sort|order|group|cache|partition|primary|foreign)[_-]?key$")


def is_secret_name(name: str) -> bool:
    return bool(looks_secret(name) or _MORE_SECRETS.search(name.lower())) and not _NO_SECRETS.search(name.lower())


def hides(name: str, value: str) -> bool:
    """Whether a report masks the value. Only a long `access` or `refresh` is a token."""
    return is_secret_name(name) or (name.lower() in ("access", "refresh") and len(value) >= 2 * MIN_MASKED_CHARS)


def secrets_among(values: Mapping[str, Any]) -> list[str]:
    texts = {name: as_text(value) for name, value in values.items()}
    return [
        text for name, text in texts.items() if is_secret_name(name) or (len(text) >= TOKEN_CHARS and " " not in text)
    ]


def secrets_in_request(data: bytes) -> list[str]:
    """The values of its secret headers, each cookie's, and those of the secret fields in its address and body."""
    head, _, body = data[:_READ_BYTES].decode(errors="replace").partition("\r\n\r\n")
    first, *lines = head.split("\r\n")
    found = [
        match[2]
        for pattern in NAMED_VALUES
        for match in pattern.finditer(f"{first}\n{body}")
        if is_secret_name(match[1])
    ]
    for name, _, value in (line.partition(": ") for line in lines):
        if name.lower() == "cookie":
            found += (pair.partition("=")[2] for pair in value.split("; "))
        elif is_secret_name(name):
            found.append(value.rpartition(" ")[2])
    return found


def masked(text: str, secrets: Iterable[str]) -> str:
    """Without the secrets that are known, and without any value that its name gives away."""

    def by_name(match: re.Match[str]) -> str:
        return (
            match[0].removesuffix(match[2]) + MASK if hides(match[1], match[2]) and "${" not in match[2] else match[0]
        )

    forms = {form for secret in secrets if len(secret) >= MIN_MASKED_CHARS for form in spellings(secret)}
    for form in sorted(forms, key=len, reverse=True):
        text = text.replace(form, MASK)
    for pattern in NAMED_VALUES:
        text = pattern.sub(by_name, text)
    return JWT.sub(MASK, text)


def sample_of(request: bytes, reply: bytes, secrets: Iterable[str]) -> Sample:
    """`reply` is as much of it as was kept, which may be nothing."""
    head, secrets = Head(reply), [*secrets, *secrets_in_request(request)]
    secrets += re.findall(r"(?:^|, )[^=;, ]+=([^;,]*)", head.headers.get("set-cookie", ""))
    line = request[:_READ_BYTES].partition(b" HTTP/1.1\r\n")[0].decode()
    shown = (name for name in _SHOWN_HEADERS if name in head.headers)
    return Sample(
        request=shorten(masked(line, secrets), SAMPLE_CHARS),
        status=head.status or None,
        headers={name: shorten(masked(head.headers[name], secrets), SAMPLE_CHARS) for name in shown},
        body=shorten(masked(_body_in(reply, head), secrets).strip(), SAMPLE_CHARS),
    )


def _body_in(reply: bytes, head: Head) -> str:
    chunks: list[bytes] = []
    with suppress(*BAD_REPLY):
        HttpResponseParser(SimpleNamespace(on_body=chunks.append)).feed_data(reply)
    body = b"".join(chunks) if head.status else reply
    with suppress(ValueError):
        body = unpack(body, head.headers.get("content-encoding", ""), _READ_BYTES)
    return "(not text)" if b"\0" in body else text_of(body[:_READ_BYTES], head.headers.get("content-type", ""))
