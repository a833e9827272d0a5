"""Compares pictures, and tells a real one from a blank."""

import io
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageChops, ImageDraw

SHADE = 24
"""A pixel differs when one of its channels does by more than this, of 255."""
_MASK, _CHANGED = (128, 128, 128), (255, 0, 80)

Box = tuple[int, int, int, int]


class Difference(NamedTuple):
    pixels: int
    share: float
    picture: bytes
    """The new picture, faded, with what differs in red."""
    sizes: str = ""


def opened(picture: bytes) -> Image.Image:
    """Raises `OSError` for what is no picture."""
    try:
        with Image.open(io.BytesIO(picture)) as image:
            return image.convert("RGB")
    except (Image.DecompressionBombError, SyntaxError, ValueError) as error:
        raise OSError(str(error)) from error


def encoded(image: Image.Image) -> bytes:
    image.save(out := io.BytesIO(), "PNG")
    return out.getvalue()


def framed(picture: bytes, keep: Box | None, masks: Sequence[Box]) -> tuple[Image.Image, bool]:
    """The picture to compare, and whether it is blank outside its masks."""
    image = opened(picture)
    keep = keep and (max(0, keep[0]), max(0, keep[1]), min(image.width, keep[2]), min(image.height, keep[3]))
    if keep and (keep[2] <= keep[0] or keep[3] <= keep[1]):
        return Image.new("RGB", (1, 1)), True
    shown = Image.new("L", image.size, 255)
    for left, top, right, bottom in (mask for mask in masks if mask[2] > mask[0] and mask[3] > mask[1]):
        ImageDraw.Draw(image).rectangle((left, top, right - 1, bottom - 1), _MASK)
        ImageDraw.Draw(shown).rectangle((left, top, right - 1, bottom - 1), 0)
    image, shown = (other.crop(keep) if keep else other for other in (image, shown))
    return image, is_blank(image, shown)


def is_blank(image: Image.Image, mask: Image.Image | None = None) -> bool:
    """All but a few pixels are of one shade, in each channel."""
    counts = image.histogram(mask)
    channels = (counts[start : start + 256] for start in (0, 256, 512))
    return all(sum(channel) - max(sum(channel[level : level + 9]) for level in range(248)) < 10 for channel in channels)


def difference(before: Image.Image, after: Image.Image) -> Difference:
    if before.size != after.size:
        sizes = "It is {}x{}, and its baseline {}x{}.".format(*after.size, *before.size)
        return Difference(after.width * after.height, 1, encoded(after), sizes)
    red, green, blue = ImageChops.difference(before, after).split()
    changed = ImageChops.lighter(ImageChops.lighter(red, green), blue).point(lambda level: 255 if level > SHADE else 0)
    if not (pixels := changed.histogram()[255]):
        return Difference(0, 0, b"")
    faded = Image.blend(after.convert("L").convert("RGB"), Image.new("RGB", after.size, "white"), 0.7)
    faded.paste(_CHANGED, mask=changed)
    return Difference(pixels, pixels / (after.width * after.height), encoded(faded))
