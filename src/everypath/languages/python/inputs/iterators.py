"""The iterator of a symbolic string or range."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, SupportsIndex

from everypath.languages.python.inputs.proxies import peek, plain


class SymbolicIterator(chain[Any]):
    """It is one of C's iterators, as the real one is, so threads that share it are observed."""

    __slots__ = ("source_", "taken_")
    source_: Any
    taken_: list[int]

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(iter(peek(self.source_)))

    def __length_hint__(self) -> int:
        return max(len(self.source_) - self.taken_[0], 0)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        return iter, (plain(self.source_),), self.taken_[0]


def iterator(source: Any, items: Iterator[Any]) -> Iterator[Any]:
    taken = [0]

    def counting() -> Iterator[Any]:
        for item in items:
            taken[0] += 1
            yield item

    made = SymbolicIterator(counting())
    made.source_, made.taken_ = source, taken
    return made
