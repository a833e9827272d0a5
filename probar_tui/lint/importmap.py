"""Import maps, as the HTML standard resolves them."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import urljoin

_URL_LIKE = re.compile(r"\.{0,2}/|[a-z][a-z0-9+.-]*:", re.IGNORECASE)


@lru_cache(maxsize=100_000)
def joined(base: str, url: str) -> str:
    """Empty for what is no address."""
    try:
        return urljoin(base, re.sub(r"[\t\n\r]", "", url.strip()).replace("\\", "/"))
    except ValueError:
        return ""


def is_bare(specifier: str) -> bool:
    return not _URL_LIKE.match(specifier)


@dataclass
class ImportMap:
    """A page's import map: from a module's specifier to its address."""

    scopes: dict[str, dict[str, str]] = field(default_factory=dict)
    """The top-level `imports` are the scope `""`."""

    def at(self, base: str) -> "ImportMap":
        """With its addresses made absolute, and the narrowest scope first."""
        scopes = {
            scope and joined(base, scope): {
                name if is_bare(name) else joined(base, name): joined(base, url) for name, url in entries.items()
            }
            for scope, entries in self.scopes.items()
        }
        return ImportMap(dict(sorted(scopes.items(), reverse=True)))

    def resolve(self, specifier: str, importer: str) -> str | None:
        """None for a bare name that is not mapped."""
        url = None if is_bare(specifier) else joined(importer, specifier)
        name = url or specifier
        for scope, entries in self.scopes.items():
            if scope not in ("", importer) and not (scope.endswith("/") and importer.startswith(scope)):
                continue
            if name in entries:
                return entries[name]
            for end in reversed([place + 1 for place, char in enumerate(name) if char == "/"]):
                if name[:end] in entries:
                    return entries[name[:end]] + name[end:]
        return url
