"""Finds what can be done to a sample, by trying every method, form and function on one thread."""

import builtins
import inspect
import itertools
import re
from collections.abc import Callable, Iterator, MappingView
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from random import Random
from textwrap import indent
from types import MappingProxyType
from typing import Any

from pairs import prelude
from pairs.programs import Operation, load
from pairs.samples import Sample, twin

# Only these are searched for functions, so that nothing reaches a file, a process or the terminal.
MODULES = "binascii bisect copy functools heapq itertools json math operator re struct zlib"
FUNCTIONS = """
    collections.Counter collections.OrderedDict collections.deque csv.reader dict.fromkeys
    hashlib.sha256 io.BytesIO pickle.dump pickle.dumps
"""
# The methods of these are tried with the shared object as an argument.
RECEIVERS = (
    "','",
    "b'abc'",
    "[3, 40]",
    "{3, 40}",
    "{3: 0, 40: 0}",
    "frozenset({3, 40})",
    "bytearray(b'ab')",
    "collections.deque([40])",
    "io.BytesIO(b'0123456789')",
)
# They leave the process, run what they are given, change a function of the pool, or tell of
# addresses and allocations.
LEFT_OUT = frozenset(
    """
    breakpoint compile copyright credits eval exec exit help input license open print quit
    load loads load_extension enable_load_extension id hash super aiter anext update_wrapper
    __builtins__ __class__ __class_getitem__ __code__ __del__ __dir__ __doc__ __globals__ __hash__
    __init_subclass__ __module__ __new__ __sizeof__ __subclasshook__ __weakref__ __alloc__
    __firstlineno__ __static_attributes__ buffer_info deepcopy gi_code gi_frame
    """.split()
)
SCALARS = ("0", "1", "-1", "3", "50", "None", "'a'", "'ab'", "b'ab'", "abs", "operator.add")
COLLECTIONS = (
    "[50, 51]",
    "(3, 50, 51, 1)",
    "{1, 3, 50}",
    "{1: 50, 3: 51, 52: 53}",
    "[(1, 50), (52, 53)]",
    "iter([50, 1, 51])",
    "bytearray(b'wxyz')",
)
FEW = ("0", "3", "50", "'a'", "b'ab'", "operator.add")  # for calls with three arguments
# Of one method, form or function: how many lists of arguments are tried in full, and kept.
TRIED, KEPT = 8, 4
LONG = 40  # an iterator with more items than this may have no end
FORMS = [
    line.replace("\\n", "\n")
    for line in Path(__file__).with_name("forms.txt").read_text(encoding="utf-8").splitlines()
    if not line.startswith("#")
]
BOUNDED_FORMS = [form for form in FORMS if re.search(r"next\(|islice|repr|break", form)]

# Does an operation on a new object. Returns the result, the object and a reader of its contents.
Attempt = Callable[[], tuple[Any, Any, Callable[[], Any]]]


@cache
def operations(sample: Sample) -> list[Operation]:
    trial = Trial(sample)
    found = [*trial.members(), *trial.forms()]
    if not sample.is_endless:
        found += trial.functions()
    if sample.base:
        for operation in operations(replace(sample.base, size=sample.size)):
            if operation.changes:
                name, statement = (
                    re.sub(r"\bx\b", "base", text) for text in (operation.name, operation.statement)
                )
                private = (*operation.private, ("base", "base"))
                found.append(Operation(name, statement, private, changes=True))
    return found


@cache
def maker(expression: str) -> Callable[[], Any]:
    return eval(f"lambda: {expression}", vars(prelude))


@cache
def callables() -> dict[str, list[int]]:
    """Each function that may take the shared object, and how many arguments it may have."""
    names = [name for name in dir(builtins) if name.islower()] + FUNCTIONS.split()
    for owner in (*MODULES.split(), *RECEIVERS):
        value = maker(owner)()
        names += [f"{owner}.{name}" for name in getattr(value, "__all__", dir(value))]
    return {
        name: arities(maker(name)())
        for name in names
        if (last := name.rpartition(".")[2]) not in LEFT_OUT
        if not last.startswith("_") and callable(maker(name)())
    }


def arities(function: Callable[..., object]) -> list[int]:
    try:
        signature = inspect.signature(function)
    except ValueError:
        return [1, 2, 3]
    return [count for count in (1, 2, 3) if not raises(signature.bind, *[None] * count)]


def raises(function: Callable[..., object], *arguments: object) -> bool:
    try:
        function(*arguments)
    except Exception:
        return True
    return False


class Trial:
    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.pool = (*SCALARS, *COLLECTIONS, *sample.arguments)
        self.pool += () if sample.is_endless else (twin(sample),)
        self.make = function_of(f"{sample.setup}\nreturn x")
        self.untouched = self.effect(attempt_of(sample, Operation("", "pass")))[1]

    def members(self) -> Iterator[Operation]:
        x = self.make()
        for name in sorted(set(dir(x)) - LEFT_OUT - set(self.sample.left_out)):
            if re.match("_[^_]", name):
                continue
            member = f"x.{name}"
            if callable(getattr(x, name, None)):
                lists = [(), *zip(self.pool), *itertools.product(self.pool, repeat=2)]
                lists += itertools.product(FEW[:3], repeat=3)
                calls = [values for values in lists if self.accepts(member, values)]
                yield from self.best(f"{member}()", f"r = {member}($)", calls)
            elif name != "__dict__":
                for form in (f"r = {member}", f"{member} += 1", f"del {member}"):
                    yield from self.best(form, form, [()])
                yield from self.best(f"{member} = $", f"{member} = $", list(zip(self.pool)))

    def forms(self) -> Iterator[Operation]:
        for form in BOUNDED_FORMS if self.sample.is_endless else FORMS:
            text = form.replace("$$", "b").replace("$", "a") if "$" in form else form
            function = function_of(text, "x, a=0, b=0")
            lists = itertools.product(self.pool, repeat=("$" in form) + ("$$" in form))
            calls = [v for v in lists if not raises(function, self.make(), *self.values(v, None))]
            yield from self.best(form, form, calls)

    def functions(self) -> Iterator[Operation]:
        for name, counts in callables().items():
            calls: list[tuple[str, ...]] = []
            for count in counts:
                if count < 3 or not calls:
                    others = itertools.product(self.pool if count < 3 else FEW, repeat=count - 1)
                    lists = [(*v[:i], "x", *v[i:]) for v in others for i in range(count)]
                    calls += [values for values in lists if self.looks_at_x(name, values)]
            owner, _, method = name.rpartition(".")
            if owner in RECEIVERS:
                kind = type(maker(owner)()).__name__
                form = f"r = $$.{method}($), $$"
                yield from self.best(f"{kind}.{method}(x)", form, [(*v, owner) for v in calls])
            else:
                yield from self.best(f"{name}(x)", f"r = {name}($)", calls)

    def values(self, texts: tuple[str, ...], x: object) -> list[object]:
        return [x if text == "x" else maker(text)() for text in texts]

    def accepts(self, name: str, texts: tuple[str, ...], x: object = None) -> bool:
        x = self.make() if x is None else x
        try:
            function = getattr(x, name[2:]) if name.startswith("x.") else maker(name)()
            result = function(*self.values(texts, x))
            if isinstance(result, Iterator) and result is not x:
                next(result, None)
        except Exception:
            return False
        return result is not NotImplemented

    def looks_at_x(self, name: str, texts: tuple[str, ...]) -> bool:
        """A function that would take any object at all, as `callable` does, reads nothing of it."""
        return self.accepts(name, texts) and not self.accepts(name, texts, object())

    def best(self, name: str, form: str, calls: list[tuple[str, ...]]) -> list[Operation]:
        """A few uses of the form, which differ in what they return or leave behind."""
        Random(name).shuffle(calls)
        calls.sort(key=len)
        spread = calls[:: max(1, len(calls) // TRIED)]
        kept: dict[tuple[str, str], Operation] = {}
        for values in spread:
            operation = self.consuming(fill(name, form, values))
            attempt = attempt_of(self.sample, operation)
            effect = self.effect(attempt)
            is_small = len(effect[1]) <= prelude.LONGEST_OUTCOME
            if is_small and effect == self.effect(attempt) and "Error'>" not in effect[0]:
                kept.setdefault(effect, replace(operation, changes=effect[1] != self.untouched))
        return sorted(kept.values(), key=lambda operation: not operation.changes)[:KEPT]

    def consuming(self, operation: Operation) -> Operation:
        """An iterator or a view does its reading later, so the job goes through it."""
        result, x, _ = attempt_of(self.sample, operation)()
        if isinstance(result, MappingView | MappingProxyType | memoryview):
            ending = "list(r)"
        elif isinstance(result, Iterator) and result is not x:
            is_long = not raises(next, itertools.islice(result, LONG, None))
            ending = "rest(r)" if is_long else "list(r)"
        else:
            return operation
        return replace(operation, statement=f"{operation.statement}; r = {ending}")

    def effect(self, attempt: Attempt) -> tuple[str, str]:
        """The operation's result, and the object's contents after it."""
        result, _, contents = attempt()
        return prelude.describe((), lambda: result), prelude.describe((), contents)


@lru_cache(1)
def attempt_of(sample: Sample, operation: Operation) -> Attempt:
    lines = [sample.setup, "shared, r = x, None", *map(" = ".join, operation.private)]
    lines += ["try:", indent(operation.statement, "    ")]
    lines += ["except Exception as error:", "    r = type(error)"]
    lines += ["x = shared", f"return r, x, lambda: {sample.final}"]
    return function_of("\n".join(lines).replace("#", ""))


def function_of(body: str, parameters: str = "") -> Callable[..., Any]:
    return load(f"def pair({parameters}):\n{indent(body, '    ')}")


def fill(name: str, form: str, values: tuple[str, ...]) -> Operation:
    """Put the last value for $$, if the form has that, and the others for $."""
    texts, private = [], []
    for letter, value in zip("pqst", values, strict=False):
        if value in ("x", *SCALARS):
            texts.append(value)
        else:
            texts.append(f"{letter}#")
            private.append((f"{letter}#", value))
    if "$$" in form:
        form = form.replace("$$", texts.pop())
    return Operation(name, form.replace("$", ", ".join(texts)), tuple(private))
