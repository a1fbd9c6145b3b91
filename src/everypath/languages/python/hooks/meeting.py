"""A run's first meeting with Python code that has no hooks yet."""

from functools import partial
from inspect import CO_OPTIMIZED
from types import CodeType, FrameType, FunctionType, MethodType
from typing import Any

from everypath.languages.python.heap.flags import Unobserved, live
from everypath.languages.python.inputs import called_by_name
from everypath.languages.python.instrument.code_objects import has_hooks, observed
from everypath.languages.python.instrument.functions import instrumenter, needs_no_hooks, unit_of
from everypath.languages.python.memory import sourceless
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.gil_marks import may_switch_here
from everypath.model.accesses import Site

# The units that runs have entered without hooks, and where the functions begin that had them.
missed_units: set[str] = set()
entered_lines: set[tuple[str, int]] = set()


def meet(function: FunctionType, callee: Any) -> Any:
    """Instrument a function before it is entered. Returns what to call in place of `callee`."""
    code = function.__code__
    if id(code) in observed:
        return callee
    run = current.run
    if code.co_filename in instrumenter.left_alone or _is_left_alone(code, function.__globals__):
        # We cannot see what it changes, so a loop that calls it is no wait.
        run.thread.effects += 1
        return called_by_name(callee) if live.symbolic and type(callee) is MethodType else callee
    if id(code) not in instrumenter.sourceless:
        if (unit := unit_of(code)) not in instrumenter.tried:
            run.needs.files.append(unit)
        run.prepare_for(partial(_instrument, unit, function))
    if id(function.__code__) in observed:
        return callee
    return partial(sourceless.calling, function, callee)


def instrument_now(callables: list[object]) -> None:
    """Code with no hooks is going to call these."""
    for each in callables:
        if type(each) is FunctionType and not _is_left_alone(each.__code__, each.__globals__):
            instrumenter.adopt(each)


def _is_left_alone(code: CodeType, namespace: dict[str, Any]) -> bool:
    with Unobserved():
        return instrumenter.leaves_alone(code, namespace)


def _instrument(unit: str, function: FunctionType) -> None:
    instrumenter.instrument(unit)
    instrumenter.adopt(function)  # it may have been made in this run


@models("builtins", "function")
def _making_function(_site: Site, cls: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`types.FunctionType`. C code may be the first to call its result."""
    function = cls(*args, **kwargs)
    meet(function, function)
    return function


def _is_lazy_value(code: CodeType) -> bool:
    """The code of an annotation, a type alias or a bound, in which only lambdas have hooks."""
    is_function = code.co_flags & CO_OPTIMIZED and not code.co_name.startswith("<")
    return bool(is_function and code.co_names and not has_hooks(code))


def entering(frame: FrameType) -> bool:
    """Code is being entered or resumed. Returns whether it needs no more watching."""
    code, namespace = frame.f_code, frame.f_globals
    if code.co_filename in instrumenter.left_alone:
        return True
    if id(code) in observed:
        if not _is_lazy_value(code):
            entered_lines.add((code.co_filename, code.co_firstlineno))
            return True
        if live.watching and not current.run.alone:
            current.run.rest_on("that no thread changes what an annotation or a type alias reads")
        return False
    if _is_left_alone(code, namespace) or needs_no_hooks(code, namespace):
        return True
    if not live.on:
        return False
    run, unit = current.run, unit_of(code)
    missed_units.add(unit)
    if unit in instrumenter.tried:
        unit = f"{unit} again"  # its function may have been made since the others got their hooks
    if unit in instrumenter.tried or id(code) in instrumenter.sourceless:
        may_switch_here()
        sourceless.entering(frame)
        return False
    run.needs.files.append(unit)
    if not run.over:
        run.start_over()
    # Clean-up and finalizers must go on to their end.
    run.prepare_for(partial(instrumenter.instrument, unit))
    return False
