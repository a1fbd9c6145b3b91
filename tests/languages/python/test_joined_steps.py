"""Atomic sections are single steps: every order of them is tried, and none twice."""

from collections import defaultdict
from itertools import permutations
from pathlib import Path
from random import Random

# The keys of `table` are addresses, and `late` is first touched in the middle of a section.
SET_UP = """
import types
items, box, late, seen = [0, 0], types.SimpleNamespace(x=0, y=0), [[0], [0]], {0: [], 1: [], 2: []}
keys = object(), object()
table = dict.fromkeys(map(id, keys), 0)
"""
OUTCOME = "repr((seen, items, box, late, list(table.values())))"
PLACES = "items[0] items[1] box.x box.y late[0][0] late[1][0] table[id(keys[0])] table[id(keys[1])]"
LAST_ZERO = """
from everypath import atomic, together

def test_it():
    array = [0] * 9

    def get(index):
        with atomic(): return array[index]

    def put(index, value):
        with atomic(): array[index] = value

    def find():
        index = 8
        while get(index): index -= 1

    together(find, *[lambda j=j: put(j, get(j - 1) + 1) for j in range(1, 9)])
"""


def sections_of(seed):
    """For each of three threads, a statement for each of its sections."""
    random = Random(seed)

    def statement(thread):
        one, other = random.sample(PLACES.split(), 2)
        value = random.randrange(1, 9)
        read, write = f"seen[{thread}].append({one})", f"{one} = {value}"
        return random.choice([read, write, f"seen[{thread}].append({one} and {other})", write])

    def section(thread):
        return "; ".join(statement(thread) for _ in range(random.randint(1, 3)))

    return [[section(thread) for _ in range(count)] for thread, count in enumerate((2, 2, 1))]


def brute_force(threads):
    for order in set(permutations([n for n, sections in enumerate(threads) for _ in sections])):
        names, remaining = {}, list(map(iter, threads))
        exec("\n".join([SET_UP, *(next(remaining[number]) for number in order)]), names)
        yield eval(OUTCOME, names)


def as_test(seed, threads):
    lines = SET_UP.splitlines()
    for number, sections in enumerate(threads):
        lines += [f"def run{number}():", *(f"    with atomic(): {each}" for each in sections)]
    lines += ["together(run0, run1, run2)", f"note({seed}, {OUTCOME})"]
    return "\n    ".join([f"def test_{seed}():", *lines])


def test_the_outcomes_are_those_of_brute_force(project):
    programs = {seed: sections_of(seed) for seed in range(40)}
    header = """
from everypath import atomic, together
def note(*words):
    with open("outcomes", "a") as file: print(*words, file=file)
"""
    project.write("t.py", "\n".join([header, *map(as_test, programs, programs.values())]))
    assert project.run("explore", "t.py", "--outside", "--strategy", "dpor").returncode == 0
    found = defaultdict(set)
    for line in Path("outcomes").read_text().splitlines():
        seed, _, outcome = line.partition(" ")
        found[int(seed)].add(outcome)
    assert found == {seed: set(brute_force(threads)) for seed, threads in programs.items()}


def test_joined_steps_cost_no_extra_runs(project):
    _, [result] = project.json(
        "explore", "--strategy", "dpor", "--exhaustive", project.write("t.py", LAST_ZERO)
    )
    assert (result["verdict"], result["runs"]) == ("pass", 704)
