"""What the actions of a spec share: addresses, time limits, and output that is compared with the last run's."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field
from yarl import URL

from probar_tui.actions.context import ActionContext
from probar_tui.browser.failure import PageFailure
from probar_tui.config.fields import Read, Shape, Text, spelled
from probar_tui.core.storage import write_atomically
from probar_tui.core.units import format_ms

Outputs = dict[str, Any]
Fraction = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True, kw_only=True)
class DetectiveAction(Shape, ABC):
    in_page: ClassVar[bool] = True

    @abstractmethod
    async def do(self, context: ActionContext) -> Outputs: ...

    def limit_ms(self) -> float | None:
        """For the whole step. Without one, the project's."""
        return None


@asynccontextmanager
async def limited(context: ActionContext, limit_ms: float, waiting_for: str) -> AsyncIterator[None]:
    try:
        async with context.deadline.within(limit_ms / 1000):
            yield
    except TimeoutError:
        raise PageFailure(f"Timed out after {format_ms(limit_ms)} waiting for {waiting_for}.") from None


def with_query(url: str, query: Mapping[str, str]) -> str:
    return str(URL(url).update_query(query)) if query else url


@dataclass(frozen=True, kw_only=True)
class Addressed(Shape):
    url: Text
    origin: Text = ""
    params: dict[str, Text] = field(default_factory=dict)

    def address(self, context: ActionContext) -> str:
        """A path with no origin belongs to the site that is open, or else to the app under test."""
        url, here = self.url, context.tab.url
        if url.startswith("$") or self.origin.startswith("$"):
            unset = (self.origin if self.origin.startswith("$") else url).partition("/")[0]
            raise PageFailure(f"{unset} is not set.", "Set it in the environment, or load it with loadVariables.")
        if self.origin and "://" not in url:
            url = f"{self.origin.rstrip('/')}/{url.lstrip('/')}"
        elif here.startswith("http") and not here.startswith(context.base_url):
            url = str(URL(here).join(URL(url)))
        return with_query(url if "://" in url else context.address(url), self.params)


def _text_variation(old: bytes, new: bytes) -> float:
    return 1 - SequenceMatcher(None, old.split(), new.split()).ratio()


@dataclass(frozen=True, kw_only=True)
class Kept(Shape):
    path: Text | None = None
    directory: Text = "."
    maxVariation: Fraction = 0
    overwrite: Annotated[Literal["true", "false", "aboveVariation"], Read(spelled)] = "aboveVariation"

    def keep(
        self, context: ActionContext, content: bytes, variation: Callable[[bytes, bytes], float] = _text_variation
    ) -> None:
        if self.path is None:
            return
        file = context.own_folder / self.directory / self.path
        is_compared = file.is_file() and self.overwrite != "true"
        differs_by = variation(file.read_bytes(), content) if is_compared else 0
        is_changed = differs_by > self.maxVariation
        if not is_compared or (is_changed and self.overwrite == "aboveVariation"):
            write_atomically(file, content)
        if is_changed:
            message = f"It differs from {self.path} by {differs_by:.1%}, and maxVariation is {self.maxVariation:.1%}."
            raise PageFailure(message, "The file has been replaced." if self.overwrite == "aboveVariation" else "")
