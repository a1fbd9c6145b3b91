"""Names: globals, cells, class bodies, private names, and looking at frames."""

import collections
import inspect
import sys
import traceback
import warnings

from tracing import Notes, attempts

counter, row, shadowed = 0, [], "global"


def form_globals():
    global counter, row, made, os, defined, Defined, caught, walrus, looped, matched, entered
    counter += 1
    row += [counter]
    made, *row = row * 2
    import os

    def defined():
        pass

    class Defined:
        pass

    try:
        raise KeyError
    except KeyError as caught:
        pass
    [walrus := x for x in "ab"]
    for looped in "cd":
        pass
    match [1]:
        case [matched]:
            pass
    with memoryview(b"") as entered:
        pass
    values = counter, row, made, walrus, looped, matched, defined.__qualname__, Defined.__qualname__
    del made, os, defined, Defined, walrus, looped, matched, entered
    return values, attempts(lambda: made, lambda: caught), sorted(locals())


def form_absent_globals():
    def add():
        global absent
        absent += 1

    def delete():
        global absent
        del absent

    def shadow_a_builtin():
        global abs
        abs = len
        try:
            return abs("ab")
        finally:
            del abs

    errors = attempts(add, delete)
    return errors, [error.name for error, *_ in errors], shadow_a_builtin(), abs(-1)


def form_cells():
    count, items = 0, []

    def bump():
        nonlocal count, items
        count += 1
        items += [count]

        def deeper():
            nonlocal count
            count, old = count * 10, count
            return old

        return deeper()

    functions = []
    for index in range(2):
        functions.append(lambda fixed=index: (fixed, index))
    return bump(), bump(), count, items, [f() for f in functions], bump.__code__.co_freevars


def form_empty_cells():
    def read():
        return late

    def add():
        nonlocal late
        late += 1

    def delete():
        nonlocal late
        del late

    def own():
        lambda: mine
        mine += 1

    def own_read():
        lambda: mine
        mine = mine

    before = attempts(read, add, delete, own, own_read)
    late = 1
    return before, attempts(read, add, delete, read)


def form_a_parameter_that_is_a_cell():
    def change(value, *rest, **more):
        peek = lambda: (value, rest, more)
        value, rest, more = rest, more, value
        return peek(), sorted(locals())

    return change(1, 2, a=3)


def form_class_bodies():
    shadowed = enclosing = "function"

    class Body:
        seen = shadowed, enclosing
        shadowed = "class"
        again = shadowed
        inside = [shadowed for _ in shadowed[:1]]
        lazily = list(enclosing for _ in again[:1])
        note: int = 1
        for index in range(2):
            while index:
                index -= 1
        del index

        def method(self, default=shadowed):
            return default, shadowed

    class Changing:
        nonlocal enclosing
        enclosing = "changed"

    values = Body.seen, Body.again, Body.inside, Body.lazily, Body().method(), enclosing
    return values, Body.__annotations__, [name for name in vars(Body) if name[0] != "_"]


class Private:
    __shared = 1

    def use(self, __argument=2):
        global __global
        self.__own = __local = __global = 3
        self.__own += self.__shared
        __global += 1

        def inner():
            nonlocal __local
            __local += __argument

        inner()
        __rounds = 0
        while __rounds < 2:
            __rounds += 1
            if __rounds == 2:
                __late = 1
        names = sorted(locals()), dict(vars(self)), globals()["_Private__global"], __local
        del self.__own, __global
        return names, dict(__keyword=1), attempts(lambda: self.__own, lambda: __absent)

    class __Inner:
        def name(self):
            self.__x = self.__y__ = 1
            return vars(self)


class ___:
    def name(self):
        self.__x = 1
        self.__x += 1
        return vars(self)


def form_private_names():
    return Private().use(), Private._Private__Inner().name(), ___().name()


def form_locals():
    a, b = 1, [2]
    peek = lambda: a
    a += 1
    for c in b:
        while b:
            d = b.pop()
    names = sorted(locals()), sorted(vars()), dir(), sorted(sys._getframe().f_locals)
    exec("b.append(a + c)")
    return names, eval("a, b, d"), globals()["__name__"]


def form_frames():
    def caller():
        frame = inspect.currentframe().f_back
        return frame.f_code.co_name, frame.f_lineno

    class Watching:
        @property
        def asker(self):
            return sys._getframe(1).f_code.co_name

        def __init__(self):
            self.maker = sys._getframe(1).f_code.co_name

    return caller(), Watching().asker, Watching().maker


def form_formatting_a_traceback():
    try:
        1 / 0
    except ZeroDivisionError:
        return traceback.format_exc()


def form_classes_know_where_they_were_made():
    class Meta(type):
        def __new__(cls, name):
            return super().__new__(cls, name, (), {})

    made = type("A", (), {}), collections.namedtuple("B", "x"), Meta.__new__(Meta, "C")
    return [cls.__module__ for cls in made]


def form_a_warning_names_the_caller():
    def old():
        warnings.warn("old", DeprecationWarning, stacklevel=2)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        old()
    return [(warning.filename, warning.lineno) for warning in caught]


def form_definitions():
    notes = Notes()

    @notes(1, lambda f: notes(6, f))
    @notes(2, lambda f: notes(5, f))
    def function(a: int = notes(3), *, b: "text" = notes(4)) -> None:
        """Its own words."""

    def undocumented():
        f"no docstring"

    async def coroutine():
        "Awaited."

    described = [(f.__qualname__, f.__doc__) for f in (function, undocumented, coroutine)]
    return notes, described, str(inspect.signature(function)), function(), function.__closure__


def form_recursion():
    def depth(n):
        return n and 1 + depth(n - 1)

    def endless():
        endless()

    try:
        endless()
    except RecursionError:
        return depth(800)


def form_variables_of_a_comprehension_that_closures_share():
    n = "outer"
    late = [lambda: (n, rest) for n, *rest in ("ab", "cd") if (lambda: n)()]
    lazy = {n: (n + m for m in "xy") for n in "ab" for _ in range(2)}

    class Table:
        rows = [[lambda: (i, j) for j in range(i)] for i in range(3)]

    called = [function() for row in (late, *Table.rows) for function in row]
    return n, called, [list(each) for each in lazy.values()], list((lambda: n)() for n in "ab")


def form_annotations_with_functions_in_them():
    size = 1

    def function(first: (lambda: size), *rest: [size for _ in "ab"]) -> str(size):
        unevaluated: 1 / 0 = 2

    class Form:
        kind = int
        field: (kind, lambda: size)

    size = 2
    given, (kind, later) = function.__annotations__, Form.__annotations__["field"]
    return given["first"](), given["rest"], given["return"], kind, later()
