"""Forms of Python that a probe could break. What it prints must not change."""

from __future__ import annotations

import asyncio
import enum
import sys
import threading
import weakref
from dataclasses import dataclass

count = 0


class Colour(enum.Enum):
    """Its members are all that it has."""

    RED = 1
    GREEN = RED + 1


@dataclass(slots=True)
class Point:
    x: int
    y: int = 0


class Touchy:
    def __getattr__(self, name):
        print("looked up", name)
        return []

    def __repr__(self):
        print("shown")
        return "Touchy"

    def __bool__(self):
        print("tested")
        return False

    def hide(self):
        self.__hidden = []
        self.__hidden.append(1)
        return self.__hidden


def bump():
    """Adds one."""
    global count
    count += 1
    return count


def numbers(limit):
    received = yield 0
    try:
        yield from range(received, limit)
    finally:
        print("closed")


async def later(value):
    await asyncio.sleep(0)
    return value


async def both():
    return await asyncio.gather(later(1), later(2))


def kind(value):
    match value:
        case Point(x=0) | []:
            return "empty"
        case _:
            return value.x if value.x > 1 and value.y else None


def short_lived():
    thing = Touchy()
    return weakref.ref(thing)


touchy = Touchy()
touchy.items.append(1)
if touchy or not count:
    print(touchy.hide(), bump(), bump.__doc__, __doc__, Colour.__doc__, list(Colour))
generator = numbers(4)
print(next(generator), generator.send(2), generator.close(), asyncio.run(both()))
print(kind(Point(0)), kind(Point(2, 1)), short_lived()())
thread = threading.Thread(target=bump)
thread.start()
thread.join()
while (count := count - 1) > 0:
    continue
else:
    print(count, __name__, sys.argv[1:], [name for name in globals() if "everypath" in name])
try:
    raise ExceptionGroup("two", [KeyError(1), OSError(2)])
except* KeyError:
    print("key")
except* OSError:
    print("os")
