"""A screenshot of the page: in true pixels where the terminal can, and else in half-block characters."""

import asyncio
import io

from PIL import Image
from rich.console import RenderableType
from rich.text import Text
from rich_pixels import Pixels
from textual import work
from textual.app import ComposeResult
from textual.geometry import Size
from textual.widget import Widget

from probar_tui.tui.graphics import image_widget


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

    def __init__(self, *, may_use_pixels: bool) -> None:
        super().__init__(id="page", classes="pane")
        widget = image_widget() if may_use_pixels else None
        self._image = widget(id="pixels") if widget else None
        self.picture: bytes | None = None
        self._drawn: RenderableType = Text()

    def compose(self) -> ComposeResult:
        if self._image:
            self._image.display = False
            yield self._image

    def show(self, picture: bytes | None, otherwise: str = "") -> None:
        if picture is None and (self.picture or self._drawn != Text(otherwise, "dim")):
            self.picture, self._drawn = None, Text(otherwise, "dim")
            if self._image:
                self._image.image, self._image.display = None, False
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
        if self._image:
            self._drawn, self._image.display = Text(), True
            self._image.image = Image.open(io.BytesIO(picture))
            return
        drawn = await asyncio.to_thread(_pixels, picture, self.content_size)
        if picture is self.picture:
            self._drawn = drawn
            self.refresh()
