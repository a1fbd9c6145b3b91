"""Classes for `everypath check`. The first line of each docstring is its verdict."""

import dataclasses
import enum
import itertools
import os
import random
import subprocess
import threading
import time
from collections.abc import Callable
from typing import Literal

latest = 0


class Connection:
    pass


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


@dataclasses.dataclass(frozen=True)
class Item:
    name: str
    price: int


class Varying:
    """pass

    Times, ids and the thread's name differ between equal serial runs.
    """

    def describe(self):
        began = time.perf_counter()
        return (
            time.perf_counter() - began,
            id(self),
            repr(self),
            os.getpid(),
            threading.current_thread().name,
        )


class CountBesideATime:
    """fail nonlinearizable"""

    def __init__(self):
        self._count = 0

    def stamp(self):
        self._count += 1
        return {"count": self._count, "at": time.time()}


class Dice:
    """pass"""

    def throw(self):
        return random.choice("ab")


class Lazy:
    """fail nonlinearizable

    The two results are equal in all but identity.
    """

    _connection = None

    def get(self):
        if self._connection is None:
            self._connection = Connection()
        return self._connection


class LiveList:
    """pass

    A result that later calls change is not a wrong one.
    """

    def __init__(self):
        self._items = []

    def add(self, item):
        self._items.append(item)

    def all(self):
        return self._items


class Typed:
    """pass"""

    def __init__(self):
        self._lock, self._colours = threading.RLock(), {}

    def add(self, item: Item, *, colour: Colour, mode: Literal["a"] = "a") -> None:
        with self._lock:
            self._colours[item] = colour

    def each(self, function: "Callable[[Item], int]") -> list[int]:
        with self._lock:
            return [function(item) for item in self._colours]


class Global:
    """fail nonlinearizable

    Reads of the global are not recorded until some call has assigned it.
    """

    def twice(self):
        return latest + latest

    def set(self):
        global latest
        latest = 1


class Iterated:
    """fail nonlinearizable"""

    def __init__(self):
        self._lock, self._names = threading.Lock(), {}

    def add(self, name):
        with self._lock:
            self._names[name.lower()] = None

    def __iter__(self):
        with self._lock:
            return iter(self._names)


class Endless:
    """pass"""

    def __iter__(self):
        return itertools.count()


class OnlyEvictionRaces:
    """fail nonlinearizable

    It takes a third key to fill it.
    """

    def __init__(self):
        self._lock, self._keys, self._room = threading.Lock(), [], 2

    def add(self, key):
        with self._lock:
            if key not in self._keys:
                self._keys.append(key)
            is_full = len(self._keys) > self._room
        return self._keys.pop(0) if is_full else None


class LostWakeUp:
    """fail deadlock"""

    def __init__(self):
        self._changed, self._is_open = threading.Condition(), False

    def open(self):
        with self._changed:
            self._is_open = True

    def enter(self):
        with self._changed:
            self._changed.wait_for(lambda: self._is_open)


class Meeting:
    """incomplete"""

    def __init__(self):
        self._barrier = threading.Barrier(2)

    def meet(self):
        self._barrier.wait()


class Harmful:
    def wipe(self):
        os.remove("precious/file")

    def run(self, program: str):
        subprocess.run(["touch", program], check=False)

    def die(self):
        os._exit(3)

    def spin(self):
        for _ in itertools.count():
            pass

    async def later(self):
        pass

    def query(self, connection):
        connection.cursor()

    def parse(self, text: str):
        return int(text)


class OnlyAFieldTells:
    """fail nonlinearizable"""

    def __init__(self):
        self.count = 0

    def add(self):
        self.count += 1


class CallsBackTwice:
    """fail nonlinearizable"""

    _is_done = False

    def once(self, callback):
        if not self._is_done:
            self._is_done = True
            callback()


class TwoTokens:
    """fail nonlinearizable

    The token differs between serial runs, but is the same for both calls in each.
    """

    _token = None

    def token(self):
        if self._token is None:
            self._token = str(time.time_ns())
        return self._token


class HalfMade:
    """fail nonlinearizable"""

    def __init__(self):
        self._lock, self._connection = threading.Lock(), None

    def get(self):
        with self._lock:
            if is_new := self._connection is None:
                self._connection = Connection()
        if is_new:
            self._connection.is_open = True
        return self._connection


class Expires:
    """fail nonlinearizable"""

    def __init__(self):
        self._deadlines = {"a": time.monotonic() + 60}

    def has(self):
        if self._deadlines.get("a", float("inf")) < time.monotonic():
            del self._deadlines["a"]
        return "a" in self._deadlines


class MadeAndThenUsed:
    """pass

    A result that another call has made may be changed by that call, as it could be by a later one.
    """

    def __init__(self):
        self._lists = {}

    def bucket(self):
        return self._lists.setdefault("a", [])

    def add(self):
        self.bucket().append(1)


class ReadsWithNoLock:
    """pass

    Each reader is one step, so no scenario needs a search.
    """

    def __init__(self):
        self._entries, self._lock = {}, threading.Lock()

    def put(self, key, value):
        with self._lock:
            self._entries[key] = value

    def get(self, key):
        return self._entries.get(key)

    def __len__(self):
        return len(self._entries)


class UpdatedInStages:
    """fail nonlinearizable

    `len` takes no lock, and so sees an update half made.
    """

    def __init__(self):
        self._entries, self._lock, self._calls = {0: 0}, threading.Lock(), 0

    def fill(self):
        with self._lock:
            self._calls += 1
            self._entries.update({1: 1, 2: 2} if self._calls > 2 else {})

    def __len__(self):
        return len(self._entries)
