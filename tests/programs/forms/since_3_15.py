"""Unpacking in comprehensions, `frozendict`, `sentinel` and lazy imports."""

import copy
import json
import pickle
lazy import colorsys
lazy import no_such_module
lazy import xml.dom.minidom
lazy from math import tau as turn

from tracing import Notes, attempts


def form_unpacking_in_comprehensions():
    notes, rows = Notes(), [[1, 2], (3,), range(2), "ab", {5: 6}]
    return (
        [*notes(1, row) for row in rows if notes(2, row)],
        sorted({*row for row in rows[:3]}),
        {**notes(3, part) for part in [{1: 2}, frozendict(a=3), {1: 4}]},
        list(*[(*notes(4, row) for row in rows)]),
        [*notes.spy("s") for _ in range(2)],
        [*[*inner for inner in outer] for outer in [rows[:2], rows[2:]]],
        notes,
    )


def form_unpacking_what_cannot_be():
    return attempts(
        lambda: [*row for row in [1]],
        lambda: {*row for row in [[[]]]},
        lambda: {**part for part in [[1]]},
        lambda: list(*[(*row for row in [None])]),
    )


def form_unpacking_generator_is_lazy():
    notes, rows = Notes(), [[1, 2], [3]]
    items = (*notes(len(row), row) for row in rows)
    first = next(items)
    rows[0].append(9)
    return first, items.send("ignored"), list(items), notes


def form_unpacking_beside_assignments_and_closures():
    rows = [[1], [2, 3]]
    items = list(*[(*(last := row) for row in rows)])
    getters = [*[lambda: row, lambda: last] for row in rows]
    return items, last, [get() for get in getters], [*pair for (_, *pair) in rows]


def form_unpacking_in_asynchronous_comprehensions():
    async def rows():
        yield 1, [2]
        yield 3, [4, 5]

    async def main():
        lazily = (*row async for _, row in rows())
        return [*row async for row in rows()], [each async for each in lazily]

    return attempts(lambda: main().send(None))


def form_frozendict():
    class Sub(frozendict):
        def __missing__(self, key):
            return key

    held = frozendict({"a": [1]}, b=2)
    match held:
        case {"a": [one], **rest}:
            pass
    return (
        (one, rest, held | {"c": 3}, {"c": 3} | held, held == dict(held), Sub(held)["z"]),
        ([*held], [*held.values()], [pair for pair in held.items()], [*reversed(held)]),
        (dict(**held), "%(b)s" % held, "{b}".format_map(held), f"{held}", [1] in held.values()),
        (json.dumps(held), pickle.loads(pickle.dumps(held)), copy.deepcopy(held), held.copy()),
        (frozendict.fromkeys("xy"), frozendict([(1, 2)]), {frozendict(a=1): 2}[frozendict(a=1)]),
        (type("Made", (), held).b, eval("b", held | {"__builtins__": {}})),
        attempts(lambda: hash(held), lambda: held["z"], lambda: frozendict(1), lambda: held.pop),
    )


def form_sentinel():
    missing = sentinel("missing")
    return missing, missing.__module__, copy.copy(missing) is missing


def form_lazy_imports():
    global turn
    turn += 0
    return colorsys.__name__, turn, xml.dom.minidom.__name__, attempts(lambda: no_such_module)
