"""A screenshot of the page, in half-block characters."""

import asyncio
import io

from PIL import Image
from rich.console import RenderableType
from rich.text import Text
from rich_pixels import Pixels
from textual import work
from textual.geometry import Size
from textual.widget import Widget


def _pixels(picture: bytes, room: Size) -> Pixels:
    with Image.open(io.BytesIO(picture)) as image:
        # A cell is about twice as high as it is wide, and holds two pixels, one above the other.
        scale = min(room.width / image.width, 2 * room.height / image.height)
        size = max(1, round(image.width * scale)), 2 * max(1, round(image.height * scale / 2))
        image.draft("RGB", size)
        pixels: Pixels = Pixels.from_image(image.convert("RGB").resize(size, Image.Resampling.LANCZOS))
        return pixels


class Preview(Widget, can_focus=True):
    """Draws the latest screenshot, scaled to its pane."""

    def __init__(self) -> None:
        super().__init__(id="page", classes="pane")
        self.picture: bytes | None = None
        self._drawn: RenderableType = Text()

    def show(self, picture: bytes | None, otherwise: str = "") -> None:
        if picture is None and (self.picture or self._drawn != Text(otherwise, "dim")):
            self.picture, self._drawn = None, Text(otherwise, "dim")
            self.refresh()
        elif picture is not self.picture:
            self.picture = picture
            self.on_resize()

    def on_resize(self) -> None:
        if self.picture and self.content_size.area:
            self._draw(self.picture)

    def render(self) -> RenderableType:
        return self._drawn

    @work(exclusive=True)
    async def _draw(self, picture: bytes) -> None:
        drawn = await asyncio.to_thread(_pixels, picture, self.content_size)
        if picture is self.picture:
            self._drawn = drawn
            self.refresh()
