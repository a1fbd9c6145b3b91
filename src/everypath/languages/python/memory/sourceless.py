"""Python code that has no hooks: its source is gone, or it is a generator that began without them.

It is taken to read and write all that it can reach, in one step. A race on that is a limit.
"""

import dis
import sys
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from gc import get_referents
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR, CO_OPTIMIZED
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FrameType,
    FunctionType,
    MethodType,
    ModuleType,
)
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import (
    Unobserved,
    inherited,
    live,
    log,
    preexisting,
    reentry,
)
from everypath.languages.python.heap.identity import namespace_number, object_number
from everypath.languages.python.heap.kinds import ATOMS, traits_of
from everypath.languages.python.instrument.code_objects import observed, with_nested
from everypath.languages.python.instrument.functions import instrumenter
from everypath.languages.python.memory import callbacks
from everypath.languages.python.memory.accesses import perform
from everypath.languages.python.runtime import current
from everypath.model.accesses import SIZE, WHOLE, Access, Site
from everypath.model.limits import LimitKind

MAX_OBJECTS = 2_000
# The C functions of other modules may need a model, which only a hook could put in their place.
_SELF_CONTAINED = ("builtins", "math", "math.integer", "_operator")
_SUSPENDS = CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR
_FINDING_CLASSES = frozenset(["type", "__class__"])
_NAMING = frozenset("globals vars getattr setattr delattr __dict__".split())


@dataclass(frozen=True, slots=True)
class _Names:
    used: tuple[str, ...]
    stored_variables: frozenset[str]
    stored_attributes: frozenset[str]
    stores_cells: bool
    imports: bool


@cache
def _names(code: CodeType) -> _Names:
    parts = list(with_nested(code))
    with Unobserved():
        instructions = [each for part in parts for each in dis.get_instructions(part)]
    stores = [each for each in instructions if each.opname.startswith(("STORE_", "DELETE_"))]
    return _Names(
        tuple(dict.fromkeys([name for part in parts for name in part.co_names])),
        frozenset([each.argval for each in stores if each.opname.endswith(("GLOBAL", "NAME"))]),
        frozenset([each.argval for each in stores if each.opname.endswith("ATTR")]),
        any(each.opname.endswith("DEREF") for each in stores),
        any(each.opname == "IMPORT_NAME" for each in instructions),
    )


class _Reach:
    """What some code can get at, from its variables and the names in it."""

    def __init__(self, code: CodeType, namespaces: Iterable[Any], values: Iterable[Any]) -> None:
        self.names = _names(code)
        self.written: list[Any] = []
        self.read: list[Any] = []
        # With whether it may be assigned there.
        self.named: list[tuple[dict[str, Any], str, bool]] = []
        self._classes: set[int] = set()
        # Why even a call that races with nothing cannot be vouched for.
        self.doubt = "it imports a module" if self.names.imports else ""
        self._pending = list(values)
        for namespace in namespaces:
            self._look_up(namespace, self.names.stored_variables)
        seen = set()
        while self._pending and not self.doubt:
            value = self._pending.pop()
            if id(type(value)) not in ATOMS and id(value) not in seen:
                seen.add(id(value))
                self._visit(value)
            if len(seen) > MAX_OBJECTS:
                self.doubt = "it can reach too much to follow"

    def _look_up(self, namespace: Any, stored: Container[str]) -> None:
        if not issubclass(type(namespace), dict):
            self._pending.append(namespace)
            return
        if not _NAMING.isdisjoint(self.names.used):
            self.doubt = "it works names out as it runs"
        self.named += [(namespace, name, name in stored) for name in self.names.used]
        self._pending += [dict.get(namespace, name) for name in self.names.used]

    def _visit(self, value: Any) -> None:
        cls, traits, stored = type(value), traits_of(value), self.names.stored_attributes
        if issubclass(cls, ModuleType):
            self._look_up(vars(ModuleType)["__dict__"].__get__(value), stored)
        elif issubclass(cls, type):
            for namespace in _namespaces_of(value):
                self._look_up(namespace, stored)
        elif cls is FunctionType:
            self._look_up(vars(value), stored)  # its own code is watched when it is called
        elif issubclass(cls, BuiltinFunctionType):
            owner = value.__self__
            is_function = isinstance(owner, ModuleType)
            if owner.__name__ not in _SELF_CONTAINED if is_function else _is_opaque(owner):
                self.doubt = f"it may call {value.__name__}()"
            self._pending.append(None if is_function else owner)
        elif cls is not CodeType and cls is not FrameType and not inputs.is_proxy(value):
            if cls is CellType:
                (self.written if self.names.stores_cells else self.read).append(value)
            elif traits.has_attributes or traits.kind not in (kinds.PLAIN, kinds.TUPLE):
                self.written.append(value)
            if traits.kind != kinds.GENERATOR:
                self._visit_parts(value)

    def _visit_parts(self, value: Any) -> None:
        """An assignment to an instance leaves its class as it is."""
        cls, parts = type(value), get_referents(value)
        places = [index for index, part in enumerate(parts) if part is cls]
        if places and _FINDING_CLASSES.isdisjoint(self.names.used):
            del parts[places[0]]
            if id(cls) not in self._classes:
                self._classes.add(id(cls))
                for namespace in _namespaces_of(cls):
                    self._look_up_through_instance(namespace)
        self._pending += parts

    def _look_up_through_instance(self, namespace: dict[str, Any]) -> None:
        for name in self.names.used:
            self.named.append((namespace, name, False))
            if type(member := namespace.get(name)) is FunctionType:
                self._look_up(vars(member), ())  # a bound method's attributes cannot be assigned
            else:
                self._pending.append(member)

    def accesses(self) -> Sequence[Access]:
        accesses: list[Access] = [(object_number(each), WHOLE, False) for each in self.read]
        for each in self.written:
            accesses += [(object_number(each), WHOLE, True), (namespace_number(each), WHOLE, True)]
        for namespace, name, writes in self.named:
            number = object_number(namespace)
            accesses.append((number, name, writes))
            accesses += [(number, SIZE, True)] * (writes and name not in namespace)
        return accesses

    def changed(self) -> list[Any]:
        return self.written + [namespace for namespace, _, writes in self.named if writes]


def _namespaces_of(cls: type) -> list[dict[str, Any]]:
    changeable = [
        each for each in kinds.class_mro(cls) if kinds.class_flags(each) & kinds.HEAP_TYPE
    ]
    return list(map(kinds.class_namespace, changeable))


def _is_opaque(value: object) -> bool:
    return traits_of(value).kind >= kinds.OPAQUE


def calling(function: FunctionType, callee: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`callee` is the function, or a method or an object that leads to it."""
    defaults = *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()
    receiver = callee.__self__ if type(callee) is MethodType else callee
    values = (
        receiver if callee is not function else None,
        function.__closure__,
        *defaults,
        *args,
        *kwargs.values(),
    )
    return _as_one_step(function.__code__, [function.__globals__], values, callee, args, kwargs)


def executing(function: Any, code: CodeType, shared: Any, own: Any, /, **kwargs: Any) -> Any:
    """`exec` or `eval`."""
    return _as_one_step(code, [shared, own], kwargs.values(), function, (code, shared, own), kwargs)


def _as_one_step(
    code: CodeType,
    namespaces: list[Any],
    values: Iterable[Any],
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    if sys.version_info < (3, 12) and code.co_flags & _SUSPENDS:
        _limit(code, "it cannot be seen to resume")
    reach = partial(_Reach, code, namespaces, list(values))
    _account_for(code, reach())
    return perform(_site(code), lambda: reach().accesses(), (), _call, (function, args, kwargs))


def _call(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return function(*args, **kwargs)


def entering(frame: FrameType) -> None:
    """It has been entered or resumed. No thread can be switched here."""
    code, caller = frame.f_code, frame.f_back
    is_announced = caller is not None and caller.f_code is _call.__code__
    own = frame.f_locals
    holders = instrumenter.holders(code)
    if code.co_flags & CO_OPTIMIZED:
        reach = _Reach(code, [frame.f_globals], [*own.values(), *_cells(holders)])
    else:
        reach = _Reach(code, [frame.f_globals, own], ())
    if code.co_freevars and not (holders or is_announced or _runs_inside_its_parent(frame)):
        reach.doubt = "it shares variables with another function"
    _account_for(code, reach)
    if live.watching:
        log.extend([(*access, _site(code)) for access in reach.accesses()])
        if not is_announced:
            reentry.append(partial(_check_calling_back, id(frame), code))


def resuming(generator: Any) -> None:
    """Python 3.11 does not report that by itself."""
    if sys.version_info < (3, 12) and id(generator.gi_code) not in observed:
        frame = generator.gi_frame
        with Unobserved():
            is_watched = frame and not instrumenter.leaves_alone(frame.f_code, frame.f_globals)
        if is_watched:
            entering(frame)


def _runs_inside_its_parent(frame: FrameType) -> bool:
    """Whose reach includes its own."""
    caller = frame.f_back
    return bool(caller and any(each is frame.f_code for each in caller.f_code.co_consts))


def _cells(holders: list[Any]) -> list[CellType]:
    parts = [
        (h.__closure__ or ()) if type(h) is FunctionType else get_referents(h) for h in holders
    ]
    return [each for part in parts for each in part if type(each) is CellType]


def _check_calling_back(frame_id: int, code: CodeType) -> None:
    """What it does after a call of observed code may belong to a later step, which nothing sees."""
    frame: FrameType | None = sys._getframe()
    while frame and not (id(frame) == frame_id and frame.f_code is code):
        frame = frame.f_back
    if frame:
        _limit(code, "it calls other Python code")
    if reentry:
        callbacks.enter()


def _account_for(code: CodeType, reach: _Reach) -> None:
    run = current.run
    run.thread.effects += 1
    if run.over:
        return
    if preexisting and (reach.doubt or not preexisting.isdisjoint(map(id, reach.changed()))):
        run.needs.leaks = True  # its changes cannot be undone
        run.start_over()
    if reach.doubt:
        _limit(code, reach.doubt)
    for name in reach.names.stored_variables | reach.names.stored_attributes:
        run.rebind(name)
        run.rebind(name, inherited)
    if run.is_step(_site(code)):
        message = _message(code, "it races with another thread")
        # It takes no notice of our locks, so whatever came next might be impossible.
        if any(traits_of(each).kind in (kinds.LOCK, kinds.QUEUE) for each in reach.written):
            run.cut(LimitKind.UNMODELLED, message)
        run.limit(LimitKind.UNMODELLED, message)


def _site(code: CodeType) -> Site:
    return f"<no source>:{code.co_qualname}:call()"


def _limit(code: CodeType, reason: str) -> None:
    current.run.limit(LimitKind.UNMODELLED, _message(code, reason))


def _message(code: CodeType, reason: str) -> str:
    what = f"{code.co_qualname}()".replace("<module>()", "code given to exec or eval")
    is_early = code.co_flags & _SUSPENDS and id(code) not in instrumenter.sourceless
    why = "began before it could be observed" if is_early else "has no source"
    return f"{what} {why}, and {reason}"
