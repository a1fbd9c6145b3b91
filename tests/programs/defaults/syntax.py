"""Reads and writes that a statement makes by itself. A docstring's first line is the verdict."""

import asyncio
import threading
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Annotated

from everypath import together

latest = None


@dataclass
class Point:
    x: int = 0
    y: int = 0

    def move(self):
        self.x = 1
        self.y = 1


def race(read, write, before):
    """Fails only if the write can come first, which is never the first schedule."""
    seen = []
    together(lambda: seen.append(read()), write)
    assert seen == [before]


def is_torn(subject):
    match subject:
        case Point(0, 1) | {"x": 0, "y": 1} | [0, *_, 1]:
            return True
    return False


def test_class_pattern():
    """fail assertion"""
    point = Point()
    race(lambda: is_torn(point), point.move, False)


def test_mapping_pattern():
    """fail assertion"""
    point = {"x": 0, "y": 0}
    race(lambda: is_torn(point), lambda: point.update(x=1, y=1), False)


def test_sequence_pattern():
    """fail assertion"""
    point = [0, 0]

    def move():
        point[0] = 1
        point[1] = 1

    race(lambda: is_torn(point), move, False)


def test_list_that_grows_between_its_length_and_its_items():
    """fail exception"""
    pair = [1, 2]

    def add():
        match pair:
            case [left, right]:
                return left + right

    together(add, lambda: pair.append(3))


def test_value_pattern():
    """fail assertion"""
    settings = SimpleNamespace(stop="quit")

    def stops():
        match "quit":
            case settings.stop:
                return True

    race(stops, lambda: setattr(settings, "stop", "exit"), True)


def test_pattern_beside_a_write_of_another_field():
    """pass in 1 runs"""
    point = Point()

    def abscissa():
        match point:
            case Point(x):
                return x

    race(abscissa, lambda: setattr(point, "y", 1), 0)


def test_pattern_under_a_lock():
    """pass in 2 runs"""
    point, lock = Point(), threading.Lock()

    def locked(function, *arguments):
        with lock:
            return function(*arguments)

    race(lambda: locked(is_torn, point), lambda: locked(point.move), False)


def test_global_that_a_case_binds():
    """fail assertion"""

    def bind():
        global latest
        match 1:
            case latest:
                pass

    race(lambda: latest, bind, None)


def test_variable_of_a_comprehension_that_a_thread_reads_late():
    """fail assertion"""
    seen = []

    def start(job):
        thread = threading.Thread(target=job)
        thread.start()
        return thread

    for thread in [start(lambda: seen.append(n)) for n in range(2)]:  # noqa: B023
        thread.join()
    assert seen == [1, 1]


def test_exception_that_a_thread_reads_as_its_handler_ends():
    """fail assertion"""
    seen = []
    try:
        raise KeyError
    except KeyError as error:  # noqa: F841

        def report():
            try:
                seen.append(error)
            except NameError:
                pass

        thread = threading.Thread(target=report)
        thread.start()
    thread.join()
    assert not seen


def test_lambda_in_an_annotation():
    """fail assertion"""
    settings = SimpleNamespace(size=1)

    class Form:
        size: Annotated[int, lambda: settings.size]

    race(Form.__annotations__["size"].__metadata__[0], lambda: setattr(settings, "size", 2), 1)


async def each(*items):
    for item in items:
        yield item


def test_unpacking_in_an_asynchronous_loop():
    """fail assertion"""
    pair = [0, 0]

    async def first():
        async for left, _ in each(pair):
            return left

    race(lambda: asyncio.run(first()), lambda: pair.__setitem__(0, 1), 0)


def test_unpacking_in_an_asynchronous_comprehension():
    """fail assertion"""
    pair = [0, 0]

    async def firsts():
        return [left async for left, right in each(pair) if not right]

    race(lambda: asyncio.run(firsts()), lambda: pair.__setitem__(0, 1), [0])


def test_second_target_that_unpacks():
    """fail assertion"""
    rows = [[1]]

    def first():
        _whole = [[cell]] = rows
        return cell

    race(first, lambda: rows[0].__setitem__(0, 2), 1)


def test_closure_variable_that_locals_gives():
    """fail assertion"""
    size = 1

    def grow():
        nonlocal size
        size = 2

    def describe():
        nonlocal size
        return locals()["size"]

    race(describe, grow, 1)


def _each_item(self):
    return iter(self.items)


def test_iter_that_was_defined_outside_its_class():
    """fail assertion"""

    class Bag:
        __iter__ = _each_item

    bag = Bag()
    bag.items = [1]
    race(lambda: [*bag], lambda: bag.items.__setitem__(0, 2), [1])
