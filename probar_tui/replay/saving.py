"""Makes a recording fit to leave this machine: its secrets become names, and the app's files hashes."""

import asyncio
import hashlib
import os
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urljoin

from probar_tui.core.variables import looks_secret
from probar_tui.replay.recording import Item, Recording

MOST_FILES = 300
FILES_S = 10
_KEPT_KEYS = ("Enter", "Tab", "Escape")


def without_secrets(recording: Recording, secrets: Mapping[str, str]) -> Recording:
    """`secrets` has a variable's name for each value that is known to be one."""
    typed = {
        data["secret"]: data["value"]
        for document in recording.documents()
        for _, _, data in document.deliveries("input")
        if "secret" in data and "value" in data
    }
    names = {value: f"PROBAR_SECRET_{name}" for name, value in typed.items() if len(value) > 3} | dict(secrets)
    pattern = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)")
    used: set[str] = set()

    def standing_for(name: str) -> str:
        used.add(name)
        return f"${{secret:{name}}}"

    def hidden(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: hidden(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(hidden, value))
        return pattern.sub(lambda found: standing_for(names[found[0]]), value) if isinstance(value, str) else value

    def item(original: Item) -> Item:
        if not isinstance(original, tuple) or len(original) == 2:
            return original
        data = original[2]
        if original[1] == "input" and "secret" in data and "value" in data:
            name = names.get(typed[data["secret"]], f"PROBAR_SECRET_{data['secret']}")
            return *original[:2], {
                "type": data["type"],
                "on": data["on"],
                "value": data["value"] and standing_for(name),
            }
        if original[1] == "input" and "secret" in data and data.get("key") not in _KEPT_KEYS:
            return *original[:2], {"type": data["type"], "on": data["on"], "key": "Unidentified"}
        return *original[:2], hidden(data)

    def starred(encoded: str) -> str:
        body = b64decode(encoded)
        for value in names:
            body = body.replace(value.encode(errors="replace"), b"*" * len(value))
        return b64encode(body).decode()

    def kept(value: Any) -> Any:
        has_bytes = isinstance(value, dict) and "bytes" in value
        return value | {"bytes": starred(value["bytes"])} if has_bytes else hidden(value)

    def action(original: dict[str, Any]) -> dict[str, Any]:
        """A short secret is known by its name alone."""
        variables = {
            name: standing_for(name) if looks_secret(name) and name in os.environ else value
            for name, value in hidden(original["variables"]).items()
        }
        return {"action": hidden(original["action"]), "variables": variables}

    visits = [
        [
            replace(
                document,
                url=hidden(document.url),
                items=list(map(item, document.items)),
                responses={key: replace(inner, body=starred(inner.body)) for key, inner in document.responses.items()},
                values={key: kept(value) for key, value in document.values.items()},
            )
            for document in visit
        ]
        for visit in recording.visits
    ]
    marks = [
        replace(mark, actions=list(map(action, mark.actions)), failed_checks=hidden(mark.failed_checks))
        for mark in recording.marks
    ]
    texts = {name: hidden(getattr(recording, name)) for name in ("errors", "unstable", "why_not_tape")}
    return replace(recording, visits=visits, marks=marks, variables=sorted(used), **texts)


async def file_hashes(base_url: str, paths: Iterable[str]) -> dict[str, str]:
    """Of what the server gives for each now. A file that it does not give is left out."""
    import httpx  # Slow to import.

    hashes = {}
    with suppress(httpx.HTTPError, httpx.InvalidURL, TimeoutError):
        async with (
            asyncio.timeout(FILES_S),
            httpx.AsyncClient(trust_env=False, verify=base_url.startswith("https")) as client,
        ):
            for path in sorted(path for path in paths if re.match(r"/(?![/\\])", path))[:MOST_FILES]:
                async with client.stream("GET", urljoin(base_url, path)) as reply:
                    if reply.is_success and reply.headers.keys() & {"etag", "last-modified"}:
                        digest = hashlib.sha256()
                        async for chunk in reply.aiter_bytes():
                            digest.update(chunk)
                        hashes[path] = digest.hexdigest()
    return hashes
