"""Generates programs on descriptors, and finds all their outcomes on the real kernel."""

import select
from random import Random
from socket import SHUT_RDWR, SHUT_WR

from .operations import World

KINDS = ("tcp", "tcp", "unix", "pipe", "udp")
# These hold their descriptor open while they wait.
HOLDING = ("recv", "peek", "send", "accept")
WAITING = ("recv", "peek", "accept", "select", "wait")
SOURCE = """
import threading
from operations import World

LOGS = [[] for _ in range({count})]
RESULTS = LOGS, [], {{}}, []


def work(world, steps, log):
    for name, at, argument in steps:
        log.append(str(world.do(name, world.ends[at], argument)))


def test_program():
    world = World({kinds!r}, blocks=True)
    work(world, {first!r}, [])
    jobs = zip({threads!r}, LOGS)
    threads = [threading.Thread(target=work, args=(world, *each)) for each in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
"""


def step(random, kinds, at, names):
    kind = [*kinds, "listener"][at // 2] if at < 5 else "client"
    possible = {
        "pipe": "recv recv select watch wait end" if at % 2 == 0 else "send send end",
        "udp": "recv recv peek send send select poll watch wait error end",
        "listener": "accept accept select poll watch wait end",
        "client": "connect connect send recv poll error end",
    }.get(kind, "recv recv peek send send send select poll watch unwatch wait shut end abort error")
    name = random.choice([each for each in possible.split() if each not in names])
    arguments = {
        "recv": [1, 2, 9],
        "peek": [9],
        "send": [b"a", b"bc"],
        "shut": [SHUT_WR, SHUT_WR, SHUT_RDWR],
        "select": [0, 2, 4],
        "watch": [0, 0, select.EPOLLET, select.EPOLLONESHOT],
    }
    is_tcp = kind == "tcp" and name == "poll" and not names
    name = random.choice([name, "has_peer"]) if is_tcp else name
    return name, at, random.choice(arguments.get(name, [None]))


def sequence(seed):
    random = Random(seed)
    kinds = random.choices(KINDS, k=2)
    ends = random.choice([[0, 1], [0, 1, 2, 3], [4, 5, 6]])
    return kinds, [step(random, kinds, random.choice(ends), ()) for _ in range(12)]


def concurrent(seed):
    """Returns the kinds of pair, the steps that come first, and those of each thread."""
    random = Random(seed)
    kinds = random.choices(KINDS, k=2)
    ends = random.choice([[0, 1, 1], [0, 1], [0, 1, 2, 3], [0, 1, 3], [4, 5], [4, 5, 6]])
    sizes = random.choice([(2, 2), (3, 2), (3, 3), (2, 2, 1), (2, 1, 1), (2, 2, 2)])
    first = [("watch", at, random.choice([0, select.EPOLLET])) for at in (0, 2) if seed % 3 == 0]
    while True:
        left_out = ("abort", "error")
        threads = [
            [step(random, kinds, random.choice(ends), left_out) for _ in range(n)] for n in sizes
        ]
        if _has_whole_steps(kinds, threads):
            return kinds, first, threads


def _has_whole_steps(kinds, threads):
    """Whether each step is one call of the kernel's, or two if it holds its descriptor."""
    steps = [(index, *each) for index, own in enumerate(threads) for each in own]
    for closer, at in [(index, at) for index, name, at, _ in steps if name == "end"]:
        is_pipe = at < 4 and kinds[at // 2] == "pipe"
        for index, name, other, argument in steps:
            is_used = other == at or (name == "select" and argument == at) or name == "wait"
            if is_used and index != closer and (name not in HOLDING[:3] or is_pipe or at > 3):
                return False
    users = [{index for index, _, other, _ in steps if other == at} for at in (5, 6)]
    return max(map(len, users)) < 2


def source(program):
    kinds, first, threads = program
    return SOURCE.format(count=len(threads), kinds=kinds, first=first, threads=threads)


def outcomes(program):
    """By brute force: every order of the calls, each tried from the start without blocking."""
    found, schedules = set(), [()]
    while schedules:
        schedule = schedules.pop()
        tried = {index: _replay(program, (*schedule, index)) for index in range(len(program[2]))}
        schedules += [(*schedule, index) for index, logs in tried.items() if logs is not None]
        if all(logs is None for logs in tried.values()):
            logs = _replay(program, schedule)
            is_stuck = list(map(len, logs)) != list(map(len, program[2]))
            found.add((("deadlock",) * is_stuck, tuple(map(tuple, logs))))
    return found


def _replay(program, schedule):
    """The logs, or None if the last thread of the schedule cannot go on."""
    kinds, first, threads = program
    world, logs, held = World(kinds, blocks=False), [[] for _ in threads], {}
    closed = {at for own in threads for name, at, _ in own if name == "end"}
    try:
        for name, at, argument in first:
            world.do(name, world.ends[at], argument)
        for index in schedule:
            if len(logs[index]) == len(threads[index]):
                return None
            name, at, argument = threads[index][len(logs[index])]
            end = world.ends[at]
            if name in HOLDING and at in closed and index not in held and end.fileno() >= 0:
                held[index] = end.dup()
                continue
            result = world.do(name, held.get(index, end), argument)
            if name == "connect" and result == "EINPROGRESS":
                result = world.do(name, end)
            if result == "EAGAIN" and name in WAITING:
                return None
            logs[index].append(str(result))
            if index in held:
                held.pop(index).close()
        return logs
    finally:
        world.close()
        for end in held.values():
            end.close()
