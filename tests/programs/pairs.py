"""Uses of a container, each against another thread's. Every run appends its outcome to a file."""

import heapq
import itertools
import operator
import random
from collections import defaultdict, deque

from everypath import together


def same(value):
    return value


def stream(*items):
    for item in items:  # noqa: UP028
        yield item


class Key(int):
    def __lt__(self, other):
        return int(self) < int(other)

    def __repr__(self):
        return f"Key({int(self)})"


def add_in_place(items):
    items += stream(4, 5)


def first_and_rest(items):
    first, *rest = map(same, items)
    return first, rest


def through_tee(items):
    first, second = itertools.tee(items)
    return next(first), list(second)


ON_A_LIST = [operator.methodcaller("reverse"), operator.methodcaller("pop"), tuple]
ON_A_DICT = [lambda table: table.update(b=7), operator.methodcaller("clear"), dict]
# How to make the container, what one thread does with it, and what the other may do.
USES = [
    (lambda: [1, 2, 3], lambda items: items.extend(stream(4, 5)), ON_A_LIST),
    (lambda: [1, 2, 3], lambda items: max(items, key=same), ON_A_LIST),
    (lambda: [1, 2, 3], lambda items: list(zip(stream(4, 5), items, strict=False)), ON_A_LIST),
    (lambda: [1, 2, 3], lambda items: sum(item for item in items), ON_A_LIST),
    (lambda: [1, 2, 3], add_in_place, ON_A_LIST),
    (lambda: [1, 2, 3], first_and_rest, ON_A_LIST),
    (lambda: [1, 2, 3], through_tee, ON_A_LIST),
    (lambda: [Key(1), Key(2), Key(3)], lambda items: f"{items}", ON_A_LIST),
    (lambda: [Key(1), Key(2), Key(3)], lambda items: heapq.heappush(items, Key(0)), ON_A_LIST),
    (lambda: deque([1, 2]), lambda items: items.extendleft(stream(4, 5)), ON_A_LIST),
    (lambda: {"a": 1, "b": 2}, lambda table: 7 in table.values(), ON_A_DICT),
    (lambda: {"a": 1, "b": 2}, lambda table: table.update(stream(("b", 4), ("c", 5))), ON_A_DICT),
    (lambda: {"a": 1, "b": 2}, lambda table: list(map(same, table.values())), ON_A_DICT),
    (lambda: defaultdict(lambda: same(0)), lambda table: table["b"], ON_A_DICT),
]
PAIRS = [(make, use, other) for make, use, others in USES for other in others]


def attempt(use, container):
    try:
        return use(container)
    except (LookupError, RuntimeError, ValueError) as error:
        return type(error).__name__


def outcome(number, results, container):
    contents = container.items() if isinstance(container, dict) else container
    return f"{number}: {results[0]!r}, {results[1]!r}, leaving {list(contents)}"


def test_a_pair():
    number = random.randrange(len(USES)) * 3 + random.randrange(3)
    make, *uses = PAIRS[number]
    container, results = make(), {}
    together(
        *[
            lambda side=side: results.update({side: attempt(uses[side], container)})
            for side in (0, 1)
        ]
    )
    with open("outcomes.txt", "a") as file:
        print(outcome(number, results, container), file=file)
