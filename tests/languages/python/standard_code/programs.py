"""Small random programs, as source, that use one class of the standard library from threads."""

import queue
from random import Random

HEAD = """
import queue
import threading
import time
from concurrent.futures import *

from everypath.languages.python.runtime import current

LOGS = [[], [], [], [], []]


def attempt(log, call):
    try:
        log.append(call())
    except Exception as error:
        log.append(type(error).__name__)


def start(*bodies):
    threads = [threading.Thread(target=body) for body in bodies]
    for thread in threads:
        thread.start()
    return threads


def note(value):
    LOGS[4].append(value)


def holding(lock, call):
    with lock:
        return call()


def places(futures, found):
    return tuple([futures.index(each) for each in found])


def worker(value):
    return value, threading.current_thread().name


def again(pool, value):
    attempt(LOGS[4], lambda: pool.submit(note, value) and 0)


def test_program():
    PROGRAMS[current.run.plan.seed]()
"""
# Within the default slack, and beyond it.
SECONDS = "0", "0.2", "1", "2"
# Raising it again would make a cycle, and the real pool's death the collector's to decide.
FAILING = "bool(p.submit(int, 'x').exception())"


def _queue(draw):
    kind = draw.choice(["Queue", "Queue", "LifoQueue", "PriorityQueue"])
    setup = [f"q = queue.{kind}({draw.choice([0, 0, 1, 2])})"]
    setup += ["q.put(5)"] * draw.randrange(2)
    calls = ["q.put({n})"] * 5 + ["q.get()", "(q.get(), q.task_done())"] * 2
    calls += ["q.put_nowait({n})", "q.get_nowait()", "q.qsize()", "q.empty()", "q.full()"]
    calls += ["q.join()", "q.join()", "q.task_done()"]
    if hasattr(queue, "ShutDown"):
        calls += ["q.shutdown()", "q.shutdown(True)"]
    return setup, calls, ["q.get(timeout={t})", "q.put({n}, timeout={t})"], "tuple(q.queue)"


def _semaphore(draw):
    kind = draw.choice(["Semaphore", "BoundedSemaphore"])
    calls = ["s.acquire()", "s.release()", "holding(s, lambda: note({n}))"] * 2
    calls += ["s.acquire(False)", "s.release(2)"]
    return (
        [f"s = threading.{kind}({draw.randrange(3)})"],
        calls,
        ["s.acquire(True, {t})"],
        "s._value",
    )


def _condition(draw):
    lock = draw.choice(["", "threading.Lock()"])
    held = ["c.wait()", "c.notify()", "c.notify()", "c.notify(2)", "c.notify_all()"]
    held += [
        "(c.wait(), note({n}))",
        "(note({n}), c.notify())",
        "c.wait_for(lambda: LOGS[4]) and 1",
    ]
    held += [] if lock else ["holding(c, c.wait)"]
    calls = [f"holding(c, lambda: {call})" for call in held * 2] + ["c.notify()"]
    return [f"c = threading.Condition({lock})"], calls, ["holding(c, lambda: c.wait({t}))"], "0"


def _barrier(draw):
    action = draw.choice(["None", "None", "lambda: note(0)"])
    calls = ["b.wait()"] * 12 + ["b.broken", "b.n_waiting", "b.abort()", "b.reset()"]
    setup = [f"b = threading.Barrier({draw.choice([1, 2, 2, 2, 3])}, {action})"]
    return setup, calls, ["b.wait({t})"], "b.broken"


def _future(_draw):
    calls = ["f[{i}].set_result({n})"] * 5 + ["f[{i}].set_exception(KeyError())"]
    calls += [f"f[{{i}}].{name}()" for name in ("result", "exception", "cancel", "done", "running")]
    calls += ["f[{i}].set_running_or_notify_cancel()", "f[{i}].cancelled()"]
    calls += ["(f[{i}].cancel(), f[{i}].set_running_or_notify_cancel())"]
    calls += ["f[{i}].add_done_callback(lambda _: note({n}))", "places(f, as_completed(f))"]
    waiting = "tuple(sorted(places(f, wait(f, {}, '{}').done)))".format
    kinds = "ALL_COMPLETED", "FIRST_COMPLETED", "FIRST_EXCEPTION"
    timed = ["f[{i}].result({t})", "places(f, as_completed(f, {t}))"]
    timed += [waiting("{t}", kind) for kind in kinds]
    calls += [waiting(None, kind) for kind in kinds]
    return ["f = [Future(), Future()]"], calls, timed, "tuple([each._state for each in f])"


def _pool(draw):
    initialiser = draw.choice(["", "", "", ", initializer=note, initargs=(0,)"])
    setup = [f"p, f = ThreadPoolExecutor({draw.choice([1, 2, 2, 3])}{initialiser}), []"]
    setup += ["lock = threading.Lock()", "f.append(p.submit(worker, 0))"]
    calls = ["f.append(p.submit(worker, {n}))", "p.submit(worker, {n}).result()"] * 2
    calls += ["f[0].result()", "f[-1].cancel()", "f[-1].running()", FAILING]
    calls += ["tuple(p.map(worker, (1, 2)))", "next(p.map(note, (1, 2)))", "p.shutdown()"]
    calls += ["p.shutdown(False)", "p.shutdown(cancel_futures=True)"]
    calls += ["p.submit(again, p, {n}).result()", "p.submit(holding, lock, int).result()"]
    calls += ["p.submit(note, {n}) and 0", "f[0].add_done_callback(lambda _: note({n}))"]
    calls += ["holding(lock, lambda: p.submit(holding, lock, int) and 0)"]
    timed = ["p.submit(time.sleep, 1).result({t})", "tuple(p.map(time.sleep, [1], timeout={t}))"]
    last = "(p.shutdown(), *[each.cancelled() or each.result() for each in f])"
    return setup, calls, timed, draw.choice([last, last, "0"])


KINDS = {
    "Queue": _queue,
    "Semaphore": _semaphore,
    "Condition": _condition,
    "Barrier": _barrier,
    "Future": _future,
    "ThreadPoolExecutor": _pool,
}


def generate(kind, seed, *, timers, size):
    """The body of a function that makes about `size` calls."""
    draw = Random(f"{kind} {seed}")
    setup, calls, timed, last = KINDS[kind](draw)
    calls += ["note({n})"]
    if timers:
        calls += [*timed, "time.sleep({t})"] * (len(calls) // (2 * len(timed)))
    count = min(draw.choice([1, 1, 2] if kind == "ThreadPoolExecutor" else [2, 3]), size)
    bodies = [[] for _ in range(count)]
    for number in range(size):
        thread = number if number < count else draw.randrange(count)
        call = draw.choice(calls).format(n=number, i=draw.randrange(2), t=draw.choice(SECONDS))
        bodies[thread].append(f"attempt(LOGS[{thread}], lambda: {call})")
    lines = list(setup)
    for thread, body in enumerate(bodies[1:], 1):
        lines += [f"def thread_{thread}():", *[f"    {line}" for line in body]]
    lines += [f"threads = start({', '.join(f'thread_{each}' for each in range(1, count))})"]
    lines += [*bodies[0], "for thread in threads:", "    thread.join()"]
    return "\n".join([*lines, f"attempt(LOGS[3], lambda: {last})"])


def module_of(bodies):
    """Its test runs the program whose index is the plan's seed."""
    lines = [HEAD]
    for index, body in enumerate(bodies):
        lines += [f"def program_{index}():", *[f"    {line}" for line in body.splitlines()]]
    names = ", ".join(f"program_{index}" for index in range(len(bodies)))
    return "\n".join([*lines, f"PROGRAMS = [{names}]", ""])
