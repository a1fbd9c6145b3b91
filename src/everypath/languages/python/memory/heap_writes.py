"""The cells that heapq's C code writes, in its order. Unlike its Python twin, it swaps."""

from typing import Any, Final

# A longer list is made a heap in another order, which suits the processor's cache.
_LONGEST: Final = 2_500


class Writes:
    def __init__(self, cells: list[Any], is_max: bool) -> None:
        self.cells = cells.copy()
        self.is_max = is_max
        self.stores: list[tuple[int, Any]] = []

    def precedes(self, first: Any, second: Any) -> Any:
        return second < first if self.is_max else first < second

    def store(self, index: int, value: object) -> None:
        if self.cells[index] is not value:
            self.cells[index] = value
            self.stores.append((index, value))

    def move(self, old: int, new: int) -> None:
        """The entry that is being sifted is written first, so it is in both cells for a while."""
        displaced = self.cells[new]
        self.store(new, self.cells[old])
        self.store(old, displaced)

    def rise(self, at: int, top: int) -> None:
        while at > top and self.precedes(self.cells[at], self.cells[parent := (at - 1) // 2]):
            self.move(at, parent)
            at = parent

    def sink(self, top: int) -> None:
        """It goes all the way down, and then back up to its place."""
        at, cells = top, self.cells
        while (child := 2 * at + 1) < len(cells):
            child += child + 1 < len(cells) and not self.precedes(cells[child], cells[child + 1])
            self.move(at, child)
            at = child
        self.rise(at, top)

    def replace_top(self, value: object) -> None:
        if self.cells:
            self.store(0, value)
            self.sink(0)


def of_call(name: str, before: list[Any], added: tuple[Any, ...]) -> Writes | None:
    """None if they are not known. The list's growing or shrinking comes before them."""
    writes = Writes(before, name.endswith("_max"))
    name = name.removesuffix("_max").lstrip("_")
    if name == "heappush":
        writes.cells += added
        writes.rise(len(before), 0)
    elif name == "heappop":
        writes.replace_top(writes.cells.pop())
    elif name in ("heapreplace", "heappushpop"):
        if name == "heapreplace" or (before and writes.precedes(before[0], added[0])):
            writes.replace_top(added[0])
    elif name == "heapify" and len(before) <= _LONGEST:
        for top in reversed(range(len(before) // 2)):
            writes.sink(top)
    else:
        return None
    return writes
