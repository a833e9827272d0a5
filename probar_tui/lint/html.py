"""Pages: their structure, their addresses, and the scripts, styles and import maps written in them."""

import json
import re
from collections.abc import Iterator

from probar_tui.config.lint_codes import Code
from probar_tui.core.text import decode
from probar_tui.lint.css import lint_styles
from probar_tui.lint.facts import Embedded, Facts, Link, Page, known
from probar_tui.lint.importmap import is_bare
from probar_tui.lint.javascript import read_script
from probar_tui.lint.results import Spot
from probar_tui.lint.site import Site
from probar_tui.lint.source import Source
from probar_tui.lint.tags import VOID, Tags
from probar_tui.lint.tokens import RAW_ELEMENTS, Tokenizer
from probar_tui.lint.v8 import V8, Goal

_ADDRESSES = {
    **dict.fromkeys(("a", "area", "link", "use", "image"), ("href", "xlink:href", "imagesrcset")),
    **dict.fromkeys(("script", "img", "source", "track", "audio", "iframe", "embed", "input"), ("src", "srcset")),
    "video": ("src", "poster"),
    "object": ("data",),
}
_FILE_RELATIONS = {"stylesheet", "modulepreload", "preload", "prefetch", "manifest", "icon", "apple-touch-icon"}
_CLASSIC = re.compile(r"|(text|application)/(x-)?(java|ecma)script")
_PLACEHOLDER = re.compile(r"\{[{%]|<[%?]|\$\{|\$GODOT_|%[A-Z_]{3,}%")
_CANDIDATE = re.compile(r"[\s,]*+(\S+?)(?:,+(?=\s|$)|(?=\s|$)[^,]*+)")
_ATTRIBUTE = re.compile(r"""([^\s/>=]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*)))?""")
_HANDLER = "(function (event) {"


def lint(file: str, content: bytes, site: Site, v8: V8) -> Facts:
    reader = _Reader(Source(file, decode(content)), v8)
    reader.read()
    return reader.facts


class _Reader(Tokenizer):
    """Parses one page, and collects its findings, addresses and scripts."""

    def __init__(self, source: Source, v8: V8) -> None:
        super().__init__()
        self._source, self._v8, self._page = source, v8, Page()
        self.facts = Facts(page=self._page)
        self._tags = Tags(self.facts)
        self._ids: dict[str, Spot] = {}
        self._has_begun = False
        self._attributes: dict[str, str] = {}
        """Of the last start tag."""
        self._places: dict[str, int] = {}

    def read(self) -> None:
        # close() would go back over what is unfinished, again and again.
        self.feed(self._source.text + "\n")
        self._begin(self._source.at(0))
        if not self.raw_element and (rest := self.rawdata).startswith("<"):
            what, end = ("comment", "-->") if rest.startswith("<!--") else ("tag", "> or its attribute's quote")
            message = f"Unclosed {what}: it swallows the rest of the page"
            self.facts.add(self._source.at(self._offset()), "error", Code.UNCLOSED_TAG, message, f"Add {end}.")
        else:
            self._tags.finish()

    def is_foreign(self) -> bool:
        return self._tags.inside("svg", "math")

    def handle_decl(self, decl: str) -> None:
        self._has_begun |= decl.lower().split()[:2] == ["doctype", "html"]

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        is_foreign = tag in ("svg", "math") or (self._tags.inside("svg", "math") and tag not in VOID)
        self.handle_starttag(tag, attrs)
        if is_foreign:
            self.raw_element = ""
            self.handle_end(tag, self._offset())

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        start, text = self._offset(), self.get_starttag_text() or ""
        given, spot = {name: value or "" for name, value in reversed(attrs)}, self._source.at(start)
        self._begin(spot)
        self._tags.start(tag, spot)
        self._attributes, self.raw_element = given, tag if tag in RAW_ELEMENTS else ""
        found = reversed(list(_ATTRIBUTE.finditer(text, len(tag) + 1)))
        self._places = {match[1].lower(): start + match.start(match.lastindex or 0) for match in found}
        if "data-trunk" not in given:  # Trunk replaces these when it builds the page.
            self._check_attributes(tag, given, spot)
            self.facts.links += self._links(tag, given)
        if tag == "base":
            self._page.base = self._page.base or given.get("href", "")

    def handle_raw_text(self, start: int, end: int) -> None:
        given, inner = self._attributes, self._source.part(start, self._source.text[start:end])
        # What is in a <template> does not run, and is often filled in by a script first.
        if self.raw_element == "script" and "data-trunk" not in given and not self._tags.inside("template"):
            self._script(given, inner)
        is_css = self.raw_element == "style" and given.get("type", "").lower() in ("", "text/css")
        if is_css and self._is_plain(inner):
            lint_styles(inner, self.facts)

    def handle_end(self, tag: str, offset: int) -> None:
        self._tags.end(tag, self._source.at(offset))

    def _offset(self) -> int:
        line, column = self.getpos()
        return self._source.offset(line, column + 1)

    def _place(self, attribute: str) -> int:
        return self._places.get(attribute, self._offset())

    def _is_plain(self, inner: Source) -> bool:
        """Inside <svg>, text has entities and CDATA marks, which are not read here."""
        return not (self._tags.inside("svg") and re.search(r"&|<!\[", inner.text))

    def _begin(self, spot: Spot) -> None:
        if not self._has_begun:
            self._has_begun = True
            message = "Missing <!DOCTYPE html>, so the page is drawn in quirks mode"
            self.facts.add(spot, "warning", Code.NO_DOCTYPE, message, "Make <!DOCTYPE html> its first line.")

    def _check_attributes(self, tag: str, given: dict[str, str], spot: Spot) -> None:
        is_picture = tag == "img" or (tag == "input" and given.get("type", "").lower() == "image")
        if (is_picture or (tag == "area" and "href" in given)) and not given.keys() & {"alt", "aria-label", "role"}:
            suggestion = 'Describe it in alt="...", or give alt="" if it is decoration.'
            self.facts.add(spot, "warning", Code.MISSING_ATTRIBUTE, f"<{tag}> missing alt attribute", suggestion)
        for name, others in (("rel", {"itemprop"}), ("href", {"imagesrcset", "id"})) if tag == "link" else ():
            if not given.keys() & {name, *others}:
                message, suggestion = f"<link> missing {name} attribute", "Add it: without it, nothing is loaded."
                self.facts.add(spot, "warning", Code.MISSING_ATTRIBUTE, message, suggestion)
        self._page.ids.update(given[name] for name in ("id", "name") if name in given)
        if (name := given.get("id", "")) and not self._tags.inside("template"):
            here = self._source.at(self._place("id"))
            if (first := self._ids.setdefault(name, here)) is not here:
                message = f"Duplicate id '{name}': line {first.line} has it too"
                self.facts.add(here, "warning", Code.DUPLICATE_ID, message, "Rename one: scripts find only the first.")
        for name, value in given.items():
            if name == "style" and not _PLACEHOLDER.search(value):
                lint_styles(self._source.part(self._place(name), value), self.facts, is_attribute=True)
            elif name.startswith("on") and name in known("page") and "-" not in tag and not re.search(r"\{[{%]", value):
                code = self._source.part(self._place(name) - len(_HANDLER), f"{_HANDLER}{value}\n}})")
                self._page.scripts.append(Embedded("script", read_script(code, self._v8), spot))

    def _links(self, tag: str, given: dict[str, str]) -> Iterator[Link]:
        relations = set(given.get("rel", "").lower().split())
        if (tag == "link" and not relations & _FILE_RELATIONS) or self._tags.inside("template"):
            return
        needed = bool(relations & {"stylesheet", "modulepreload"}) if tag == "link" else "nomodule" not in given
        checks_hash = tag == "script" or relations & {"stylesheet", "modulepreload", "preload"}
        integrity = given.get("integrity", "") if checks_hash else ""
        for name in _ADDRESSES.get(tag, ()):
            value = given.get(name, "").strip()
            if value and not value.startswith("#") and not _PLACEHOLDER.search(value):
                urls = (
                    [(match[1], match.start(1)) for match in _CANDIDATE.finditer(value)] if "srcset" in name else None
                )
                for url, offset in urls or [(value, 0)]:
                    spot = self._source.at(self._place(name) + offset)
                    yield Link(url, spot, needed, tag in ("a", "area", "iframe"), integrity)

    def _script(self, given: dict[str, str], inner: Source) -> None:
        kind = given.get("type", "").strip().lower()
        if kind == "importmap":
            self._import_map(inner)
            if any(script.goal == "module" for script in self._page.scripts):
                message = "The import map comes after a module, which cannot use it"
                self.facts.add(inner.at(0), "warning", Code.BAD_IMPORT_MAP, message, "Move it above the first module.")
        elif (kind == "module" or _CLASSIC.fullmatch(kind)) and "nomodule" not in given and self._is_plain(inner):
            goal: Goal = "module" if kind == "module" else "script"
            self._page.scripts.append(Embedded(goal, given.get("src") or read_script(inner, self._v8), inner.at(0)))

    def _import_map(self, inner: Source) -> None:
        def refuse(offset: int, why: str, suggestion: str) -> None:
            self.facts.add(inner.at(offset), "error", Code.BAD_IMPORT_MAP, f"Bad import map: {why}", suggestion)

        try:
            data = json.loads((inner.text.strip() and inner.text) or "{}", parse_int=str.strip)
            scopes = {scope: dict(entries.items()) for scope, entries in data.get("scopes", {}).items()}
            scopes[""] = dict(data.get("imports", {}).items())
            hashes = dict(data.get("integrity", {}).items())
        except json.JSONDecodeError as error:
            return refuse(error.pos, error.msg, "Write strict JSON, with no comments and no comma after the last item.")
        except (AttributeError, RecursionError):
            return refuse(0, "it has the wrong shape", 'Write {"imports": {"name": "./file.js"}}.')
        for url, integrity in hashes.items():
            spot = inner.at(max(0, inner.text.rfind(f'"{url}"')))
            self.facts.links.append(Link(url, spot, needed=False, integrity=str(integrity)))
        for scope, entries in scopes.items():
            for name, url in entries.items():
                if not isinstance(url, str) or is_bare(url) or name.endswith("/") > url.endswith("/"):
                    suggestion = "Start it with ./ or /, and end it in / if the name ends so."
                    refuse(max(0, inner.text.find(f'"{name}"')), f"'{name}' is not given an address", suggestion)
                else:
                    self._page.import_map.scopes.setdefault(scope, {}).setdefault(name, url)
        return None
