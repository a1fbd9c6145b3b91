"""A class with no test, for `everypath check inventory.py::Inventory`."""

import threading


class Inventory:
    """Any thread may call any method."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stock: dict[str, int] = {}

    def add(self, item: str) -> None:
        with self._lock:
            self._stock[item] = self._stock.get(item, 0) + 1

    def take(self, item: str) -> bool:
        if self.count(item) == 0:
            return False
        with self._lock:
            self._stock[item] -= 1
        return True

    def count(self, item: str) -> int:
        with self._lock:
            return self._stock.get(item, 0)
