"""Times frontrun's full search of counter or locked. Arguments: PROGRAM THREADS.

These are the files in programs/, in the shape that frontrun's API asks for.
"""

import json
import sys
import threading
from time import perf_counter, process_time

import frontrun

program, threads = sys.argv[1], int(sys.argv[2])


class Counter:
    def __init__(self):
        self.value = 0


class LockedCounter:
    def __init__(self):
        self.value = 0
        self.lock = threading.Lock()


def increment(counter):
    counter.value += 1


def increment_under_lock(counter):
    with counter.lock:
        counter.value += 1


setup, worker, invariant = {
    "counter": (Counter, increment, lambda counter: 1 <= counter.value <= threads),
    "locked": (LockedCounter, increment_under_lock, lambda counter: counter.value == threads),
}[program]


def search(count):
    # By default it stops at two preemptions, which would be a smaller search than everypath's.
    return frontrun.explore(setup, worker, invariant, count=count, preemption_bound=None)


search(1)  # its lazy imports are start-up
wall, cpu = perf_counter(), process_time()
result = search(threads)
figures = {"wall": perf_counter() - wall, "cpu": process_time() - cpu}
print(json.dumps({"holds": result.property_holds, "runs": result.num_explored, **figures}))
