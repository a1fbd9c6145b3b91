"""What is new in Python 3.15.

The first line of each test's docstring is the verdict everypath must give.
"""

import asyncio
import math
import os
import pathlib
import sys
import tempfile
import threading
import time
import tomllib
from decimal import Decimal
from fractions import Fraction
from unittest import mock
lazy import concurrent.futures
lazy import json
lazy import xml.dom.minidom

lazy import own_broken
lazy import own_kit.axe
lazy import own_kit.saw
lazy import own_table
lazy from own_front import thing
lazy from own_log import LIMIT

FOLDER = tempfile.TemporaryDirectory()
for name, source in {
    "own_log.py": "LOADED = []\nLIMIT = 1\n",
    "own_table.py": "import own_log, threading\nSEEN = []\n"
    "own_log.LOADED.append(threading.current_thread().name)\nANSWER = 42\n",
    "own_broken.py": "raise KeyError\n",
    "own_user.py": "lazy import own_table\n",
    "own_listed.py": "__lazy_modules__ = ['own_table']\nimport own_table, own_log\n",
    "own_front/__init__.py": "lazy from .thing import thing\nlazy from . import extra\n",
    "own_front/thing.py": "def thing(): return 1\n",
    "own_front/extra.py": "SIZE = 2\n",
    "own_kit/__init__.py": "",
    "own_kit/saw.py": "TEETH = 3\n",
    "own_kit/axe.py": "EDGES = 1\n",
    "own_shapes/__init__.py": "from . import circle\n",
    "own_shapes/circle.py": "import own_shapes.square\n",
    "own_shapes/square.py": "SIDES = 4\n",
    "large_user.py": "#" * 50_000 + "\nlazy from own_log import LIMIT\n",
    "own_ring.py": "lazy from own_link import LINK\n",
    "own_link.py": "import own_ring\nLINK = own_ring.LINK\n",
}.items():
    path = pathlib.Path(FOLDER.name, name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(source)
sys.path.append(FOLDER.name)

log = __import__("own_log")
PRICES = frozendict(tea=2, cake=3)


def together(*jobs):
    threads = [threading.Thread(target=job, name=str(n)) for n, job in enumerate(jobs)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def test_lazy_standard_modules():
    """pass"""
    together(lambda: json.dumps(1), lambda: xml.dom.minidom.Text(), lambda: json.dumps(2))


def test_lazy_pool():
    """pass"""
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        assert list(pool.map(abs, [-1, -2])) == [1, 2]


def test_a_lazy_module_is_whole_for_both_and_is_loaded_once():
    """pass"""
    together(lambda: own_table.SEEN.append(own_table.ANSWER), lambda: own_table.SEEN.append(0))
    assert (sorted(own_table.SEEN), len(log.LOADED)) == ([0, 42], 1)


def test_either_thread_may_load_a_lazy_module():
    """fail assertion"""
    together(lambda: own_table, lambda: own_table)
    assert log.LOADED == ["0"]


def test_each_run_loads_a_lazy_module_again():
    """pass"""
    seen = own_table.SEEN
    together(lambda: seen.append(1), lambda: seen.append(2))
    assert (len(seen), len(log.LOADED)) == (2, 1)


def test_a_lazy_name_is_taken_at_its_first_use():
    """fail assertion"""
    seen = []
    together(lambda: seen.append(LIMIT), lambda: setattr(log, "LIMIT", 2))
    assert seen == [1]


def test_a_lazy_name_is_taken_only_once():
    """pass"""

    def use():
        assert LIMIT == LIMIT

    together(use, lambda: setattr(log, "LIMIT", 2))


def test_a_lazy_import_that_fails_does_so_each_time():
    """pass"""
    causes = []

    def use():
        try:
            return own_broken
        except KeyError as error:
            causes.append(type(error.__cause__))

    together(use, use)
    assert causes == [ImportError, ImportError]


def test_lazy_submodules():
    """pass"""
    kit = own_kit
    together(lambda: kit.saw.TEETH, lambda: kit.saw.TEETH)
    assert ("own_kit.axe" in sys.modules, kit.axe.EDGES) == (False, 1)


def test_a_package_that_hands_names_on_lazily():
    """pass"""

    def use():
        from own_front import extra, thing

        assert (thing(), extra.SIZE) == (1, 2)

    import own_front

    together(use, lambda: own_front.extra.SIZE)


def test_a_lazy_name_of_a_lazy_name():
    """pass"""
    together(lambda: thing(), lambda: own_table)


def test_modules_that_a_run_imports_stay_lazy():
    """pass"""
    import own_listed
    import own_user

    assert not log.LOADED
    together(lambda: own_user.own_table.ANSWER, lambda: own_listed.own_table.ANSWER)
    assert len(log.LOADED) == 1


def test_a_race_in_a_lazy_import_that_a_run_declares():
    """fail assertion"""
    import own_listed

    together(lambda: own_listed.own_table, lambda: own_listed.own_table)
    assert log.LOADED == ["0"]


def test_a_large_module_takes_at_once_what_is_there():
    """pass"""
    log.LIMIT = 5
    import large_user

    log.LIMIT = 6
    assert large_user.LIMIT == 5


def test_the_standard_library_loads_its_own_lazy_imports_once():
    """pass in 1 runs"""
    together(lambda: tomllib.loads("a = 1.5"), lambda: tomllib.loads("a = 1.5"))


def test_a_cycle_of_lazy_imports():
    """fail exception"""
    import own_ring

    together(lambda: own_ring.LINK)


def test_a_lazy_import_that_c_code_uses():
    """incomplete unmodelled"""
    together(lambda: exec("from own_front import *; import own_user; from own_user import *", {}))


def test_a_package_is_locked_before_its_submodule():
    """pass"""
    together(lambda: __import__("own_shapes"), lambda: __import__("own_shapes.circle"))


def test_unpacking_in_a_list_comprehension():
    """fail assertion"""
    rows, seen = [[1], [2]], []
    together(lambda: seen.append([*row for row in rows]), lambda: rows[0].append(3))
    assert seen == [[1, 2]]


def test_unpacking_copies_each_list_at_once():
    """pass"""
    row, seen = [1, 2], []
    together(lambda: seen.append([*each for each in [row]]), row.clear)
    assert seen[0] in ([], [1, 2])


def test_unpacking_in_a_generator_goes_item_by_item():
    """fail assertion"""
    row, seen = [1, 2], []
    together(lambda: seen.extend(*each for each in [row]), row.clear)
    assert seen in ([], [1, 2])


def test_unpacking_in_a_set_comprehension():
    """fail assertion"""
    part, seen = {1}, []
    together(lambda: seen.append({*each for each in [part]}), lambda: part.add(2))
    assert seen == [{1}]


def test_unpacking_in_a_dict_comprehension():
    """fail assertion"""
    part, seen = {}, []
    together(lambda: seen.append({**each for each in [part]}), lambda: part.update(a=1))
    assert seen == [{}]


def test_a_frozendict_copies_a_dict_at_once():
    """pass"""
    table, seen = {}, []
    together(lambda: seen.append(frozendict(table)), lambda: table.update(a=1))
    assert seen[0] in ({}, {"a": 1})


def test_a_frozendict_of_a_shared_dict():
    """fail assertion"""
    table, seen = {}, []
    together(lambda: seen.append(PRICES | table), lambda: table.update(a=1))
    assert seen == [PRICES]


def test_a_list_inside_a_frozendict():
    """fail assertion"""
    held, seen = frozendict(a=[]), []
    together(lambda: seen.append(repr(held)), lambda: held["a"].append(1))
    assert "1" not in seen[0]


def test_readers_of_a_frozendict_do_not_conflict():
    """pass in 1 runs"""
    held = frozendict(a=[], b=sentinel("b"))

    def read():
        return held.get("a"), "b" in held, [*held.items()], dict(held), len(held), math.isqrt(4)

    together(read, read, lambda: held["a"].append(1))


def test_an_input_as_the_key_of_a_frozendict(name: str):
    """fail assertion"""
    assert frozendict(PRICES, name=name).get(name) != 3


def test_taking_bytes():
    """pass"""
    data, seen = bytearray(b"ab"), []
    together(lambda: seen.append(data.take_bytes()), lambda: seen.append(data.take_bytes()))
    assert sorted(seen) == [b"", b"ab"]


def test_the_state_of_a_generator():
    """fail assertion"""
    items, seen = (n for n in [1]), []
    together(lambda: seen.append(items.gi_state), lambda: next(items))
    assert seen == ["GEN_CREATED"]


def test_a_synchronized_generator():
    """pass"""
    items, seen = threading.synchronized_iterator(lambda: (n for n in [1, 2]))(), []
    together(lambda: seen.append(next(items)), lambda: seen.extend(items.__next__() for _ in "a"))
    assert sorted(seen) == [1, 2]


def test_each_thread_has_its_own_tee():
    """pass"""
    (one, two), seen = threading.concurrent_tee(n for n in [1, 2]), []
    together(lambda: seen.append(list(one)), lambda: seen.append(list(two)))
    assert seen == [[1, 2], [1, 2]]


def test_two_threads_share_one_tee():
    """fail assertion"""
    (items,), seen = threading.concurrent_tee([1, 2], 1), []
    together(lambda: seen.append(next(items)), lambda: seen.append(next(items)))
    assert sorted(seen) == [1, 2]


def test_any_real_number_is_a_timeout():
    """pass"""
    lock, start = threading.Lock(), time.monotonic()
    lock.acquire()
    time.sleep(Decimal(100))
    assert not lock.acquire(timeout=Fraction(201, 2))
    assert not threading.Event().wait(Decimal("0.5"))
    assert time.monotonic() - start >= 200


def test_clearing_the_environment_is_undone():
    """pass"""
    seen = []
    with mock.patch.dict(os.environ, clear=True):
        together(lambda: seen.append(len(os.environ)), lambda: seen.append(0))
    assert seen == [0, 0]


def test_asyncio_takes_over_the_outcome_of_a_future():
    """pass"""

    async def main():
        future = concurrent.futures.Future()
        threading.Thread(target=future.set_result, args=[1]).start()
        assert await asyncio.wrap_future(future) == 1

    asyncio.run(main())
