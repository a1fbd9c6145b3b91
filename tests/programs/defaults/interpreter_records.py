"""What the interpreter keeps about a program. A docstring's first line is the verdict."""

import inspect
import threading
from concurrent.futures import Future
from contextlib import suppress
from itertools import starmap
from typing import Protocol
from unittest import mock

from everypath import together

CLOSED = OSError("closed")


def race(read, write, before):
    """Fails only if the write can come first, which is never the first schedule."""
    seen = []
    together(lambda: seen.append(read()), write)
    assert seen == [before]


def test_cause_of_a_shared_exception():
    """fail assertion"""
    error = ValueError()

    def fail(cause):
        try:
            raise error from cause
        except ValueError as caught:
            assert caught.__cause__ is cause

    together(lambda: fail(KeyError()), lambda: fail(OSError()))


def fail_while_handling():
    with suppress(OSError):
        try:
            raise KeyError
        except KeyError:
            raise CLOSED  # noqa: B904


def test_context_of_a_shared_exception():
    """fail assertion"""
    race(lambda: CLOSED.__context__, fail_while_handling, None)


def test_each_run_finds_an_exception_as_it_was():
    """pass in 2 runs"""
    assert CLOSED.__context__ is CLOSED.__traceback__ is None
    together(fail_while_handling, fail_while_handling)


def test_traceback_of_a_shared_exception():
    """fail assertion"""
    race(lambda: CLOSED.__traceback__, fail_while_handling, None)


def test_threads_that_get_one_exception_from_a_future():
    """pass in 2 runs"""
    future = Future()
    future.set_exception(KeyError())

    def wait():
        with suppress(KeyError):
            future.result()

    together(wait, wait)


def test_state_of_a_generator():
    """fail assertion"""
    numbers = (n for n in range(2))
    race(lambda: inspect.getgeneratorstate(numbers), lambda: next(numbers), "GEN_CREATED")


def test_generator_seen_running():
    """fail assertion"""
    numbers = (n for n in range(2))
    race(lambda: numbers.gi_running, lambda: next(numbers), False)


def test_contents_of_a_cell():
    """fail assertion"""
    size = 1

    def grow():
        nonlocal size
        size = 2

    race(lambda: grow.__closure__[0].cell_contents, grow, 1)


def test_cell_that_is_assigned_from_outside():
    """incomplete unmodelled"""
    size = 1

    def read():
        return size

    together(read, lambda: setattr(read.__closure__[0], "cell_contents", 2))


def test_defaults_that_another_thread_assigns():
    """incomplete unmodelled"""

    def size(default=1):
        return default

    together(size, lambda: setattr(size, "__defaults__", (2,)))


def test_defaults_assigned_under_a_lock():
    """pass in 2 runs"""
    lock = threading.Lock()

    def size(default=1):
        return default

    def locked(function, *arguments):
        with lock:
            function(*arguments)

    together(lambda: locked(size), lambda: locked(setattr, size, "__defaults__", (2,)))


def test_subclass_from_a_statement():
    """fail assertion"""

    class Plugin:
        pass

    def define():
        class Late(Plugin):
            pass

    race(Plugin.__subclasses__, define, [])


def test_subclass_from_a_call():
    """fail assertion"""

    class Plugin:
        pass

    race(Plugin.__subclasses__, lambda: type("Late", (Plugin,), {}), [])


def test_initialiser_that_another_thread_patches():
    """fail exception"""

    class Client:
        def __init__(self):
            self.size = 1

    def patched():
        with mock.patch.object(Client, "__init__", lambda _: None):
            pass

    together(lambda: Client().size, patched)


def test_first_instances_of_a_class_that_follows_a_protocol():
    """pass"""

    class Closable(Protocol):
        def close(self): ...

    class Stream(Closable):
        pass

    together(Stream, Stream)


def test_hash_that_another_thread_assigns():
    """incomplete unmodelled"""

    class Key:
        pass

    key = Key()
    together(lambda: hash(key), lambda: setattr(Key, "__hash__", lambda _: 1))


def test_callback_with_no_room_for_another_block():
    """incomplete unmodelled"""
    loops = [f"{' ' * depth}for _ in 'a':\n" for depth in range(1, 20)]
    namespace, shared = {}, []
    exec(f"def deep():\n{''.join(loops)}{' ' * 20}pass", namespace)
    together(lambda: shared.extend(starmap(namespace["deep"], [(), ()])), shared.copy)


def test_asynchronous_generator_that_two_threads_share():
    """incomplete unmodelled"""

    async def count():
        yield 1

    async def drain(numbers):
        return [number async for number in numbers]

    numbers = count()
    together(*[lambda: next(drain(numbers).__await__(), None)] * 2)
