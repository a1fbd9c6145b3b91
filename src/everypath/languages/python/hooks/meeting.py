"""A run's first meeting with Python code that has no hooks yet."""

from functools import partial
from types import FrameType, FunctionType
from typing import Any

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import live
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.instrument.entry_monitor import entry_monitor
from everypath.languages.python.instrument.functions import instrumenter
from everypath.languages.python.memory.sourceless import entering_generated
from everypath.languages.python.runtime import current

_instrumented = instrumenter.done
_classified: set[str] = set()


def meet(function: FunctionType, callee: Any) -> Any:
    """Instrument a function's file before the function is entered."""
    filename = function.__code__.co_filename
    run = current.run
    if not instrumenter.knows(filename):
        run.prepare_for(partial(instrumenter.instrument, filename, function))
        run.needs.files.append(filename)
    if live.watching and filename in instrumenter.sourceless:
        entry_monitor.lay([function])  # it may have been made in this run
    if filename not in _instrumented:
        # We cannot see what it changes, so a loop that calls it is no wait.
        run.thread.effects += 1
        if live.symbolic and _needs_plain_values(function):
            return lambda *args, **kwargs: inputs.call(callee, args, kwargs)
    return callee


def _needs_plain_values(function: FunctionType) -> bool:
    """Whether it is in a standard module that is left alone, and hands its arguments on to C."""
    module = str(function.__module__)
    if module == "ast":
        return function.__name__ in ("parse", "literal_eval")
    is_codec = module == "codecs" or module.startswith("encodings.")
    return is_codec or module in ("re", "importlib", "importlib.util")


def entering(frame: FrameType) -> bool:
    """Code is being entered for the first time. Returns whether that needs no more watching."""
    code = frame.f_code
    filename = code.co_filename
    if not instrumenter.knows(filename) and filename not in _classified:
        _classified.add(filename)
        with Unpatched():
            instrumenter.classify(filename, frame.f_globals)
    if filename in instrumenter.sourceless:
        return entering_generated(frame)
    if instrumenter.knows(filename):
        return True
    if live.on:
        current.run.needs.files.append(filename)
        if not current.run.over:
            current.run.start_over()
        # Clean-up and finalizers must go on to their end.
        current.run.prepare_for(partial(instrumenter.instrument, filename))
    return False
