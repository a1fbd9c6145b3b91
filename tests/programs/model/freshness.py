"""Every run starts from the same state. A docstring's first line is the right verdict."""

import collections
import functools
import gc
import os
import random
import sys
import tempfile
import threading
import weakref
from unittest import mock

from everypath import together

ORDER = collections.OrderedDict(a=1, b=2)
BUFFER = bytearray(b"x")
LOCAL = threading.local()


class Thing:
    instance = None

    @functools.cached_property
    def parts(self):
        return []


class Slotted:
    __slots__ = ("value",)


THING, SLOTTED = Thing(), Slotted()


def race():
    """Makes two runs of any test."""
    order = []
    together(lambda: order.append(1), lambda: order.append(2))


def remembering(seen=[]):  # noqa: B006
    seen.append(1)
    return len(seen)


@functools.cache
def cold():
    return object()


@functools.lru_cache(maxsize=100)
def warm(key):
    return []


warm("at import")


def test_objects_made_at_import():
    """pass in 2 runs"""
    assert list(ORDER) == ["a", "b"] and BUFFER == b"x" and remembering() == 1
    assert not (THING.parts or Thing.instance or hasattr(SLOTTED, "value") or vars(LOCAL))
    ORDER.move_to_end("a")
    BUFFER.extend(b"y")
    THING.parts.append(1)
    Thing.instance = SLOTTED.value = LOCAL.value = 1
    race()


def test_environment_and_folder():
    """pass in 2 runs"""
    assert "SET_BY_A_TEST" not in os.environ and os.getcwd() != os.sep
    os.environ["SET_BY_A_TEST"] = "1"
    os.chdir(os.sep)
    race()


def test_empty_cache_is_empty_again():
    """fail assertion"""
    made = []
    together(lambda: made.append(cold()), lambda: made.append(cold()))
    assert made[0] is made[1]


def test_warm_cache_keeps_only_what_it_had():
    """pass in 2 runs"""
    assert warm.cache_info().currsize == 1
    warm("in the test").append(1)
    assert warm("in the test") == [1]
    race()


def test_module_imported_in_a_thread():
    """pass"""

    def use():
        import colorsys

        assert not hasattr(colorsys, "mark")
        with mock.patch.dict(sys.modules):
            pass

    together(use)
    sys.modules["colorsys"].mark = 1
    race()


def test_classes_of_earlier_runs_are_gone():
    """pass in 2 runs"""

    class Special(Thing):
        pass

    assert Thing.__subclasses__() == [Special]
    race()


def test_sets_of_objects_keep_one_order():
    """pass in 4 runs"""
    things = [Thing() for _ in range(20)]
    first = next(iter(set(things)))

    def touch():
        for thing in {thing for thing in things}:  # noqa: C416
            if thing is first:
                race()

    touch()


def test_finalizer_runs_when_the_last_holder_goes():
    """pass"""
    finalized = []

    class Resource:
        def __del__(self):
            finalized.append(1)

    def use():
        holders = {"resource": [Resource()]}
        assert holders["resource"][0] and not finalized
        del holders
        assert finalized

    together(use)


def test_cycle_dies_when_it_is_collected():
    """pass"""

    def use():
        cycle = [Thing()]
        cycle.append(cycle)
        alive = weakref.ref(cycle[0])
        del cycle
        gc.collect()
        assert alive() is None

    together(use)


def test_seeded_generator_is_not_varied():
    """pass in 1 runs"""
    assert random.Random(1).randrange(100) == 17
    random.seed(1)
    assert random.randrange(100) == 17


def test_shuffle_has_every_order():
    """pass in 6 runs"""
    random.shuffle([1, 2, 3])


def test_threads_race_on_a_file():
    """fail exception"""
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "cache")

        def make():
            if not os.path.exists(path):
                os.mkdir(path)

        together(make, make)
