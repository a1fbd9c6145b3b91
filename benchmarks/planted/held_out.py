"""More races with a known cause. The rule that marks a race was not tuned on these."""

import logging
import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from everypath import together

log = logging.getLogger("planted")


class Connections:
    def __init__(self):
        self.idle = ["connection"]
        self.is_warm = False
        self.requests = 0

    def warm_up(self):
        self.is_warm = True

    def admit(self):
        self.requests += 1
        return self.is_warm

    def borrow(self):
        return self.idle.pop() if self.idle else "new"


def test_the_last_connection():
    """culprits: Connections.borrow"""
    pool, used = Connections(), []

    def request():
        used.append(pool.borrow() if pool.admit() else "cold")

    together(request, request, pool.warm_up)


class Handle:
    def __init__(self):
        self.users = 2
        self.closings = []

    def release(self):
        self.users -= 1
        if self.users == 0:
            self.closings.append("closed")


def test_closed_twice_in_a_pool():
    """culprits: Handle.release"""
    handle, order = Handle(), []

    def job(name):
        order.append(name)
        handle.release()
        log.warning("%s is done", name)
        order.append(name)

    with ThreadPoolExecutor(2) as pool:
        for future in [pool.submit(job, name) for name in "ab"]:
            future.result()
    assert handle.closings == ["closed"]


class Registry:
    def __init__(self):
        self.members = {"a": 1}
        self.beats = 0
        self.is_stopped = False

    def join(self, name):
        self.members[name] = 1

    def total(self):
        return sum(weight for weight in self.members.values())

    def monitor(self):
        while not self.is_stopped:
            self.beats += 1
            self.total()
            time.sleep(0.1)


def test_a_monitor_that_iterates():
    """culprits: Registry.total, Registry.join"""
    registry = Registry()
    thread = threading.Thread(target=registry.monitor)
    thread.start()
    log.warning("beats: %s", registry.beats)
    registry.join("b")
    registry.is_stopped = True
    thread.join()


class Task:
    def __init__(self):
        self.is_done = False
        self.result = None
        self.polls = 0

    def finish(self, result):
        self.is_done = True
        self.result = result

    def outcome(self):
        return self.result if self.is_done else "pending"


def test_done_before_its_result():
    """culprits: Task.finish, Task.outcome"""
    task, seen, steps = Task(), [], []

    def run():
        steps.append("run")
        task.finish(42)
        steps.append("ran")

    def watch():
        for _ in range(2):
            steps.append("look")
            seen.append(task.outcome())
            task.polls += 1

    together(run, watch)
    assert None not in seen


class Scheduler:
    def __init__(self):
        self.jobs = queue.Queue()
        self.is_shut = False
        self.ran = []
        self.is_ready = False

    def work(self):
        self.is_ready = True
        while job := self.jobs.get():
            self.ran.append(job)

    def submit(self, job):
        if self.is_shut:
            return False
        self.jobs.put(job)
        return True

    def shut_down(self):
        self.is_shut = True
        self.jobs.put(None)


def test_accepted_after_the_last_job():
    """culprits: Scheduler.submit, Scheduler.shut_down"""
    scheduler, accepted = Scheduler(), []

    def client():
        if scheduler.is_ready and scheduler.submit("job"):
            accepted.append("job")

    together(client, scheduler.work, scheduler.shut_down)
    assert scheduler.ran == accepted


class Peak:
    def __init__(self):
        self.lock = threading.Lock()
        self.highest = 0

    def offer(self, value):
        if value > self.highest:
            with self.lock:
                self.highest = value


def test_a_check_outside_the_lock():
    """culprits: Peak.offer"""
    peak, values, counts = Peak(), queue.Queue(), {"taken": 0}
    for value in (1, 3, 2):
        values.put(value)

    def work():
        while True:
            try:
                value = values.get_nowait()
            except queue.Empty:
                return
            counts["taken"] += 1
            peak.offer(value)
            log.warning("offered %s", value)

    together(work, work)
    assert peak.highest == 3


class Formatter:
    def __init__(self):
        self.buffer = []

    def render(self, name):
        self.buffer = ["hello"]
        self.buffer.append(name)
        return " ".join(self.buffer)


def test_a_shared_buffer_and_a_late_check():
    """culprits: Formatter.render"""
    formatter, outbox, stats = Formatter(), queue.Queue(), {"made": 0, "is_strict": False}

    def make(name):
        outbox.put((name, formatter.render(name)))
        stats["made"] += 1

    def send():
        for _ in range(2):
            name, text = outbox.get()
            assert not stats["is_strict"] or text == f"hello {name}"

    together(send, partial(make, "ann"), partial(make, "bob"), lambda: stats.update(is_strict=True))


class Tree:
    def __init__(self):
        self.parent, self.child = threading.Lock(), threading.Lock()
        self.is_dirty = False
        self.events = []

    def touch(self):
        self.is_dirty = True

    def redraw(self):
        with self.parent, self.child:
            self.events.append("drawn")

    def notify(self):
        with self.child, self.parent:
            self.events.append("told")


def test_a_redraw_against_a_notice():
    """culprits: Tree.redraw, Tree.notify"""
    tree = Tree()

    def painter():
        for _ in range(2):
            tree.events.append("frame")
            if tree.is_dirty:
                tree.redraw()
            time.sleep(0.01)

    def editor():
        tree.touch()
        tree.events.append("edit")
        tree.notify()

    together(painter, editor)


class Cache:
    def __init__(self):
        self.source = "old"
        self.cached = None
        self.hits = 0

    def count(self):
        self.hits += 1

    def read(self):
        if self.cached is None:
            value = self.source
            self.count()
            self.cached = value

    def write(self, value):
        self.source = value
        self.count()
        self.cached = None


def test_a_stale_entry():
    """culprits: Cache.read, Cache.write"""
    cache, started = Cache(), []

    def reader():
        if started:
            cache.read()

    def writer():
        started.append("writer")
        cache.write("new")

    together(reader, writer)
    assert cache.cached in (None, "new")


class Lease:
    def __init__(self):
        self.token = "token"
        self.uses = 0

    def revoke(self):
        self.token = None

    def sign(self, text):
        return text + self.token


def test_revoked_while_a_pool_still_works():
    """culprits: Lease.sign, Lease.revoke"""
    lease, began = Lease(), threading.Event()

    def job():
        began.set()
        lease.uses += 1
        return lease.sign("text")

    with ThreadPoolExecutor(2) as pool:
        futures = [pool.submit(job) for _ in range(2)]
        began.wait()
        lease.revoke()
    for future in futures:
        future.result()
