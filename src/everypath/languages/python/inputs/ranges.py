"""A `range` with symbolic ends. A loop over it branches once a round, like the same `while`."""

import operator
from collections.abc import Iterator, Sequence
from typing import Any, SupportsIndex

from everypath.languages.python.inputs.booleans import both, select
from everypath.languages.python.inputs.decisions import current
from everypath.languages.python.inputs.integers import is_integer
from everypath.languages.python.inputs.iterators import iterator
from everypath.languages.python.inputs.proxies import Proxy, for_text, peek, pinning, plain


class SymbolicRange(Proxy, stands_for=range):
    __slots__ = ("start", "step", "stop")

    def __init__(self, start: int, stop: int, step: int = 1) -> None:
        self.step: int = int(plain(step)) if step else 0
        self.concrete_ = range(peek(start), peek(stop), self.step)
        self.start = +start
        self.stop = +stop
        self.run_ = current()
        self.recheck_ = None

    def pin_(self) -> None:
        plain(self.start)
        plain(self.stop)

    def size_(self) -> int:
        count = -((self.start - self.stop) // self.step)
        return select(count > 0, count, 0)

    def show_(self) -> None:
        for_text(self.start)
        for_text(self.stop)

    def __iter__(self) -> Iterator[int]:
        return iterator(self, self.values_())

    def values_(self) -> Iterator[int]:
        value = self.start
        while value < self.stop if self.step > 0 else value > self.stop:
            yield value
            value += self.step

    def __reversed__(self) -> Iterator[int]:
        last = self.start + (self.size_() - 1) * self.step
        return iter(SymbolicRange(last, self.start - self.step, -self.step))

    def __len__(self) -> int:
        return int(self.size_())

    def __bool__(self) -> bool:
        return bool(self.size_() > 0)

    def __contains__(self, value: Any) -> bool:
        return in_range(value, self) if is_integer(value) else value in plain(self)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        return plain(self).__reduce__()

    __getitem__ = pinning(operator.getitem)
    __eq__ = pinning(operator.eq)
    __hash__ = Proxy.__hash__


Sequence.register(SymbolicRange)  # which is what lets a sequence pattern match it


def in_range(value: int, span: range | SymbolicRange) -> bool:
    sign = 1 if span.step > 0 else -1
    inside = both(sign * span.start <= sign * value, sign * value < sign * span.stop)
    return inside if span.step == sign else both(inside, (value - span.start) % span.step == 0)
