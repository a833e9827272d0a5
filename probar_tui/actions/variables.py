"""A run's variables: captured ones over the environment's. They are inserted as values, and secrets are masked."""

import os
import re
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import quote

from probar_tui.browser.failure import PageFailure
from probar_tui.config.selectors import css_escaped, with_values
from probar_tui.core.text import did_you_mean, one_line, shorten
from probar_tui.core.variables import MASK, MIN_MASKED_CHARS, REFERENCE, as_text, looks_secret, spellings

SHOWN_CHARS = 50
# The environment has many short values under names such as XDG_SESSION_TYPE.
MIN_UNUSED_SECRET_CHARS = 8
# Linux starts no program that has a longer variable than 128 KB.
MAX_EXPORTED_CHARS = 30_000

# Inside a logged object, Chromium keeps only the two ends of a longer text.
_PREVIEW_CHARS = 100


class Variables:
    """The values that `${name}` can stand for in one run."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        """What the run captured, and the environment's variables that the playbook refers to."""
        self._secrets: set[str] = set()
        for name, value in os.environ.items():
            if len(value) >= MIN_UNUSED_SECRET_CHARS:
                self._keep_secrets(name, value)

    def refer_to(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.values and name in os.environ:
                self.set(name, os.environ[name])

    def set(self, name: str, value: Any) -> None:
        self.values[name] = value
        self._keep_secrets(name, value)

    def _keep_secrets(self, name: str, value: Any) -> None:
        """Notes each way in which a secret value may come to be written. A reply may hold one under a key."""
        if isinstance(value, dict):
            for key, inner in value.items():
                self._keep_secrets(name if looks_secret(name) else key, inner)
        elif isinstance(value, list):
            for inner in value:
                self._keep_secrets(name, inner)
        elif looks_secret(name) and not isinstance(value, bool | None) and len(as_text(value)) >= MIN_MASKED_CHARS:
            text = as_text(value)
            self._secrets |= {*spellings(text), repr(text)[1:-1], re.escape(text), css_escaped(text)}
            if len(text) > _PREVIEW_CHARS:
                self._secrets |= {text[: _PREVIEW_CHARS // 2], text[1 - _PREVIEW_CHARS // 2 :]}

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
        if REFERENCE.fullmatch(text) or not REFERENCE.search(text):
            return self.expand(text)
        return with_values(text, self.expand)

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

    def environment(self, command: str) -> dict[str, str]:
        """For `command`. A long value, such as a whole reply, is left out unless the command names it."""
        texts = {name: as_text(value).replace("\0", "") for name, value in self.values.items() if name.isidentifier()}
        return os.environ | {
            name: text for name, text in texts.items() if len(text) <= MAX_EXPORTED_CHARS or name in command
        }

    def secrets(self) -> dict[str, str]:
        """The name of each secret that the run has used, by its value."""
        texts = {name: as_text(value) for name, value in self.values.items() if looks_secret(name)}
        return {text: name for name, text in texts.items() if len(text) >= MIN_MASKED_CHARS and name.isidentifier()}

    def mask(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, MASK)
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
