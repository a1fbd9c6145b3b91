"""Draws pairs of jobs from the operations that were found. A seed always gives the same pairs."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from random import Random

from pairs.operations import operations
from pairs.programs import Job, Operation, render, serial_outcomes
from pairs.records import Record
from pairs.samples import SAMPLES, Sample

ORDERING = "memory order"
# For each kind of location: how to make two of them, and their names.
LOCATIONS = {
    "attribute": ("x = Plain(0)", "x.a", "x.b"),
    "slot": ("x = Slotted(0)", "x.a", "x.b"),
    "class attribute": ("x = type('Made', (), {'a': 0, 'b': 0})", "x.a", "x.b"),
    "global": ("global one, two\nx = one = two = 0", "one", "two"),
    "cell": ("x = one = two = 0", "one", "two"),
    "list cell": ("x = [0] * 32", "x[0]", "x[31]"),
    "dict entry": ("x = {'a': 0, 'b': 0}", "x['a']", "x['b']"),
    "deque cell": ("x = collections.deque([0] * 32)", "x[0]", "x[31]"),
    "bytearray cell": ("x = bytearray(256)", "x[0]", "x[255]"),
    "array cell": ("x = array.array('q', [0] * 32)", "x[0]", "x[31]"),
    "memoryview cell": ("x = memoryview(bytearray(256))", "x[0]", "x[255]"),
}
KINDS = (ORDERING, *(sample.name for sample in SAMPLES))
# How many operations each job has, and how often.
SHAPES = {(1, 1): 6, (1, 2): 2, (2, 1): 1, (2, 2): 1}
# Jobs whose order does not matter are kept this often: they too can see a half-made state.
COMMUTING = 0.25


def choose(count: int, seed: int, kinds: list[str]) -> list[Record]:
    """That many pairs, shared among the kinds of object by their weights."""
    chosen = list(ordering_pairs())[:count] if ORDERING in kinds else []
    samples = [sample for sample in SAMPLES if sample.name in kinds]
    weight = sum(sample.weight for sample in samples)
    for sample in samples:
        share = round((count - len(chosen)) * sample.weight / weight)
        weight -= sample.weight
        if share:
            chosen += islice(pairs_of(sample, Random(f"{seed} {sample.name}")), share)
    return chosen


def record(kind: str, setup: str, final: str, first: Job, second: Job) -> Record:
    source = render(setup, final, first, second)
    names = ["; ".join(operation.name for operation in job) for job in (first, second)]
    operations = sorted({operation.name for operation in first + second})
    serial = sorted(serial_outcomes(setup, final, first, second))
    key = f"{zlib.crc32(source.encode()):08x}"
    return Record(key, kind, "  ||  ".join(names), operations, source, serial)


def ordering_pairs() -> Iterator[Record]:
    """Store buffering and message passing, which tell whether memory is sequentially consistent."""
    for kind, (setup, *places) in LOCATIONS.items():
        scope = {"global": "global", "cell": "nonlocal"}.get(kind)
        write_a, write_b, read_a, read_b = (
            Operation(
                f"{verb} {kind}", (f"{scope} {place}\n" if scope else "") + form.format(place)
            )
            for verb, form in (("write", "{} = 1"), ("read", "r = {}"))
            for place in places
        )
        yield record(ORDERING, setup, "None", (write_a, read_b), (write_b, read_a))
        yield record(ORDERING, setup, "None", (write_a, write_b), (read_b, read_a))


def pairs_of(sample: Sample, random: Random) -> Iterator[Record]:
    everything = families(operations(sample))
    changing = families([operation for operation in operations(sample) if operation.changes])
    reading = families([operation for operation in operations(sample) if not operation.changes])

    def draw(families: list[list[list[Operation]]], count: int) -> Job:
        return tuple(random.choice(random.choice(random.choice(families))) for _ in range(count))

    seen = set()
    repeats = 0
    while repeats < 200:  # a small type may have too few pairs for its share
        [(firsts, seconds)] = random.choices(list(SHAPES), list(SHAPES.values()))
        first = draw(changing, firsts)
        second = draw(random.choice([reading or changing, everything, changing]), seconds)
        if random.random() < 0.05:
            second = first
        pair = record(sample.name, sample.setup, sample.final, first, second)
        repeats += 1
        if pair.key not in seen and (len(pair.serial) > 1 or random.random() < COMMUTING):
            seen.add(pair.key)
            repeats = 0
            yield pair


def families(found: list[Operation]) -> list[list[list[Operation]]]:
    """The operations by family and then by name, so that a large family does not crowd others."""
    grouped: dict[str, dict[str, list[Operation]]] = defaultdict(lambda: defaultdict(list))
    for operation in found:
        grouped[family(operation.name)][operation.name].append(operation)
    # The families that only spell an operator in another way are drawn less often.
    return [
        list(names.values())
        for name, names in grouped.items()
        for _ in range(1 if name == "spelling" else min(4, len(names)))
    ]


def family(name: str) -> str:
    if name.startswith("operator.") or name.endswith("__()"):
        return "spelling"
    owner = "base" if "base" in name else "x"
    if name.endswith("()") and name.startswith(owner):
        return f"method of {owner}"
    return f"function of {owner}" if name.endswith(f"({owner})") else f"syntax on {owner}"
