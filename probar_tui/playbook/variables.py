"""A run's variables: captured ones over the environment's. They are inserted as values, and secrets are masked."""

import json
import os
import re
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import quote

from probar_tui.browser.failure import PageFailure
from probar_tui.core.text import did_you_mean, one_line, shorten

REFERENCE = re.compile(r"\$\{([A-Za-z_]\w*)\}", re.ASCII)
SHOWN_CHARS = 50
MASK = "••••••"
# A shorter secret is masked by name only: replacing every "1" in a report would give it away, and garble the rest.
MIN_MASKED_CHARS = 4

_SECRET = re.compile(
    r"secret|token|passw|passphrase|credential|authorization|cookie|apikey|private"
    r"|(^|[^a-z])(key|pass|pin|auth|jwt|session|otp|dsn)([^a-z]|$)|[a-z]_pwd"
)


def looks_secret(name: str) -> bool:
    return bool(_SECRET.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _css_escaped(text: str) -> str:
    return re.sub(r"[^\w-]", lambda match: f"\\{ord(match[0]):06x}", text)


class Variables:
    def __init__(self, referenced: Iterable[str] = ()) -> None:
        self.values: dict[str, Any] = {}
        """What the run captured, and the environment's variables that the playbook refers to."""
        self._secrets = {value for name, value in os.environ.items() if looks_secret(name) and len(value) >= 8}
        self.refer_to(referenced)

    def refer_to(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.values and name in os.environ:
                self.set(name, os.environ[name])

    def set(self, name: str, value: Any) -> None:
        self.values[name] = value
        if looks_secret(name):
            self.keep_secret(as_text(value))

    def keep_secret(self, text: str) -> None:
        if len(text) >= MIN_MASKED_CHARS:
            self._secrets.add(text)

    def get(self, name: str) -> Any:
        self.refer_to([name])
        if name not in self.values:
            hint = did_you_mean(name, self.values, "Capture it in an earlier step, or set it in the environment.")
            raise PageFailure(f"${{{name}}} is not set.", hint)
        return self.values[name]

    def expand(self, text: str, escape: Callable[[str], str] = str) -> str:
        return REFERENCE.sub(lambda match: escape(as_text(self.get(match[1]))), text)

    def expand_selector(self, text: str) -> str:
        """A variable that is the whole selector is one; inside a selector it is only a name or a value."""
        whole = REFERENCE.fullmatch(text) or text.startswith("text=")
        return self.expand(text) if whole else self.expand(text, _css_escaped)

    def expand_url(self, text: str) -> str:
        """A leading variable is the address's start; any other is percent-encoded."""
        start = leading.end() if (leading := REFERENCE.match(text)) else 0
        return self.expand(text[:start]) + self.expand(text[start:], quote)

    def expand_data(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {key: self.expand_data(value) for key, value in data.items()}
        if isinstance(data, list | tuple):
            return [self.expand_data(item) for item in data]
        if isinstance(data, str):
            return self.get(whole[1]) if (whole := REFERENCE.fullmatch(data)) else self.expand(data)
        return data

    def environment(self) -> dict[str, str]:
        return {**os.environ, **{name: as_text(value).replace("\0", "") for name, value in self.values.items()}}

    def mask(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            for spelling in (secret, json.dumps(secret, ensure_ascii=False)[1:-1], quote(secret)):
                text = text.replace(spelling, MASK)
        return text

    def _without_secret_keys(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {key: MASK if looks_secret(key) else self._without_secret_keys(value) for key, value in data.items()}
        return [self._without_secret_keys(item) for item in data] if isinstance(data, list | tuple) else data

    def show(self, name: str, value: Any) -> str:
        return MASK if looks_secret(name) else self.brief(value)

    def brief(self, value: Any) -> str:
        return shorten(one_line(self.mask(as_text(self._without_secret_keys(value)))), SHOWN_CHARS)

    def shown(self) -> dict[str, str]:
        return {name: self.show(name, value) for name, value in self.values.items()}
