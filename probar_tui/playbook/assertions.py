"""A transition's assertions. Each comes down to a condition, so the monitor can judge it as the state is entered."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

from probar_tui.actions.checks import Check
from probar_tui.config.fields import Selector, Shape, Text


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


@dataclass(frozen=True, kw_only=True)
class Assertion(Shape, ABC):
    type: str
    description: Text = ""

    @abstractmethod
    def condition(self) -> str: ...

    def check(self) -> Check:
        return Check(self.condition(), self.description)


@dataclass(frozen=True, kw_only=True)
class ElementExists(Assertion):
    type: Literal["element_exists"]
    selector: Selector

    def condition(self) -> str:
        return f"has_element({quoted(self.selector)})"


@dataclass(frozen=True, kw_only=True)
class TextEquals(Assertion):
    type: Literal["text_equals"]
    selector: Selector
    expected: Text

    def condition(self) -> str:
        return f"text({quoted(self.selector)}) === {quoted(self.expected)}"


@dataclass(frozen=True, kw_only=True)
class TextContains(Assertion):
    type: Literal["text_contains"]
    selector: Selector
    substring: Text

    def condition(self) -> str:
        return f"text({quoted(self.selector)}).contains({quoted(self.substring)})"


@dataclass(frozen=True, kw_only=True)
class AttributeEquals(Assertion):
    type: Literal["attribute_equals"]
    selector: Selector
    attribute: Text
    expected: Text

    def condition(self) -> str:
        return f"attribute({quoted(self.selector)}, {quoted(self.attribute)}) === {quoted(self.expected)}"


@dataclass(frozen=True, kw_only=True)
class UrlMatches(Assertion):
    type: Literal["url_matches"]
    pattern: Text
    """A regular expression."""

    def condition(self) -> str:
        return f"location.href.match({quoted(self.pattern)})"


@dataclass(frozen=True, kw_only=True)
class ScriptHolds(Assertion):
    type: Literal["script"]
    expression: Text

    def condition(self) -> str:
        return self.expression
