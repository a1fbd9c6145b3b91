"""The safepoints at which CPython runs a signal's handler, or hands the GIL to another thread.

They are the start of a function, the resumption of a generator, the return of a call that is not
made inline, and the jump back in a loop. Only a run with signals or with the GIL has these hooks.
A handler may raise, so each is at its exact place. Unlike the collector's, in
`runtime/safepoints.py`, they cannot be worked out afterwards.
"""

import builtins
import sys
from _signal import SIG_BLOCK, pthread_sigmask  # type: ignore[import-not-found]
from collections.abc import Callable, Iterable
from functools import partial
from opcode import opname
from sys import _getframe
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, MethodType
from typing import Any, Final

from everypath.languages.python.heap import stacks
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.kinds import traits_of, traits_of_class
from everypath.languages.python.instrument.expressions import SUPER_ATTRIBUTE
from everypath.languages.python.memory import interpreter_records
from everypath.languages.python.memory.declining import DECLINED
from everypath.languages.python.memory.gil_keepers import call_keeps_gil
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.gil_marks import keeping_gil, may_switch_here, releasing_gil
from everypath.languages.python.runtime.interrupts import EVERY_SAFEPOINT
from everypath.languages.python.runtime.resources import per_run
from everypath.languages.python.sync.claims import is_in_handler
from everypath.languages.python.world import handler_jumps
from everypath.languages.python.world.signal_delivery import ASYNCHRONOUS, signals
from everypath.model.accesses import Site

_BUILT_INS: Final = vars(builtins)
# They look at their caller's frame, so none of ours may lie between.
_SEEING_THE_CALLER: Final = frozenset(
    """vars dir locals globals eval exec compile __import__ __new__ warn _getframe
    _getframemodulename""".split()
)
# Modelled functions whose own code calls nothing.
_WITHOUT_CALLS: Final = ("Event.is_set", "Thread.daemon", "Thread.native_id")
_FRAME_FIELDS: Final = frozenset("f_back f_code f_globals f_lasti f_lineno f_locals".split())
_NAMES: Final = ("__qualname__", "__module__")
_BETWEEN_JUMPS: Final = ("EXTENDED_ARG", "TO_BOOL", "PRECALL", "CALL", "NOP")
_usual: dict[str, Any] = {}
# By the id of the code, which is kept alive. Its hash would take too long.
_spreads: dict[int, tuple[set[int], CodeType]] = {}
# The frames and loops that are on their way from a `continue` to the loop's start.
_continuing: set[tuple[int, int]] = per_run(set())


def begin_run() -> None:
    run = current.run
    for number in pthread_sigmask(SIG_BLOCK, ()):  # by an import or a wider fixture
        run.main.signal_mask |= 1 << number
    if run.is_on(ASYNCHRONOUS):
        run.interrupts = state = signals()
        run.once_over.append(state.find_conflicts)
    if run.interrupts or run.has_gil:
        _usual.update({name: _BUILT_INS[name] for name in _WITH_SAFEPOINTS})
        _BUILT_INS.update(_WITH_SAFEPOINTS)


def end_run() -> None:
    _BUILT_INS.update(_usual)
    _usual.clear()
    handler_jumps.end_run()


def _safepoint() -> None:
    may_switch_here()
    if live.on and (run := current.run).thread is run.main and run.interrupts and not run.over:
        run.interrupts.at_safepoint()
        may_switch_here()  # the look for signals was a step


def _has_safepoints() -> bool:
    """Whether they matter in the running thread. Only the main one runs handlers."""
    return live.on and (live.gil or current.run.thread is current.run.main)


class _Entry:
    """Every function starts by testing this."""

    def __bool__(self) -> bool:
        frame = _getframe(1)
        if live.on and is_in_handler() and _may_ask_where(frame):
            current.run.turn_on(EVERY_SAFEPOINT)
        if frame.f_code.co_name != "<genexpr>":  # that tests it in mid-round
            _safepoint()
        return bool(_usual["@reentry"])


def _may_ask_where(frame: FrameType) -> bool:
    """Whether it may look at the frames that a handler interrupted. Logging wants its caller."""
    is_logging = frame.f_globals.get("__name__") == "logging"
    return not is_logging and not _FRAME_FIELDS.isdisjoint(frame.f_code.co_names)


def _resumed(value: Any) -> Any:
    _usual["@resumed"](None)
    _safepoint()
    return value


def _call(function: Any, site: Site) -> Any:
    callee, caller = _usual["@call"](function, site), _getframe(1)
    if function is locals:
        interpreter_records.looking_around(caller)
    if not _has_safepoints():
        return callee
    if stacks.is_ours(caller.f_code):  # it stands for C code, or is within a model's own mark
        is_modelled = live.gil and callee is not function and not _may_see_caller(function, callee)
        return _marked(function, callee) if is_modelled else callee
    if function is super and SUPER_ATTRIBUTE in site and sys.version_info >= (3, 12):
        return callee
    if _is_inline(function, caller):
        return SafepointFirst(callee) if live.gil and not call_keeps_gil(function) else callee
    if _may_see_caller(function, callee):
        return SafepointFirst(callee)
    wrapper = partial(_then_safepoint, _marked(function, callee))
    if type(callee) is FunctionType or type(callee) is MethodType:
        # An error in `f(**keywords)` names it.
        vars(wrapper).update({name: getattr(callee, name, "") for name in _NAMES})
    return wrapper


def _call_to_make_class(function: Any, site: Site) -> Any:
    callee = _usual["@call_to_make_class"](function, site)
    return SafepointFirst(callee) if _has_safepoints() else callee


def _marked(function: Any, callee: Any) -> Any:
    """With the GIL, the operations of the call need to know whether it is kept throughout."""
    if not live.gil:
        return callee
    return partial(keeping_gil if call_keeps_gil(function) else releasing_gil, callee)


def _may_see_caller(function: Any, callee: Any) -> bool:
    if type(function) is BuiltinFunctionType:
        return callee is function or function.__name__ in _SEEING_THE_CALLER
    if not issubclass(type(function), type):
        return False
    base = traits_of_class(function).base
    is_named_after_caller = base.__module__ == "typing" or base.__name__ == "sentinel"
    return issubclass(function, super | type) or is_named_after_caller


def _is_inline(function: Any, caller: FrameType) -> bool:
    is_method = type(function) is MethodType
    if type(function.__func__ if is_method else function) is not FunctionType:
        return False
    is_spread = caller.f_lasti in _spreading(caller.f_code)
    return not is_spread or (sys.version_info >= (3, 12) and not is_method)


def _spreading(code: CodeType) -> set[int]:
    """The offsets within the hooks of calls like `f(*args)`, which have their call's position."""
    if id(code) not in _spreads:
        places = list(code.co_positions())
        operations = zip(code.co_code[::2], places, strict=True)
        wanted = {place for each, place in operations if opname[each] == "CALL_FUNCTION_EX"}
        _spreads[id(code)] = {2 * at for at, place in enumerate(places) if place in wanted}, code
    return _spreads[id(code)][0]


def _then_safepoint(callee: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    result = callee(*args, **kwargs)
    if result is not DECLINED:
        _safepoint()
    return result


class SafepointFirst:
    """For a call that a handler commutes with. It leaves no frame between caller and callee."""

    __slots__ = ("callee",)

    def __init__(self, callee: Callable[..., Any]) -> None:
        self.callee = callee

    @property
    def __call__(self) -> Callable[..., Any]:
        _safepoint()
        return self.callee

    def __del__(self) -> None:
        """The caller drops it as the call returns."""
        may_switch_here()


def _model(site: Site) -> Any:
    model = _usual["@model"](site)
    if not _has_safepoints() or site.endswith(_WITHOUT_CALLS):
        return model
    # It stands for Python code, which has safepoints all through.
    return partial(_then_safepoint, partial(releasing_gil, model) if live.gil else model)


def _context(manager: Any, site: Site) -> Any:
    guard = _usual["@context"](manager, site)
    if not _has_safepoints():
        return guard
    methods = [*map(traits_of(manager).member, ("__enter__", "__exit__"))]
    if guard is not manager:
        pairs = zip(methods, (guard.__enter__, guard.__exit__), strict=True)
        return _Block(*[_marked(*pair) for pair in pairs], is_native=True)
    are_functions = [type(each) is FunctionType for each in methods]
    # Python's own `__exit__` is called inline only since 3.14.
    if not all(traits_of(each).member("__get__") for each in methods) or (
        all(are_functions) and sys.version_info >= (3, 14)
    ):
        return guard
    bound = [_marked(each, each.__get__(manager, type(manager))) for each in methods]
    return _Block(*bound, is_native=not are_functions[0])


class _Block:
    """The call that leaves a `with` block is an ordinary one, unless the block has raised."""

    __slots__ = ("_enter", "_exit")

    def __init__(
        self, enter: Callable[[], Any], exit_: Callable[..., Any], *, is_native: bool
    ) -> None:
        # In this release alone, a handler that raises can leave a lock held as its block begins.
        is_exposed = is_native and sys.version_info[:2] == (3, 14)
        self._enter, self._exit = partial(_then_safepoint, enter) if is_exposed else enter, exit_

    @property
    def __enter__(self) -> Callable[[], Any]:
        return self._enter

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> Any:
        result = self._exit(kind, error, traceback)
        if kind is None:
            _safepoint()
        else:
            handler_jumps.watch(depth=2)
        return result


class _Rounds:
    """What a `for` loop or a comprehension goes through."""

    __slots__ = ("_has_begun", "_iterator", "_maker")

    def __init__(self, source: Iterable[Any], maker: CodeType) -> None:
        self._iterator, self._has_begun, self._maker = iter(source), False, maker

    def __iter__(self) -> "_Rounds":
        return self

    def __next__(self) -> Any:
        # A generator expression is a function that has just started, as is a comprehension in 3.11.
        if self._has_begun or _getframe(1).f_code is not self._maker:
            _safepoint()
        self._has_begun = True
        return next(self._iterator)


def _rounds(source: Any) -> Any:
    """In any thread, since a generator may be handed to the main one."""
    return _Rounds(source, _getframe(1).f_code) if live.on else source


def _passed_test() -> bool:
    """Before 3.14 a `while` has a copy of its test after the body, and jumps back from that."""
    frame = _getframe(1)
    if _has_safepoints() and _jumps_back(frame.f_code, frame.f_lasti):
        _safepoint()
    return True


def _jumps_back(code: CodeType, offset: int) -> bool:
    names = [opname[each] for each in code.co_code[offset + 2 : offset + 100 : 2] if each]
    return any("BACKWARD" in name for name in [n for n in names if n not in _BETWEEN_JUMPS][:2])


def _continue(loop: int) -> None:
    """The jump comes only once the blocks around the `continue` have been left."""
    if _has_safepoints():
        _continuing.add((id(_getframe(1)), loop))


def _land(loop: int) -> None:
    if (key := (id(_getframe(1)), loop)) in _continuing:
        _continuing.remove(key)
        _safepoint()


HOOKS: Final[dict[str, Any]] = {
    "has_safepoints": False,
    "safepoint": _safepoint,
    "class_safepoint": lambda: None,
    "passed_test": _passed_test,
    "continue": _continue,
    "land": _land,
    "handling": handler_jumps.watch,
    "rounds": lambda source: source,
}
_WITH_SAFEPOINTS: Final = {
    "@has_safepoints": True,
    "@class_safepoint": _safepoint,
    "@reentry": _Entry(),
    "@resumed": _resumed,
    "@call": _call,
    "@call_to_make_class": _call_to_make_class,
    "@model": _model,
    "@context": _context,
    "@rounds": _rounds,
}
