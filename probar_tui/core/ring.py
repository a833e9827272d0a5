"""A bounded log."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Generic, TypeVar

T = TypeVar("T")


class Ring(Generic[T]):
    """Keeps the newest items and counts them all, so that a view can ask for what it has not seen."""

    def __init__(self, size: int) -> None:
        self._items: deque[T] = deque(maxlen=size)
        self.total = 0

    def append(self, item: T) -> None:
        self._items.append(item)
        self.total += 1

    @property
    def dropped(self) -> int:
        return self.total - len(self._items)

    def since(self, total: int) -> list[T]:
        """The items still kept that came after the first `total`, oldest first."""
        return list(islice(reversed(self._items), max(0, self.total - total)))[::-1]

    def __iter__(self) -> Iterator[T]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)
