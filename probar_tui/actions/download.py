"""The `download` action: waits for a file that the page saves, and checks it."""

import asyncio
import filecmp
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from probar_tui.actions.base import Action
from probar_tui.actions.checks import Check, CheckFailure, Verdict
from probar_tui.actions.context import ActionContext
from probar_tui.actions.output import keep_as
from probar_tui.browser.tab import Downloaded
from probar_tui.config.fields import OptionalSelector, Read, Text
from probar_tui.core.errors import short_path
from probar_tui.core.storage import start_of
from probar_tui.core.text import shorten
from probar_tui.core.units import parse_bytes

MAX_KEPT_BYTES = 16 * 2**20
_CHUNK_BYTES = 2**20
Size = Annotated[int | None, Read(lambda value: 0 if value == 0 else parse_bytes(value), int | str)]


@dataclass(frozen=True, kw_only=True)
class Download(Action):
    """Waits for a download, checks it, and keeps it with the run's other output."""

    type: Literal["download"]
    selector: OptionalSelector = None
    """What to click for it. Without it, an earlier action has started it."""
    name: Text | None = None
    """The file's name, or a glob."""
    size: Size = None
    min_size: Size = None
    contains: Text | None = None
    same_as: Text | None = None
    """A file that has the same bytes."""
    var: Text | None = None
    """The variable that keeps its text."""

    async def perform(self, context: ActionContext) -> None:
        async def click(selector: str) -> None:
            await context.tab.input.click(context.element(selector))
            context.selector = None

        context.waiting_for = "a download"
        file = await context.main_tab.next_download(after=partial(click, self.selector) if self.selector else None)
        kept = context.output_folder / "downloads" / re.sub(r"[^\w. -]+|^\.", "-", file.name)[-150:]
        with suppress(OSError):  # A read-only project still gets its verdict.
            kept.parent.mkdir(parents=True, exist_ok=True)
            await asyncio.to_thread(shutil.copyfile, file.path, kept)
        verdicts = await asyncio.to_thread(self._judge, file, context)
        if failed := next((verdict for verdict in verdicts if verdict.fails), None):
            message = f"The download '{file.name}' is not as expected: {failed.check.condition}"
            raise CheckFailure(message, verdicts, f"It is kept as {short_path(kept)}.")
        context.seen += verdicts
        if self.var:
            keep_as(context, self.var, _text_at_start(file.path, MAX_KEPT_BYTES))

    def _judge(self, file: Downloaded, context: ActionContext) -> tuple[Verdict, ...]:
        expand, size = context.variables.expand, file.path.stat().st_size
        found: list[tuple[str, bool, str]] = []
        if self.name is not None:
            name = expand(self.name)
            found.append((f"name {name}", file.name == name or fnmatchcase(file.name, name), f"It is {file.name}."))
        if self.size is not None:
            found.append((f"size {self.size:,}", size == self.size, f"It has {size:,} bytes."))
        if self.min_size is not None:
            found.append((f"min_size {self.min_size:,}", size >= self.min_size, f"It has {size:,} bytes."))
        if self.contains is not None:
            text, start = expand(self.contains), shorten(context.variables.mask(_text_at_start(file.path, 1000)), 200)
            found.append((f"contains {text}", _contains(file.path, text.encode()), f"It starts with: {start}"))
        if self.same_as is not None:
            other = context.existing_file(self.same_as)
            sizes = f"It has {size:,} bytes, and that file {other.stat().st_size:,}."
            found.append((f"same_as {self.same_as}", filecmp.cmp(file.path, other, shallow=False), sizes))
        return tuple(Verdict(Check(f"download {what}"), holds, () if holds else (note,)) for what, holds, note in found)


def _text_at_start(path: Path, size_bytes: int) -> str:
    return start_of(path, size_bytes).decode(errors="replace")


def _contains(path: Path, part: bytes) -> bool:
    with path.open("rb") as file:
        window = b""
        while part not in window and (chunk := file.read(_CHUNK_BYTES)):
            window = window[-len(part) :] + chunk
    return part in window
