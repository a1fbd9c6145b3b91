"""Writes down a thread's frames: where each is stopped, and the slots that still matter."""

import builtins
import sys
from contextvars import Context
from functools import _lru_cache_wrapper, partial
from gc import get_referents
from inspect import CO_VARARGS
from threading import Thread
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FrameType,
    FunctionType,
    GeneratorType,
    MethodType,
)
from typing import Any, Final, Literal
from weakref import ref

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import preexisting
from everypath.languages.python.heap.kinds import ATOMS, traits_of, traits_of_class
from everypath.languages.python.memory import finalisers
from everypath.languages.python.memory.folds import Fold
from everypath.languages.python.memory.order_marks import is_plain
from everypath.languages.python.states import frames
from everypath.languages.python.states.bytecode import Stop
from everypath.languages.python.states.frames import Unseen, at_address
from everypath.languages.python.states.walks import lasting
from everypath.languages.python.stdlib.asyncio_tasks import is_task_step
from everypath.languages.python.world.eval_breaker import SafepointFirst

_CALLS: Final = frozenset(["CALL", "CALL_KW", "CALL_FUNCTION_EX"])
# The C code behind these goes straight to a method of one of their operands, or leaves a generator.
_DISPATCHING: Final = frozenset(
    """LOAD_ATTR LOAD_METHOD LOAD_SUPER_ATTR STORE_ATTR DELETE_ATTR BEFORE_WITH BEFORE_ASYNC_WITH
    WITH_EXCEPT_START GET_ITER SEND YIELD_VALUE RESUME RETURN_GENERATOR""".split()
)
_ON_OPERANDS: Final = ("BINARY_SUBSCR", "STORE_SUBSCR", "DELETE_SUBSCR", "BINARY_OP")
_PASSING_ON: Final = frozenset(
    map(id, (getattr, setattr, delattr, hasattr, iter, len, Context.run))
)
_SIMPLE: Final[tuple[type, ...]] = type(iter([])), type(iter(())), type(iter(range(0)))
# These are finalisers, or what those of generators, coroutines and futures call.
_FINALISERS: Final = """__del__ _asyncgen_finalizer_hook _warn_unawaited_coroutine
    call_exception_handler""".split()
# A stream's own finaliser calls the others.
_FINALISING: Final = (*_FINALISERS, "close", "flush")
_KEEPS_LOCALS: Final = sys.version_info < (3, 13)
_next: Final = builtins.next

# Which to look at. "holding" adds to the live ones those that may keep something alive.
Variables = Literal["all", "holding", "live"]
# A frame's code and offset, and the addresses in its slots.
Look = tuple[int, int, list[int]]


def look_at(frame: FrameType, variables: Variables, *, is_suspended: bool = False) -> Look:
    code = frame.f_code
    if frames.is_new(code):
        _make_constants_last(code)
    stop = frames.stop_of(frame)
    slots = frames.slots_of(frame, stop)
    stack = slots[stop.variables :]
    if not is_suspended and (variables != "live" or code.co_name in _FINALISING):
        _check_not_finalising(code, _arguments(code, slots))
    if len(stack) >= stop.before and stop.name not in _DISPATCHING and not is_suspended:
        stack = _without_hidden_state(stop, stack)
    if variables == "live":
        live = [slots[slot] for slot in stop.live]
    elif variables == "holding":
        held = enumerate(slots[: stop.variables])
        live = [
            each if at in stop.live or (each and may_hold(at_address(each))) else 0
            for at, each in held
        ]
    else:
        live = slots[: stop.variables]
    if not code.co_flags & 1:  # a class's body, or a module's, has its variables in a dict
        live += id(frame.f_locals), id(frame.f_globals)
    elif id(frame.f_globals) not in preexisting:
        live.append(id(frame.f_globals))
    if _KEEPS_LOCALS and (variables == "all" or stop.looks_around):
        live.append(frames.namespace_of(frame))
    return lasting(code), stop.offset, live + stack


def _arguments(code: CodeType, slots: list[int]) -> list[Any]:
    """What its parameters hold, in order, even through cells and `*args`."""
    named = code.co_argcount + code.co_kwonlyargcount
    values: list[Any] = []
    for at, address in enumerate(slots[: named + bool(code.co_flags & CO_VARARGS)]):
        found = [at_address(address)] if address else []
        if found and type(found[0]) is CellType:
            found = get_referents(*found)
        values += found[0] if at == named and found and type(found[0]) is tuple else found
    return values


def _check_not_finalising(code: CodeType, arguments: list[Any]) -> None:
    """The caller of a finaliser or a weak reference's callback has operands that are half freed.

    Those that the run was seen to set up are known by their code, and others by their arguments.
    """
    finaliser = traits_of(arguments[0]).member("__del__") if arguments else None
    is_native = finaliser is not None and type(finaliser) is not FunctionType
    is_native = is_native and traits_of(arguments[0]).base.__module__ not in (
        "builtins",
        "_asyncio",
    )
    if code.co_name in _FINALISERS or is_native or getattr(finaliser, "__code__", 0) is code:
        raise Unseen
    if finalisers.is_noted(code) or any(map(_is_dead_reference, arguments)):
        raise Unseen


def check_not_calling_back(frame: FrameType) -> None:
    """For a frame of ours, which may stand between a death and the program's callback."""
    if frames.is_new(frame.f_code):
        _make_constants_last(frame.f_code)
    slots = frames.slots_of(frame, frames.stop_of(frame))
    if any(map(_is_dead_reference, _arguments(frame.f_code, slots))):
        raise Unseen


def _is_dead_reference(value: Any) -> bool:
    return issubclass(type(value), ref) and ref.__call__(value) is None


def may_hold(value: Any) -> bool:
    """Whether it may keep alive something whose death the program can tell."""
    items = value if type(value) is list and value else [value]
    return not all(id(type(each)) in ATOMS or type(each) is Thread for each in items)


def _make_constants_last(code: CodeType) -> None:
    pending = [*code.co_consts, *code.co_names]
    while pending:
        lasting(constant := pending.pop())
        pending += constant if type(constant) is tuple else ()


def _without_hidden_state(stop: Stop, stack: list[int]) -> list[int]:
    """The frame waits for C code, which must have no state but its operands. `sum` has a total."""
    if stop.name in _CALLS:
        function, *operands = [at_address(each) for each in stack[stop.after - 1 :] if each]
        function = function.callee if type(function) is SafepointFirst else function
        if _is_python(function):
            return stack[: stop.after - 1]
        given = operands[0] if stop.name == "CALL_FUNCTION_EX" else operands
        if type(given) in (list, tuple) and _passes_on(function, given):
            return stack
    elif stop.name == "FOR_ITER":
        if _resumes_directly(at_address(stack[stop.before - 1 - (sys.version_info >= (3, 15))])):
            return stack
    elif stop.name in _ON_OPERANDS and traits_of(at_address(stack[stop.before - 2])).base is object:
        return stack
    raise Unseen


def _is_python(function: Any) -> bool:
    """Whether a call of it leaves nothing to do once the function that it enters has returned."""
    while type(function) in (MethodType, partial):
        function = function.__func__ if type(function) is MethodType else function.func
    if issubclass(type(function), type):
        return False
    return FunctionType in (type(function), type(traits_of(function).member("__call__")))


def _passes_on(function: Any, given: Any) -> bool:
    if len(given) == 1 and type(given[0]) is map:
        each, source, *_ = _made_of(given[0])
        if type(each) is MethodType and type(each.__self__) is Fold:
            return each.__self__.function is function and _resumes_directly(source)
    if issubclass(type(function), type):
        return traits_of_class(function).base is object
    if type(function) is _lru_cache_wrapper:  # it keeps only a key, made of the arguments
        return all(map(is_plain, given))
    if is_task_step(function):  # which does the rest only once its coroutine is suspended
        return True
    if function is _next:
        return _resumes_directly(given[0])
    # The call that leaves a `with` block puts the method's object in the method's place.
    if len(given) == 3 and all(each is None for each in given):
        return type(traits_of(function).member("__exit__")) is FunctionType
    owner = function.__self__ if type(function) is BuiltinFunctionType else None
    return id(function) in _PASSING_ON or type(owner) is Context or type(owner) is GeneratorType


def _made_of(iterator: Any) -> Any:
    return iterator.__reduce__()[1]


def _resumes_directly(iterator: Any) -> bool:
    """Whether C keeps nothing of the item that it is in the middle of taking, as `zip` would."""
    if type(iterator) is enumerate:
        return _resumes_directly(_made_of(iterator)[0])
    if type(iterator) is map:
        function, *sources = _made_of(iterator)
        return len(sources) == 1 and _is_python(function) and _resumes_directly(sources[0])
    traits = traits_of(iterator)
    return traits.kind == kinds.GENERATOR or traits.base is object or type(iterator) in _SIMPLE
