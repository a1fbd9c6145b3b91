"""Every kind of expression: its value, its order of evaluation, and its errors."""

import collections
import operator

from tracing import Notes, attempts


def form_arithmetic():
    notes = Notes()
    a, b = notes.spy("a"), notes.spy("b")
    a + b, a - b, a * b, a @ b, a / b, a // b, a % b, a**b, a << b, a >> b, a & b, a | b, a ^ b
    1 + a, 1 - a, 2 * a, a * 2, a % 2, 1 | a, [1] + a, (1,) * a, -a, +a, ~a, not a
    notes(1, a) + notes(2, b) * notes(3, a) ** notes(4, b)
    return notes


def form_operators_of_containers():
    row, table, members = [1], {1: 2}, {1, 2}
    return row + row, row * 2, 2 * row, table | {3: 4}, members - {1}, table.keys() & members


def form_a_subclass_is_asked_first():
    class Row(list):
        def __radd__(self, other):
            return "reflected"

        def __gt__(self, other):
            return "swapped"

    plain = [1]
    return plain + Row(), plain < Row()


def form_operator_errors():
    row, nothing, zero = [], None, 0
    return attempts(
        lambda: row + nothing,
        lambda: nothing + row,
        lambda: row * row,
        lambda: row < nothing,
        lambda: 1 % zero,
        lambda: -row,
        lambda: 1 in nothing,
        lambda: row in {1: 2},
        lambda: row in {1, 2},
        lambda: 1 in "text",
        lambda: "%d" % nothing,
        lambda: "%s %s" % (row,),
    )


def form_comparisons():
    notes = Notes()
    a, b, no = notes.spy("a"), notes.spy("b"), notes.spy("no", False)
    values = a < b, a <= b, a == b, a != b, a > 1, 1 >= a, a in b, a not in no, a is b, a is not b
    chains = a < b < no, no < a < notes("skipped"), a in b in no, a is a is not b, 1 < a == b
    return values, chains, notes


def form_membership():
    nan, numbers = float("nan"), iter([1, 2, 3])

    class Indexed:
        def __getitem__(self, index):
            return (5, 6)[index]

    return (
        (nan in [nan], nan in (nan,), nan in {nan}, [nan] == [nan], nan == nan),
        (2 in numbers, list(numbers), 6 in Indexed(), 7 not in Indexed()),
        ({1} in {frozenset([1])}, (1, 2) in {1: 2}.items(), 2 in {1: 2}.values(), 3 in range(5)),
    )


def form_which_side_of_a_search_is_asked():
    notes = Notes()
    row, wanted = [notes.spy("item", False)], notes.spy("wanted", False)
    results = attempts(lambda: wanted in row, lambda: row.count(wanted), lambda: row.index(wanted))
    return results, notes


def form_truth_is_taken_once():
    notes = Notes()
    yes, no = notes.spy("yes"), notes.spy("no", False)
    values = yes and no, no and yes, yes or no, no or yes, yes and no or yes, not (no or yes)
    choices = (1 if yes else 2), (1 if no or no else 2), (1 if not no and yes else 2)
    if (yes if no else no) or (no and yes):
        notes("never")
    return values, choices, [1 for _ in "a" if yes if not no], notes


def form_subscripts():
    notes = Notes()
    a = notes.spy("a")
    a[1], a[1:2], a[::3], a[1, 2:3, ...], a[*"xy"], a[()], notes(1, a)[notes(2) : notes(3)]
    row = list(range(6))
    return notes, row[-1], row[True], row[::-2], "text"[1:], list[int], dict[str, list[int]]


def form_subscript_errors():
    row, table = [1], {"a": 1}
    return attempts(
        lambda: row[1],
        lambda: row["a"],
        lambda: table["b"],
        lambda: table[1, 2],
        lambda: table[row],
        lambda: set(row)[0],
        lambda: table.keys()[0],
        lambda: iter(row)[0],
        lambda: len[0],
        lambda: collections.deque()[0],
        lambda: type.__dict__["absent"],
    )


def form_missing_keys():
    class Echo(dict):
        def __missing__(self, key):
            return key

    groups = collections.defaultdict(list)
    groups["a"].append(1)
    return Echo()["x"], Echo().get("x"), groups, collections.Counter()["x"]


def form_keys_are_hashed_as_often():
    notes = Notes()
    key, table, members = notes.spy("key"), {}, set()
    table[key] = 1
    table[key], key in table, table.get(key), table.setdefault(key), table.pop(key)
    members.add(key), key in members, members.discard(key), {key}, {key: 1}
    return notes


def form_calls():
    notes = Notes()
    f = notes.spy("f")
    notes(1, f)(notes(2), *notes(3, [4]), k=notes(5), *notes(6, "x"), **notes(7, {"z": 8}))
    f.method(1)(*f)
    return notes


def form_parameters():
    def every(a, b=2, /, c=3, *rest, d, e=5, **more):
        return locals()

    return attempts(
        lambda: every(1, d=4),
        lambda: every(1, 2, 3, 4, d=5, a=6),
        lambda: every(),
        lambda: every(1, 2, 3, c=3),
        lambda: every(*1),
        lambda: every(**[]),
        lambda: every(1, d=1, **{"d": 2}),
        lambda: every(**{1: 2}),
    )


def form_keywords_that_hooks_might_use():
    import contextvars

    names = dict.fromkeys("site function self method args kwargs model key".split(), len)
    table = {}
    table.update(**names)
    return dict(**names), table, contextvars.copy_context().run(lambda **given: given, **names)


def form_errors_of_built_in_calls():
    row, table = [1], {}
    return attempts(
        lambda: None(),
        lambda: row(),
        lambda: len(),
        lambda: len(1),
        lambda: id(),
        lambda: id(1, 2),
        lambda: next(row),
        lambda: next(iter(())),
        lambda: getattr(row),
        lambda: getattr(row, 1),
        lambda: getattr(row, name="x"),
        lambda: vars(row),
        lambda: row.append(),
        lambda: row.index(2),
        lambda: row.index(value=1),
        lambda: row.sort(len),
        lambda: table.pop("a"),
        lambda: table.get(),
        lambda: table.popitem(),
        lambda: set().pop(),
        lambda: set().pop(1),
        lambda: set().add(row),
        lambda: list.append(table, 1),
        lambda: operator.add(1),
        lambda: operator.getitem(row),
        lambda: operator.itemgetter(0)(),
        lambda: int("x"),
    )


def form_displays():
    notes = Notes()
    return (
        [notes(1), *notes(2, "ab"), notes(3)],
        (*notes(4, {1: 2}), *notes(5, range(2))),
        {notes(6, 1), *notes(7, [2])},
        {notes(8, "k"): notes(9), **notes(10, {"k": 1, "j": 2}), notes(11, "j"): notes(12)},
        notes,
        attempts(lambda: [*1], lambda: {**1}, lambda: {[]}, lambda: {[]: 1}),
    )


def form_comprehensions():
    notes, x = Notes(), "outer"
    rows = [[1, 2], [3, 4]]
    return (
        [x for row in rows if row for x in row if x % 2],
        {a + b for a, b in rows},
        {notes("key", a): notes("value", b) for a, *b in rows},
        [[y * x for y in row] for x, row in enumerate(rows)],
        [f() for f in [lambda: x for x in range(2)]],
        [rows[0][:] for rows[0][0] in "ab"],
        x,
        notes,
    )


def form_a_generator_expression_takes_its_source_at_once():
    notes = Notes()
    pairs = (notes(x + y) for x in notes.spy("first") for y in notes.spy("second"))
    notes("made")
    return list(pairs), notes, attempts(lambda: (x for x in 1))


def form_walrus():
    total = 0
    sums = [total := total + x for x in range(4)]
    lazily = (last := x for x in "ab")
    before = attempts(lambda: last)
    if (size := len(sums)) > 3 and (row := sums[:1]):
        row += (row := [9])
    return sums, total, before, list(lazily), last, size, row, (lambda: (z := 1) + z)()


def form_f_strings():
    notes, text, width = Notes(), "é", 6
    spy = notes.spy("a")
    return (
        f"{text!r:>{width}} {text!a} {text!s:.1} {width=} {width = :03} {{}} {1.5:{width}.{2}f}",
        f"{notes(1, spy):{notes(2, 'x')}}{spy}{spy!r}",
        (f"", f"plain", f"{''}", f"{[1]}joined{f'{width}'}"),
        notes,
        attempts(lambda: f"{text:d}", lambda: f"{[]:3}"),
    )


def form_text_of_a_subclass():
    class Text(str):
        def __format__(self, spec):
            return self

        def __str__(self):
            return self

    text = Text("a")
    return [type(t).__name__ for t in (f"{text}", f"{text}{text}", str(text), "%s" % text)]


def form_percent_formatting():
    class Pair(tuple):
        pass

    class Shouting(dict):
        def __getitem__(self, key):
            return key.upper()

    table = {"a": [1]}
    return "%(a)s %%" % table, "%s" % table, "%s %r" % Pair("ab"), "%(a)s" % Shouting(), b"%d" % 1


def form_lambdas_on_one_line():
    return [f(3) for f in _ON_ONE_LINE], _NESTED(1)(2), _NESTED.__name__, _NESTED.__doc__


_ON_ONE_LINE = [lambda x: x + 1, lambda x: x * 2, lambda x: -x, lambda x: x, lambda x: 7]
_NESTED = lambda x: lambda y: (x, y)
_CONSTANTS = [lambda: 1, lambda: 2, lambda: "text", lambda: None, lambda: (1, 2)]


def form_constant_lambdas_on_one_line():
    return [f() for f in _CONSTANTS], [f.__doc__ for f in _CONSTANTS]


def form_constants():
    return ..., 1j, b"a" * 2, -(2**70), 1 if __debug__ else 2, "a".upper(), (1).real, 0.0 * -1


def form_an_id_is_a_number():
    import json
    import pickle

    thing = Notes
    number = id(thing)
    copies = json.loads(json.dumps(number)), pickle.loads(pickle.dumps(number)), int(f"{number}")
    return copies == (number,) * 3, number == id(thing), number > 0, {number: 1}[id(thing)]


def form_the_line_of_a_failing_part():
    def fail(*_):
        raise ValueError

    table = {}
    # fmt: off
    return attempts(
        lambda: (table
                 .copy()
                 .absent),
        lambda: (table
                 .copy()
                 .pop(1)),
        lambda: (Notes()
                 .spy("a")
                 .notes
                 .spy()),
        lambda: [1,
                 fail(
                     2)],
        lambda: (table
                 +
                 table),
        lambda: table[
            1
        ],
    )
    # fmt: on
