"""A deadlock, and its fix. `everypath.together` starts a thread for each job and joins them."""

import threading
from functools import partial

import everypath


def dine(first, second):
    with first, second:
        pass


def test_left_fork_first():
    """All three can pick up their left fork at once."""
    forks = [threading.Lock() for _ in range(3)]
    pairs = [(0, 1), (1, 2), (2, 0)]
    everypath.together(*(partial(dine, forks[a], forks[b]) for a, b in pairs))


def test_lower_fork_first():
    """Locks that are always taken in one order cannot form a cycle."""
    forks = [threading.Lock() for _ in range(3)]
    pairs = [(0, 1), (1, 2), (0, 2)]
    everypath.together(*(partial(dine, forks[a], forks[b]) for a, b in pairs))
