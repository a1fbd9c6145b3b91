"""Seeded programs with like threads, loops and locked blocks, where states merge the most.

They are too big for the interpreter beside this file, so their truth is one run per class.
"""

from dataclasses import dataclass
from random import Random
from textwrap import indent

FRAME = """\
import array, functools, io, itertools, queue, sys, threading, time
from collections import Counter, deque
from contextlib import contextmanager

RESULTS = []
total = 0
older = threading.Lock()
memo = {{}}
serials = itertools.count()


class Box:
    count = 0


@functools.lru_cache(2)
def first_count(key):
    return Box.count


@contextmanager
def holding(lock):
    with lock:
        yield


def test_program():
    box, cell, locks = Box(), 0, [threading.Lock(), threading.RLock(), older]
    box.a = box.b = box.owner = 0
    items, table, members, line = [], {{0: 0}}, set(), deque()
    event, jobs, tasks = threading.Event(), queue.SimpleQueue(), queue.Queue(2)
    changed, slots, own = threading.Condition(locks[0]), threading.Semaphore(1), threading.local()
    ids, text, finished = itertools.count(), bytearray(), []
    stream, counts, box.stamp = io.StringIO(), Counter(), time.monotonic()
    turns, cells = itertools.cycle([0, 1]), array.array("b", [0] * 3)
    first_a = functools.cache(lambda key: box.a)
{jobs}
    threads = [{threads}]
    for thread in threads:
        thread.start()
{between}
    for thread in threads:
        thread.join({timeout})
    numbers = box.a, box.b, cell, total, Box.count, *line, *text, *cells, *memo.items()
    numbers += (stream.getvalue(),)
    RESULTS.extend([[numbers, {looks}], [], {{}}, []])
"""
VARIABLES = ("box.a", "box.a", "box.b", "cell", "total", "Box.count", "box.count", "table[0]")
CONTAINERS = ("finished", "items", "table.items()", "members", "counts.items()")
# Some show the order in which threads added to a container, and some do not.
LOOKS = ("sorted({})", "sorted({})", "[len({})]", "list({})", "[*set({})]", "[*{}][:1]")
# {v} is a variable, {n} a small number, {k} and {j} locks, and {body} a block.
THEMES = {
    "sums": ["{v} += {n}", "{v} += 1", "{v} -= {n}", "{v} += mine", "{v} *= 2", "{v} += 0.5"],
    "values": [
        "mine = {v}",
        "{v} = mine + {n}",
        "{v} = {n}",
        "if {v} == {n}:\n{body}",
        "if not {v}:\n{body}",
        "assert {v} != {n} + 1",
        "mine += {v} > {n}",
    ],
    "locks": [
        "with {k}:\n{body}",
        "with {k}, {j}:\n{body}",
        "with holding({k}):\n{body}",
        "{k}.acquire()\nif True:\n{body}\n{k}.release()",
    ],
    "odd locks": [
        "if {k}.acquire(False):\n{body}\n    {k}.release()",
        "if {k}.acquire(timeout={t}):\n{body}\n    {k}.release()",
        "mine += older.locked()",
        "older.acquire()",
        "older.release()",
    ],
    "containers": [
        "items.append(mine)",
        "items.append({n})",
        "mine += len(items)",
        "mine += items.pop() if items else 5",
        "members.add({n} * 8)",
        "members.discard({n} * 8)",
        "mine += next(iter([*members, 0]))",
        "table[{n}] = table.get({n}, 0) + 1",
        "mine += memo.setdefault({n}, mine)",
        "line.append({n})",
        "counts[{n}] += 1",
    ],
    "C": [
        "mine += next(ids)",
        "mine += next(serials)",
        "mine += next(turns)",
        "cells[{n}] += 1",
        "mine += cells[{n}]",
        "text.append({n})",
        "mine += sum({v} for _ in range(2))",
    ],
    "streams and caches": [
        "stream.write(str(mine + {n}))",
        "stream.seek(0)",
        "mine += stream.tell()",
        "mine += first_a({n})",
        "mine += first_count({n})",
        "Box.count += 1",
        "first_a.cache_clear()",
    ],
    "clocks": [
        "box.stamp = time.monotonic()",
        "own.stamp = time.monotonic()",
        "mine += getattr(own, 'stamp', 0) < box.stamp",
        "mine += box.stamp <= time.monotonic()",
        "mine += time.monotonic() - box.stamp > {t}",
    ],
    "events": [
        "event.set()",
        "event.set()",
        "event.wait()",
        "event.clear()",
        "mine += event.is_set()",
    ],
    "queues": [
        "jobs.put({n})",
        "jobs.put(mine)",
        "mine += jobs.get()",
        "tasks.put({n})",
        "mine += tasks.get()",
        "mine += tasks.qsize()",
    ],
    "conditions": [
        "with changed:\n    while not {v}:\n        changed.wait()",
        "with changed:\n    {v} += 1\n    changed.notify()",
        "with changed:\n    {v} = {n}\n    changed.notify_all()",
        "with slots:\n{body}",
        "slots.release()",
    ],
    "timers": [
        "time.sleep({t})",
        "time.sleep(0.01)",
        "mine += event.wait(0.02)",
        "mine += event.wait({t})",
        "event.set()",
    ],
    "polling": [
        "while not event.wait(0.1):\n    pass",
        "while not {v}:\n    time.sleep({t})",
        "try:\n    mine += tasks.get(timeout=0.2)\nexcept queue.Empty:\n    pass",
        "for _ in range(3):\n    time.sleep(0.25)",
        "mine += event.wait(1)",
        "time.sleep(0.25)",
        "tasks.put({n})",
        "event.set()",
    ],
    "selves": [
        "own.value = {v}",
        "box.owner, mine = threading.get_ident(), mine + (box.owner == threading.get_ident())",
        "mine += getattr(own, 'value', 0)",
        "mine += threading.current_thread().name == 'a'",
        "try:\n    raise KeyError({v})\nexcept KeyError:\n{body}\n"
        "    mine += sys.exception().args[0]",
    ],
    "loops": ["for _ in range(2):\n{body}", "while not {v}:\n    pass"],
}


@dataclass(frozen=True)
class Crowd:
    seed: int
    source: str

    def __str__(self):
        return f"seed {self.seed}\n{self.source[self.source.index('def job') :]}"


def generate(seed):
    random = Random(seed)
    themes = [*random.sample(sorted(THEMES), random.randint(1, 3)), "sums", "values"]
    variables = random.sample(VARIABLES, random.randint(1, 2))
    locks = [f"locks[{at}]" for at in random.sample(range(3), random.randint(1, 3))]
    locked_share = random.choice((0, 0.6, 0.9, 1))

    def statement(depth):
        form = random.choice(THEMES[random.choice(themes)])
        if depth == 0 and random.random() < locked_share:
            form = random.choice(THEMES["locks"][:1] * 4 + THEMES["locks"])
        if "{body}" in form and depth > 1:
            return statement(depth)
        return form.format(
            v=random.choice(variables),
            n=random.randrange(3),
            k=random.choice(locks),
            j=random.choice(locks),
            t=random.choice((0.1, 0.25, 5)),
            body=block(random.randint(1, 2), depth + 1) if "{body}" in form else "",
        )

    def block(size, depth=0):
        return indent("\n".join(statement(depth) for _ in range(size)), "    ")

    count, kinds = random.choice((2, 3, 3, 3)), random.choice((1, 2, 2, 3))
    ending = random.choice(("", "", "\n    assert mine != 2", "\n    finished.append((mine,))"))
    bodies = [block(random.randint(1, 5 - count)) + ending for _ in range(kinds)]
    own = block(1)
    return _crowd(
        seed,
        [bodies[at % kinds] for at in range(count)],
        daemons=random.random() < 0.1,
        names=random.sample("abc", count),
        own=own * (random.random() < 0.3),
        looks=[random.choice(LOOKS) for _ in CONTAINERS],
        timeout=random.choice(("", "", "", "timeout=2")),
    )


def of_jobs(seed, jobs):
    """A thread for each, and every order is seen at the end."""
    bodies = [indent(job, "    ") for job in jobs]
    return _crowd(seed, bodies, False, "abcde", "", ["list({})"] * len(CONTAINERS), "")


def _crowd(seed, bodies, daemons, names, own, looks, timeout):
    kinds = list(dict.fromkeys([*bodies, own or "    pass"]))
    head = "def job_{}(mine=0):\n    global total\n    nonlocal cell\n"
    threads = [
        f"threading.Thread(target=job_{kinds.index(body)}, name={name!r}, daemon={daemons})"
        for body, name in zip(bodies, names, strict=False)
    ]
    source = FRAME.format(
        jobs=indent("\n".join(head.format(at) + body for at, body in enumerate(kinds)), "    "),
        threads=", ".join(threads),
        between=f"    job_{kinds.index(own)}()" if own else "",
        looks=", ".join(map(str.format, looks, CONTAINERS)),
        timeout=timeout,
    )
    return Crowd(seed, source)
