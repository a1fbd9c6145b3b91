"""A lost update in a run of 10,000 steps, for the page to show."""

import everypath

ROUNDS = 2_500


class Counter:
    def __init__(self):
        self.value = 0

    def add(self):
        self.value += 1


def test_long():
    counter = Counter()

    def count():
        for _ in range(ROUNDS):
            counter.add()

    everypath.together(count, count)
    assert counter.value == 2 * ROUNDS
