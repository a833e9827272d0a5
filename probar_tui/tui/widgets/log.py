"""A view of a bounded log."""

from collections.abc import Callable
from typing import TypeVar

from rich.text import Text

from probar_tui.core.ring import Ring
from probar_tui.tui.widgets.rows import Rows

T = TypeVar("T")


class Log(Rows[T]):
    """It holds still while the user reads an older row, however fast new ones come."""

    def __init__(self, draw: Callable[[T, int], Text], *, id: str) -> None:
        super().__init__(draw, id=id, follows=True)
        self._shown: tuple[Ring[T], Callable[[T], bool] | None] | None = None
        self._total = 0

    @property
    def unseen(self) -> int:
        return self._shown[0].total - self._total if self._shown else 0

    def pull(self, ring: Ring[T], empty: str, keep: Callable[[T], bool] | None = None) -> bool:
        """Whether the rows changed."""
        if self._shown != (ring, keep):
            self._shown, self.following = (ring, keep), True
        elif ring.total == self._total or not self.following:
            return False
        self._total = ring.total
        self.show(list(filter(keep, ring) if keep else ring), empty=empty)
        return True
