"""The `snapshot` check: the page, or one element, against its baseline."""

import asyncio
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from probar_tui.actions.base import Action
from probar_tui.actions.checks import Check, Mismatch, Verdict
from probar_tui.actions.context import ActionContext
from probar_tui.browser.failure import FailureKind, PageFailure, Unsupported
from probar_tui.config.fields import OptionalSelector, Read, Text, Texts
from probar_tui.core.desktop import is_ci
from probar_tui.core.errors import short_path
from probar_tui.core.storage import write_atomically

if TYPE_CHECKING:
    from PIL.Image import Image

SNAPSHOT_FOLDER = "snapshots"
MOST_TAKES = 5
_DRAW_WEBGPU = (
    "With no GPU, set chrome_args to: --enable-features=Vulkan --use-vulkan=swiftshader --use-angle=swiftshader"
)


class Unverified(Unsupported):
    """There was no baseline to compare the page with."""


class SnapshotFailure(PageFailure):
    """The picture differs from its baseline."""

    kind = FailureKind.CHECK

    def __init__(self, message: str, mismatch: Mismatch) -> None:
        hint = f"See {short_path(mismatch.diff)}. If the new picture is right, accept it with --update-snapshots."
        super().__init__(message, hint)
        self.mismatch = mismatch


def _share(value: object) -> float:
    text = str(value).strip()
    share = (
        float(text.removesuffix("%")) / (100 if text.endswith("%") else 1) if re.fullmatch(r"[\d.]+\s*%?", text) else -1
    )
    if not 0 <= share <= 0.2:
        raise ValueError(f"'{value}' is not a tolerance from 0 to 20%; write it as 0.5%")
    return share


@dataclass(frozen=True, kw_only=True)
class Snapshot(Action):
    """Compares a picture of the page with its baseline, or writes the baseline."""

    type: Literal["snapshot"] = "snapshot"
    name: Text = ""
    """Without it, the state's name, or the transition's or step's."""
    selector: OptionalSelector = None
    tolerance: Annotated[float, Read(_share, float | str)] = 0
    """The share of the pixels that may differ."""
    mask: Texts = ()
    """Selectors of what to paint over."""

    async def perform(self, context: ActionContext) -> None:

        from probar_tui.actions import pixels  # Pillow is slow to import.

        name = re.sub(r"[^\w-]+", "-", context.variables.expand(self.name) or context.subject)[:80]
        baseline = context.snapshots / f"{name}.{context.look}.png"
        image, shown = await self._take(context), short_path(baseline)
        try:
            found = await asyncio.to_thread(lambda: pixels.difference(pixels.opened(baseline.read_bytes()), image))
        except OSError as error:
            found = None
            if baseline.exists() and not context.updates_snapshots:
                raise PageFailure(
                    f"{shown} is not a picture.", "Fetch it again, or pass --update-snapshots."
                ) from error
        if context.updates_snapshots and (found is None or found.pixels):
            write_atomically(baseline, pixels.encoded(image))
        elif found is None and is_ci():
            raise PageFailure(f"There is no baseline {shown}.", "Make it with --update-snapshots, and commit it.")
        elif found is None:
            write_atomically(baseline, pixels.encoded(image))
            raise Unverified(f"There was no baseline, so {shown} has been written.", "Look at it, and run again.")
        elif found.share > self.tolerance:
            actual, diff = (context.output_folder / f"{name}.{kind}.png" for kind in ("actual", "diff"))
            write_atomically(actual, pixels.encoded(image))
            write_atomically(diff, found.picture)
            how = (
                found.sizes
                or f"{found.pixels:,} pixels differ ({found.share:.2%}; the tolerance is {self.tolerance:.2%})."
            )
            raise SnapshotFailure(f"The snapshot '{name}' does not match. {how}", Mismatch(baseline, actual, diff))
        matches = found is not None and not (context.updates_snapshots and found.pixels)
        done = "matches" if matches else "has been written as"
        context.seen.append(Verdict(Check(f"snapshot {name}", f"The picture {done} {shown}"), holds=True))
        if matches:
            context.baselines.add(baseline)

    async def _take(self, context: ActionContext) -> "Image":
        """Pictures are taken until two in a row agree."""
        from probar_tui.actions import pixels

        selector, last = self.selector and context.element(self.selector), None
        if selector:
            await context.tab.input.wait_for(selector, "visible")
        masks = [context.variables.expand_selector(mask) for mask in self.mask]
        parts = await context.look_at(f"pose({json.dumps(selector)}, {json.dumps(masks)})")
        try:
            for _ in range(MOST_TAKES):
                image, is_blank = await asyncio.to_thread(
                    pixels.framed, await context.tab.screenshot(), parts["keep"], parts["masks"]
                )
                if image == last:
                    break
                last = image
            if parts["hasGpuCanvas"]:
                await context.look_at("hideGpuCanvases()")
                without, _ = pixels.framed(await context.tab.screenshot(), parts["keep"], parts["masks"])
                if without == image:
                    raise Unsupported("The WebGPU canvas is not in the picture.", _DRAW_WEBGPU)
        finally:
            with suppress(PageFailure):
                await context.look_at("relax()")
        if is_blank:
            raise PageFailure("The picture is blank, so it is no use as a snapshot.", "Take it once the app has drawn.")
        return image


def accept(mismatch: Mismatch) -> Path:
    write_atomically(mismatch.baseline, mismatch.actual.read_bytes())
    return mismatch.baseline
