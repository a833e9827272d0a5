"""Finds out whether the terminal can draw true pixels. It has to be asked before Textual reads its input."""

import os
import re
import sys
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from textual_image.widget._base import Image

ANSWER_S = 0.1
_ASK_FOR_KITTY = "\x1b_Gi=1,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\"
_ASK_FOR_ATTRIBUTES = "\x1b[c"


@cache
def image_widget() -> "type[Image] | None":
    """The widget for Kitty's protocol or for Sixel. `None` where the terminal has neither.

    Importing textual-image's widgets asks too, but waits out each question that a plain terminal ignores. Here both
    are asked at once, and every terminal answers the second.
    """
    from textual_image._terminal import TerminalError, capture_terminal_response

    terminal = sys.__stdout__
    # tmux claims Sixel whatever the terminal around it can do, and Apple's Terminal prints Kitty's question.
    is_unfit = "TMUX" in os.environ or "STY" in os.environ or os.environ.get("TERM_PROGRAM") == "Apple_Terminal"
    if is_unfit or not (terminal and terminal.isatty() and sys.__stdin__ and sys.__stdin__.isatty()):
        return None
    try:
        with capture_terminal_response("\x1b", "c", ANSWER_S) as answer:
            terminal.write(_ASK_FOR_KITTY + _ASK_FOR_ATTRIBUTES)
            terminal.flush()
    except (TerminalError, OSError, ValueError):
        return None
    has_sixel = re.search(r"\[\?[\d;]*;4[;c]", answer.sequence)
    if not (has_sixel or ";OK" in answer.sequence):
        return None
    from textual_image.widget import SixelImage, TGPImage

    # Konsole and WezTerm have both, and lack the part of Kitty's protocol that a widget needs.
    return SixelImage if has_sixel else TGPImage
