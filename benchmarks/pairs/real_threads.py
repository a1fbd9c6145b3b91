"""Runs a pair again and again on two real threads, in a child process that it may crash."""

import faulthandler
import gc
import json
import os
import resource
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import repeat
from queue import SimpleQueue
from random import Random
from typing import Any, TextIO

from pairs.programs import load
from pairs.records import CRASH, HANG, Record

BATCH = 200
PATIENCE_SECONDS = 5
MEMORY_BYTES = 4 << 30
MOST_OUTCOMES = 200
# One job starts up to this many turns of an empty loop after the other. A turn is some 10 ns.
SPANS = (4, 12, 12, 30, 30, 30, 80, 80, 250, 1000)
# A thread that has spun this often for the other takes it to be off its core, and naps. The nap is
# the shorter of the two, so that the threads fall back into step.
SPINS, NAP_SECONDS = 10_000, 2e-5
MARK = 16  # the middle of a list, so that no two threads' marks share a cache line

Work = list[tuple[Callable[[], None], int]]  # jobs, each with its delay
Times = list[tuple[int, int]]  # when each job began and ended


def observe(record: Record, overlaps: int, seconds: float) -> None:
    """Add rounds until the jobs overlapped in that many, or that much CPU time is spent."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        status = 1
        try:
            confine()
            with open(writing, "w", encoding="utf-8") as channel:
                race(record.source, overlaps, seconds, channel)
            status = 0
        finally:
            os._exit(status)
    os.close(writing)
    with open(reading, encoding="utf-8") as channel:
        for line in channel:
            if line.endswith("\n"):
                record.add(*json.loads(line))
    # An exception outside the jobs counts as a crash: the same code raised none in serial orders.
    if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
        record.add({HANG if status == -signal.SIGALRM else CRASH: 1}, 1)


def confine() -> None:
    faulthandler.disable()
    gc.freeze()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))


def race(source: str, overlaps: int, seconds: float, channel: TextIO) -> None:
    """The objects are made a batch at a time, and the threads go through a batch in step."""
    pair = load(source)
    random = Random()
    # Pairs on globals would share them within a batch.
    size = 1 if "global " in source else BATCH
    requests: SimpleQueue[Callable[[], Times]] = SimpleQueue()
    replies: SimpleQueue[Times] = SimpleQueue()
    cores = two_cores(random)
    threading.Thread(target=assist, args=(cores[1], requests, replies), daemon=True).start()
    pin(cores[0])
    known: set[str] = set()
    end = time.process_time() + seconds
    while overlaps > 0 and time.process_time() < end and len(known) < MOST_OUTCOMES:
        signal.alarm(PATIENCE_SECONDS)
        batch = [pair() for _ in range(size)]
        mine, theirs = share(batch, random)
        own, other = [0] * 2 * MARK, [0] * 2 * MARK
        requests.put(partial(in_step, theirs, other, own))
        times = zip(in_step(mine, own, other), replies.get(), strict=True)
        overlapped = sum(a[0] < b[1] and b[0] < a[1] for a, b in times)
        seen = Counter([outcome() for _, _, outcome in batch])
        print(json.dumps([seen, overlapped]), file=channel, flush=True)
        known.update(seen)
        overlaps -= overlapped


def two_cores(random: Random) -> list[int | None]:
    """On a busy machine, the kernel would often let both threads take turns on one core."""
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    return random.sample(cores, 2) if len(cores) > 1 else [None, None]


def pin(core: int | None) -> None:
    if core is not None:
        os.sched_setaffinity(0, {core})


def share(batch: list[Any], random: Random) -> tuple[Work, Work]:
    """Either thread gets either job, since the thread that made an object takes faster paths."""
    mine, theirs = [], []
    is_cold = random.random() < 0.2
    draw = random.random
    for first, second, _ in batch:
        if is_cold:  # the interpreter has not yet specialised this code
            first.__code__, second.__code__ = first.__code__.replace(), second.__code__.replace()
        if draw() < 0.5:
            first, second = second, first
        delay = int((2 * draw() - 1) * SPANS[int(draw() * len(SPANS))])
        mine.append((first, delay))
        theirs.append((second, -delay))
    return mine, theirs


def assist(
    core: int | None, requests: SimpleQueue[Callable[[], Times]], replies: SimpleQueue[Times]
) -> None:
    pin(core)
    while True:
        replies.put(requests.get()())


def in_step(work: Work, own: list[int], other: list[int]) -> Times:
    """Start each job when the other thread starts its own."""
    times = []
    now = time.perf_counter_ns
    # A batch has few enough rounds that their numbers are immortal, and so cheap to share.
    for number, (job, delay) in enumerate(work, 1):
        pause, spins = repeat(None, delay), repeat(None, SPINS)
        own[MARK] = number
        while other[MARK] < number:
            for _ in spins:
                if other[MARK] >= number:
                    break
            else:
                time.sleep(NAP_SECONDS)
                spins = repeat(None, SPINS // 10)
        for _ in pause:
            pass
        began = now()
        job()
        times.append((began, now()))
    return times
