"""Every kind of statement but definitions."""

import collections
import contextlib
import io
import sys
import threading
import traceback
from dataclasses import dataclass

from tracing import Notes, attempts


def form_assignment_order():
    notes = Notes()
    a = notes.spy("a")
    notes(2, a).x = notes(3, a)[notes(4)] = y = notes(1, 5)
    notes(6, a).x, [a[1:2], *a.rest] = notes(5, (1, "bcd"))
    row, i = [0, 0], 0
    i, row[i] = 1, 2
    row[0], row[1] = row[1], row[0]
    return notes, y, row


def form_unpacking():
    a, (b, *c), [d, (e,)] = 1, [2, 3, 4], ({5: 0}, {6})[::1]
    first, *_ = whole = [7, 8]
    numbers = iter(range(9))

    def too_many():
        x, y = numbers

    def too_few():
        x, (y, z, *_) = 1, [2]

    def too_long():
        (x, y), z = [1, 2, 3], 4

    def not_iterable():
        x, (y, z) = 1, None

    errors = attempts(too_many, too_few, too_long, not_iterable)
    return a, b, c, d, e, first, whole, errors, next(numbers)


def form_nested_unpacking():
    row = [1, 2]
    row[0], (a, b) = 9, row
    first, *middle, (c, [d, *e]) = iter([0, [1], [2], [3, {4: 0, 5: 0}]])
    numbers = iter([[1], [2], [3], [4]])

    def too_many():
        (x,), (y,) = numbers

    def too_few():
        (x,), *y, z = [[1]]

    pairs = [(k, x, y) for k, (x, y) in {"a": row, "b": "xy", "c": iter(row)}.items()]
    errors = attempts(too_many, too_few, lambda: [x for x, y in [1]], lambda: [x for x, y in 1])
    return a, b, first, middle, c, d, e, pairs, errors, list(numbers)


def form_augmented_assignment():
    notes = Notes()
    a = x = notes.spy("a")
    x += 1
    x -= a
    x *= 2
    x @= a
    x /= 2
    x //= 2
    x %= 2
    x **= 2
    x <<= 1
    x >>= 1
    x &= a
    x |= a
    x ^= a
    notes(1, a).count += notes(2)
    notes(3, a)[notes(4) : 5] *= notes(6)
    return notes


def form_augmented_containers():
    box = Notes()
    box.row = same = [1]
    box.row += "ab"
    box.row *= 2
    table = {"members": {1}, "pair": (1,), "table": {}}
    table["members"] ^= {1, 2}
    table["pair"] += (2,)
    table["table"] |= [(1, 2)]
    frozen = ([],)

    def half_done():
        frozen[0] += [1]

    def unsupported():
        box.row -= 1

    def absent():
        box.absent += 1

    def no_key():
        table["absent"] += 1

    return same, box.row is same, table, attempts(half_done, unsupported, absent, no_key), frozen


def form_annotated_assignment():
    notes = Notes()
    a = notes.spy("a")
    x: notes("never") = 1
    unbound: int
    a.x: int = 2
    notes(1, a)[notes(2)]: int
    (y): int = 3
    return notes, x, y, attempts(lambda: unbound)


def form_slices_and_deletion():
    notes, row, table = Notes(), list(range(8)), {1: 2, 3: 4}
    a = x = y = notes.spy("a")
    row[1:3] = iter("abc")
    row[:0] = row
    del row[::2], row[0], table[1], (a.x, [a[1]]), (x, y)

    def twice():
        z = 1
        del z, z

    def absent():
        del table[9]

    def fixed():
        (1,)[0] = 2

    def view():
        table.keys()[0] = 2

    return notes, row, table, sorted(locals()), attempts(twice, absent, fixed, view)


def form_loops():
    notes = Notes()
    for x in range(5):
        if x == 1:
            continue
        if x == 3:
            break
        notes(x)
    else:
        notes("never")
    for notes.last, (y, *z) in [(1, "ab"), [2, [3]]]:
        while x:
            x -= 1
            if x == 1:
                continue
            notes((x, y, z))
        else:
            continue
        notes("never")
    else:
        notes(notes.last)
    return notes


def form_a_while_loop_with_unbound_variables():
    rounds = 0
    while (rounds := rounds + 1) < 600:
        if rounds % 2:
            sometimes = rounds
        else:
            del sometimes
    return sorted(locals().items()), sys.exception()


def form_a_long_loop_that_only_calls():
    row, numbers, stream = list(range(700)), iter(range(700)), io.StringIO("x" * 700)
    while row:
        row.pop()
    while next(numbers, None) is not None:
        pass
    while stream.read(1):
        pass
    return row, stream.tell()


def form_changing_what_is_looped_over():
    def change(container, how):
        seen = []
        for item in container:
            seen.append(item)
            if len(seen) == 1:
                how(container)
        return seen

    ordered = collections.OrderedDict(a=1, b=2)
    return attempts(
        lambda: change([1, 2], lambda row: row.append(3)),
        lambda: change([1, 2, 3], lambda row: row.pop(0)),
        lambda: change({1: 2}, lambda table: table.update(a=1)),
        lambda: change({1, 2}, set.clear),
        lambda: change(collections.deque("ab"), lambda queue: queue.pop()),
        lambda: change(ordered, lambda table: table.move_to_end("a")),
        lambda: change(bytearray(b"a"), lambda buffer: buffer.append(1)),
        lambda: change(None, None),
    )


def form_try():
    notes = Notes()

    def run(error):
        try:
            if error:
                raise error
        except notes("first", (KeyError, IndexError)) as caught:
            notes(caught)
        except BaseException:
            notes(sys.exception())
            raise
        else:
            return notes("else", 1)
        finally:
            notes(sorted(locals()))

    return attempts(lambda: run(None), lambda: run(KeyError(1)), lambda: run(OSError)), notes


def form_leaving_through_finally():
    notes, x = Notes(), 0
    while x < 4:
        try:
            try:
                x += 1
                if x == 1:
                    continue
                if x == 3:
                    break
                raise KeyError
            finally:
                notes(x)
        except:
            notes("caught")
    return notes


def form_chained_errors():
    try:
        try:
            {}["a"]
        except KeyError as error:
            raise ValueError("second") from error
    finally:
        [].pop()


def form_raising():
    def bare():
        raise

    def not_an_error():
        raise 1

    def hidden():
        try:
            1 / 0
        except ZeroDivisionError:
            raise KeyError from None

    return attempts(bare, not_an_error, hidden)


def form_exception_groups():
    notes = Notes()
    try:
        raise ExceptionGroup("all", [KeyError(1), OSError(2), ExceptionGroup("in", [TypeError()])])
    except* KeyError as keys:
        notes(keys)
    except* (TypeError, IndexError) as others:
        notes(others)
    except* BaseException:
        raise RuntimeError(notes)


def form_assert():
    notes = Notes()
    assert notes.spy("yes"), notes("never")
    assert [], notes("message", notes)


def form_with():
    notes = Notes()
    a, b = notes.spy("a"), notes.spy("b", False)
    with a as x, b as a.y, contextlib.nullcontext((1, [2])) as (p, [q]):
        notes((x, p, q))
    with contextlib.suppress(KeyError), threading.Lock() as got, io.StringIO("text") as stream:
        notes((got, stream.read()))
        raise KeyError

    def entering(manager):
        with manager:
            pass

    return notes, attempts(lambda: entering([]), lambda: entering(stream), lambda: entering(1))


def form_imports():
    import os.path
    import os.path as alias
    from os import sep, sep as again

    def absent():
        from os import no_such_name

    return os.path is alias, sep == again, attempts(absent)


@dataclass
class Point:
    x: int
    y: int


class Agreeable:
    def __eq__(self, other):
        return True

    def __repr__(self):
        return "Agreeable()"


def form_raise_from():
    def raising(error, cause):
        def attempt():
            try:
                try:
                    1 / 0
                except ZeroDivisionError:
                    raise error from cause
            except Exception as raised:
                depth = len(traceback.extract_tb(raised.__traceback__))
                return (
                    raised,
                    raised.__cause__,
                    raised.__context__,
                    raised.__suppress_context__,
                    depth,
                )

        return attempt()

    errors = KeyError, KeyError(1), 5, UnicodeDecodeError
    return [raising(error, cause) for error in errors for cause in (None, OSError, OSError(2), 5)]


def form_match():
    def sort(subject):
        match subject:
            case True:
                return "true"
            case None | False:
                return "nothing"
            case 1 | -2.5 | "text" | b"bytes" | sys.maxsize:
                return "constant"
            case [] | [[], True]:
                return "empty"
            case [first, *rest] if rest:
                return first, rest
            case {"kind": str(kind), **others}:
                return kind, others
            case Point(0, y=0):
                return "origin"
            case Point(x, y) as point if x == y:
                return point
            case int() | float() as number:
                return number
            case _:
                return sorted(locals())

    subjects = [True, False, None, 1, 1.0, 0, "text", (), [[], 1], [1], {"kind": "a", 1: 2}]
    subjects += [Point(0, 0), Point(1, 1), Point(1, 2), collections.deque("ab"), Agreeable()]
    return [sort(subject) for subject in subjects]


def form_match_reads_in_order():
    notes = Notes()

    class Row(collections.UserList):
        def __len__(self):
            return notes("len", len(self.data))

        def __getitem__(self, index):
            return self.data[notes(index, index)]

    class Table(collections.UserDict):
        def get(self, key, default):
            return self.data.get(notes(key, key), default)

    class Names:
        first = property(lambda _: notes("first", "a"))
        second = property(lambda _: notes("second", "b"))

    def sort(subject, names=Names()):
        match subject:
            case [_, _]:
                return "pair"
            case [0, *_, names.first, last]:
                return last
            case [1, *middle, names.second]:
                return middle
            case [*_]:
                return "sequence"
            case {names.first: 1, names.second: [*every], **rest}:
                return every, rest
            case {}:
                return "mapping"
            case Names(second="c", first=_) | Names(missing=_, first=_):
                return "never"

    rows = [], [1, 2], [0, "a", 3], [0, 1, 2], [1, 2, 3, "b"]
    tables = {}, {"a": 2, "b": 0}, {"b": 0, "c": 0}, {"a": 1, "b": (2,), "c": 3}
    return [sort(each) for each in (*map(Row, rows), *map(Table, tables), Names(), "ab")], notes


def form_match_errors():
    def positional(cls, subject=None):
        match cls() if subject is None else subject:
            case cls(first, second):
                return first, second

    def having(names):
        return lambda: positional(type("Odd", (), {"__match_args__": names, "a": 1}))

    def twice(keys=Point("a", "a")):
        match {"a": 1, "b": 2}:
            case {keys.x: _, keys.y: _}:
                pass

    def lying(size):
        match type("Liar", (list,), {"__len__": lambda _: 2})(range(size)):
            case [a, b] if size != 2:
                pass
            case [a, b, *c]:
                return a, b, c

    return attempts(
        *map(having, [["a"], ("a",), ("a", "a"), ("a", 1), ("a", "b"), ("b", 1)]),
        lambda: positional(len, 1),
        lambda: positional(int),
        lambda: positional(collections.deque),
        twice,
        *[lambda size=size: lying(size) for size in (1, 2, 3)],
    )


def form_match_binds_shared_names_last():
    first = rest = None

    def bind(subject):
        nonlocal first, rest
        global matched
        match subject:
            case [first, 0, *rest] | {"key": first, **rest} as matched if first:
                return "guard held"

    return [(bind(s), first, rest) for s in ([1, 1], [0, 0, 2], {"key": 3, 4: 5})], matched


def form_match_in_a_class_and_in_exec():
    class Holder:
        kind = Point
        match Point(1, True):
            case kind(x, True):
                pass

    own = {}
    exec("match [1, True]:\n case [x, True]: pass", {"__builtins__": {}}, own)
    unreachable = "match [1]:\n case x: pass\n case [y]: pass"
    return Holder.x, own, attempts(lambda: exec(unreachable))


def form_line_of_a_finished_frame():
    frames = []

    def end(how):
        frames.append(sys._getframe())
        if how == "return":
            return
        if how == "raise":
            raise KeyError
        if how == "last":
            frames.copy()

    for how in ("return", "raise", "last", "neither"):
        with contextlib.suppress(KeyError):
            end(how)
    return [frame.f_lineno for frame in frames]


def form_as_many_blocks_as_python_allows():
    c = contextlib.nullcontext()
    with c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c, c:
        return True
