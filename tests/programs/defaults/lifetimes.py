"""When objects die: under weak references, with files still open, and in cycles."""

import asyncio
import gc
import os
import tempfile
import threading
import weakref
from types import SimpleNamespace


class Box:
    value = 1


def together(*jobs):
    threads = [threading.Thread(target=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


class Cycle:
    def __init__(self, finish):
        self.finish, self.me = finish, self

    def __del__(self):
        self.finish()


def taking(lock):
    def take():
        with lock:
            [].clear()

    return take


OWNER = SimpleNamespace(box=Box())
OLDER = weakref.ref(OWNER.box)


def test_weak_dictionary_checked_and_then_read():
    """fail exception"""
    owner = SimpleNamespace(box=Box())
    cache = weakref.WeakValueDictionary(key=owner.box)
    together(lambda: "key" in cache and cache["key"], lambda: delattr(owner, "box"))


def test_weak_dictionary_read_once():
    """pass"""
    owner = SimpleNamespace(box=Box())
    cache = weakref.WeakValueDictionary(key=owner.box)
    together(lambda: (box := cache.get("key")) and box.value, lambda: delattr(owner, "box"))
    assert not cache


def test_alive_after_the_signal():
    """fail assertion"""
    boxes, dropping = [Box()], threading.Event()
    weak = weakref.ref(boxes[0])

    def drop():
        box = boxes.pop()
        dropping.set()
        del box

    def look():
        dropping.wait()
        assert weak() is None

    together(drop, look)


def test_dead_before_the_signal():
    """pass"""
    boxes, dropped = [Box()], threading.Event()
    weak = weakref.ref(boxes[0])

    def look():
        weak()
        dropped.wait()
        assert weak() is None

    together(look, lambda: (boxes.clear(), dropped.set()))


def test_proxy_of_an_object_that_dies():
    """fail exception"""
    boxes = [Box()]
    proxy = weakref.proxy(boxes[0])
    together(lambda: proxy.value, boxes.clear)


def test_object_from_before_the_test_dies():
    """fail exception"""
    together(lambda: OLDER() and OLDER().value, lambda: delattr(OWNER, "box"))


def test_file_is_flushed_after_the_signal():
    """fail assertion"""
    with tempfile.TemporaryDirectory() as folder:
        path, written = os.path.join(folder, "note"), threading.Event()

        def write():
            stream = open(path, "w")  # noqa: SIM115
            stream.write("text")
            written.set()

        def read():
            written.wait()
            assert os.stat(path).st_size

        together(write, read)


def test_finaliser_wants_the_lock_of_its_only_thread():
    """fail deadlock"""
    take = taking(threading.Lock())
    Cycle(take)
    take()


def test_finaliser_of_garbage_that_a_later_thread_makes():
    """fail deadlock"""
    take = taking(threading.Lock())
    together(take, lambda: Cycle(take))


def test_finaliser_in_a_bystander_inverts_two_locks():
    """fail deadlock"""
    outer, inner = threading.RLock(), threading.RLock()
    Cycle(taking(outer))

    def in_order():
        with outer, inner:
            pass

    together(taking(inner), in_order)


def test_weak_callback_changes_a_dict_under_its_loop():
    """fail exception"""
    table = {"a": 1, "b": 2}
    box = Box()
    box.me = box
    weakref.finalize(box, table.pop, "b").atexit = False
    del box
    for key in table:
        str(key)


def test_generator_in_a_cycle_wants_the_lock():
    """fail deadlock"""
    take = taking(threading.Lock())

    def rows(owner):
        try:
            yield owner
        finally:
            take()

    box = Box()
    box.rows = rows(box)
    next(box.rows)
    del box
    together(take)


def test_weak_reference_to_garbage():
    """fail exception"""
    box = Box()
    box.me = box
    weak = weakref.ref(box)
    del box
    assert weak() is None or weak().value


def test_garbage_that_a_weak_reference_brings_back():
    """fail exception"""
    box = Box()
    box.me = box
    weak = weakref.ref(box)
    del box
    del weak().me


def test_weak_callback_wants_the_lock():
    """fail deadlock"""
    take = taking(threading.Lock())
    box = Box()
    box.me = box
    weak = weakref.ref(box, lambda _: take())
    del box
    take()
    del weak


def test_finaliser_of_an_old_object_made_without_a_call_of_its_class():
    """fail deadlock"""
    take = taking(threading.Lock())
    cycle = Cycle.__new__(Cycle)
    cycle.__init__(take)
    gc.collect()
    del cycle
    take()


def test_finaliser_changes_the_locals_of_the_thread_it_is_in():
    """fail assertion"""
    local = threading.local()
    Cycle(lambda: setattr(local, "user", None))

    def serve():
        local.user = "ann"
        assert "ann".title().lower() == local.user

    together(serve)


async def test_task_that_nothing_refers_to():
    """fail assertion"""
    ended = []

    async def serve():
        try:
            await asyncio.Future()
        finally:
            ended.append(True)

    asyncio.create_task(serve())  # noqa: RUF006
    await asyncio.sleep(0)
    assert not ended


def test_finaliser_counts_under_a_reentrant_lock():
    """pass"""
    lock, state = threading.RLock(), SimpleNamespace(count=0)

    def add(step=1):
        with lock:
            state.count += step

    def lease():
        Cycle(lambda: add(-1))
        add()

    together(lease)
    add()
    gc.collect()
    assert state.count == 1


def test_collector_that_is_turned_off():
    """pass in 1 runs"""
    take = taking(threading.Lock())
    assert gc.isenabled()
    gc.disable()
    Cycle(take)
    take()
    gc.collect()
    gc.enable()


def test_cycle_that_lives_as_long_as_the_test():
    """pass in 2 runs"""
    cycle = Cycle(taking(threading.Lock()))
    together(cycle.finish, cycle.finish)


def test_finaliser_that_shares_nothing():
    """pass in 2 runs"""
    Cycle(taking(threading.Lock()))
    together(*[taking(threading.Lock())] * 2)
