"""Which thread drops an object's last reference, and so when and where it dies."""

import gc
import os
import queue
import tempfile
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace


class Box:
    value = 1


class Noted:
    def __init__(self, notes):
        self.notes = notes

    def __del__(self):
        self.notes.append(threading.current_thread())


def started(target, *args):
    thread = threading.Thread(target=target, args=args)
    thread.start()
    return thread


def signalled_by_holder(value):
    done = threading.Event()
    thread = started(lambda _: done.set(), value)
    done.wait()
    return thread


def test_worker_still_holds_its_argument():
    """fail assertion"""
    box = Box()
    thread = signalled_by_holder(box)
    weak = weakref.ref(box)
    del box
    gc.collect()
    assert weak() is None
    thread.join()


def test_pool_still_holds_the_argument():
    """fail assertion"""
    box = Box()
    weak = weakref.ref(box)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(id, box).result()
        del box
        assert weak() is None


def test_finaliser_runs_in_the_worker():
    """fail assertion"""
    notes = []
    noted = Noted(notes)
    thread = signalled_by_holder(noted)
    del noted
    thread.join()
    assert notes == [threading.current_thread()]


def test_worker_still_holds_the_owner():
    """fail assertion"""
    notes, owner = [], Box()
    owner.parts = [Noted(notes)]
    thread = signalled_by_holder(owner)
    del owner
    assert notes
    thread.join()


def test_finaliser_joins_its_own_thread():
    """fail assertion"""
    refused = []

    class Service:
        def __del__(self):
            try:
                self.thread.join()
            except RuntimeError:
                refused.append(True)

    service = Service()
    thread = service.thread = signalled_by_holder(service)
    del service
    thread.join()
    assert not refused


def test_worker_still_holds_the_file():
    """fail assertion"""
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "note")
        stream = open(path, "w")  # noqa: SIM115
        stream.write("text")
        thread = signalled_by_holder(stream)
        del stream
        assert os.stat(path).st_size
        thread.join()


def test_reader_still_holds_the_old_value():
    """fail assertion"""
    shared = SimpleNamespace(box=Box())
    weak = weakref.ref(shared.box)
    thread = started(lambda: shared.box.value)
    shared.box = Box()
    assert weak() is None
    thread.join()


def test_reader_fetches_the_old_value_for_a_moment():
    """fail assertion"""
    boxes = {"current": Box()}
    weak = weakref.ref(boxes["current"])
    thread = started(lambda: boxes["current"] is None)
    boxes["current"] = Box()
    assert weak() is None
    thread.join()


def test_worker_still_holds_the_list():
    """fail assertion"""
    notes = []
    batch = [{"job": Noted(notes)}]
    thread = signalled_by_holder(batch)
    del batch
    assert notes
    thread.join()


def test_worker_still_holds_the_closure():
    """fail assertion"""
    notes = []
    job = (lambda noted: lambda: noted)(Noted(notes))
    thread = signalled_by_holder(job)
    del job
    thread.join()
    assert notes == [threading.current_thread()]


def test_worker_still_holds_the_generator():
    """fail assertion"""
    notes = []

    def lines():
        try:
            yield
        finally:
            notes.append("closed")

    next(source := lines())
    thread = signalled_by_holder(source)
    del source
    assert notes
    thread.join()


def test_readers_and_the_swap_share_a_lock():
    """pass"""
    shared, lock = SimpleNamespace(boxes=[Box()]), threading.Lock()
    weak = weakref.ref(shared.boxes[0])

    def read():
        with lock:
            return shared.boxes[0].value

    thread = started(read)
    with lock:
        shared.boxes = [Box()]
        assert weak() is None
    thread.join()


def test_joined_first():
    """pass in 1 runs"""
    notes = []
    noted = Noted(notes)
    weak = weakref.ref(noted)
    signalled_by_holder(noted).join()
    del noted
    assert weak() is None
    assert notes == [threading.current_thread()]


def test_worker_drops_before_it_signals():
    """pass"""
    notes, jobs = [], queue.Queue()

    def work():
        job = jobs.get()
        assert not job.notes
        del job
        jobs.task_done()

    thread, noted = started(work), Noted(notes)
    jobs.put(noted)
    jobs.join()
    del noted
    assert notes == [threading.current_thread()]
    thread.join()


def test_dies_once_in_whichever_thread():
    """pass"""
    notes = []
    noted = Noted(notes)
    threads = [started(lambda each: each.notes, noted), started(lambda each: each.notes, noted)]
    del noted
    for thread in threads:
        thread.join()
    assert len(notes) == 1


def calls_when_both_are_dropped(order):
    calls, boxes = [], [Box()]
    references = [weakref.ref(boxes[0], lambda _: calls.append(True))]
    for thread in [started(each.clear) for each in (boxes, references)[::order]]:
        thread.join()
    return calls


def test_weak_reference_may_go_before_its_object():
    """fail assertion"""
    assert calls_when_both_are_dropped(1)


def test_object_may_go_before_its_weak_reference():
    """fail assertion"""
    assert not calls_when_both_are_dropped(-1)


def test_callback_of_a_reference_that_stays():
    """pass"""
    calls, boxes = [], [Box()]
    weak = weakref.ref(boxes[0], calls.append)
    started(boxes.clear).join()
    assert calls == [weak]


def test_object_and_its_weak_reference_go_together():
    """incomplete unmodelled"""
    calls = []

    def work():
        box = Box()
        _weak = weakref.ref(box, lambda _: calls.append(True))
        del box

    started(work).join()
    assert calls


def test_thread_local_value_dies_as_its_thread_ends():
    """fail assertion"""
    notes, local, done = [], threading.local(), threading.Event()
    thread = started(lambda: (setattr(local, "noted", Noted(notes)), done.set()))
    done.wait()
    assert not notes
    thread.join()
