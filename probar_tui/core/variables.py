"""`${name}` in a playbook or a scenario: how one is written, how its value reads, and which are secrets."""

import json
import re
from typing import Any
from urllib.parse import quote, quote_plus, urlsplit

REFERENCE = re.compile(r"\$\{([A-Za-z_]\w*)\}", re.ASCII)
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


def spellings(text: str) -> set[str]:
    """A text as it is, and as it looks inside JSON or an address."""
    raw = text.encode(errors="replace")
    in_json = {json.dumps(text, ensure_ascii=False)[1:-1], json.dumps(text)[1:-1]}
    return {text, *in_json, quote(raw), quote(raw, safe=""), quote(raw, safe="!'()*"), quote_plus(raw)}


def without_credentials(url: str) -> str:
    """An address without the user and password before its host."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
