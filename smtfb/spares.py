"""Objects that one thread uses at a time and that are worth reusing, such as working memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Spares(Generic[Item]):
    """Threads may share one. It makes as many objects as are ever borrowed at once.

    An object whose work ended in an error may be in any state, so it is dropped unless it `survives_errors`.
    """

    def __init__(self, make: Callable[[], Item], *, survives_errors: bool = False) -> None:
        self._make = make
        self._survives_errors = survives_errors
        self._idle: list[Item] = []

    @contextmanager
    def borrow(self) -> Iterator[Item]:
        """An object that no other thread has, for the length of a `with` block."""
        try:
            item = self._idle.pop()
        except IndexError:
            item = self._make()
        reusable = self._survives_errors
        try:
            yield item
            reusable = True
        finally:
            if reusable:
                self._idle.append(item)
