"""HTML's tokens, by the standard's rules.

Python's parser reads comments, CDATA and the ends of scripts differently from one patch release to the next, and in
most of them unlike a browser. Those parts are read here, so that a verdict does not depend on Python's version.
"""

import re
from html.parser import HTMLParser

RAW_ELEMENTS = ("script", "style", "textarea", "title", "xmp", "iframe", "noembed", "noframes")
_COMMENT = re.compile(r"<!--(?:-?>|.*?--!?>)", re.DOTALL)
_END_TAG = re.compile(r"""</([a-z][^\s/>]*)(?:=\s*(?:"[^"]*"|'[^']*')|[^>])*+>""", re.IGNORECASE)
_IN_SCRIPT = re.compile(r"<!(?=--)|-->|</?script(?=[\s/>])", re.IGNORECASE)


class Tokenizer(HTMLParser):
    """Is fed a whole page at once, so that a place in `rawdata` is a place in the page."""

    CDATA_CONTENT_ELEMENTS = RCDATA_CONTENT_ELEMENTS = ()  # type: ignore[assignment, misc, unused-ignore]

    def __init__(self) -> None:
        super().__init__()
        self.raw_element = ""
        """Set by `handle_starttag` for an element whose text is not markup. It stays set if the element never ends."""

    def is_foreign(self) -> bool:
        """Whether the place is inside <svg> or <math>."""
        raise NotImplementedError

    def handle_raw_text(self, start: int, end: int) -> None:
        raise NotImplementedError

    def handle_end(self, tag: str, offset: int) -> None:
        raise NotImplementedError

    def parse_starttag(self, i: int) -> int:
        start = super().parse_starttag(i)
        if not self.raw_element:
            return start
        if (end := _end_of_raw_text(self.rawdata, self.raw_element, start)) is None:
            return len(self.rawdata)
        self.handle_raw_text(start, end)
        self.raw_element = ""
        return end

    def parse_endtag(self, i: int) -> int:
        if found := _END_TAG.match(self.rawdata, i):
            self.handle_end(found[1].lower(), i)
            return found.end()
        return self.rawdata.find(">", i) + 1 or -1

    def parse_comment(self, i: int, report: bool = True) -> int:
        return found.end() if (found := _COMMENT.match(self.rawdata, i)) else -1

    def parse_html_declaration(self, i: int) -> int:
        if self.is_foreign() and self.rawdata.startswith("<![CDATA[", i):
            end = self.rawdata.find("]]>", i)
            return end + len("]]>") if end >= 0 else -1
        if (end := self.rawdata.find(">", i)) >= 0:
            self.handle_decl(self.rawdata[i + 2 : end])
        return end + 1 or -1


def _end_of_raw_text(text: str, tag: str, start: int) -> int | None:
    if tag != "script":
        found = re.compile(rf"</{tag}(?=[\s/>])", re.IGNORECASE).search(text, start)
        return found.start() if found else None
    # After <!-- and <script>, a </script> ends only that inner one.
    is_escaped = is_inner = False
    for mark in _IN_SCRIPT.finditer(text, start):
        if mark[0] == "<!":
            is_escaped = True
        elif mark[0] == "-->":
            is_escaped = is_inner = False
        elif not mark[0].startswith("</"):
            is_inner = is_escaped
        elif is_inner:
            is_inner = False
        else:
            return mark.start()
    return None
