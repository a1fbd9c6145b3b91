"""Wraps `compile`, `exec` and `eval`: sources are kept, and what a run executes has hooks.

An audit hook would see the sources too, but it would slow every `id()`.
"""

import ast
import os
import sys
from collections.abc import Callable
from functools import cache, partial
from types import CodeType, FrameType, FunctionType
from typing import Any

from everypath.languages.python.heap.flags import Unobserved, live
from everypath.languages.python.instrument import origins
from everypath.languages.python.instrument.code_objects import observed
from everypath.languages.python.instrument.functions import instrumenter
from everypath.languages.python.instrument.recovering import FUTURE_FLAGS
from everypath.languages.python.instrument.selection import OUR_FOLDER
from everypath.languages.python.interpreter import FROZEN_DICTS
from everypath.languages.python.memory import footprints, sourceless
from everypath.languages.python.memory.accesses import observe, save_for_undo
from everypath.languages.python.memory.interpreter_records import looking_around
from everypath.languages.python.runtime import current
from everypath.languages.python.sandbox.interception import unwrapped, wrap
from everypath.model.limits import LimitKind

__tracebackhide__ = True

_COMPILE_PARAMETERS = "source", "filename", "mode", "flags", "dont_inherit", "optimize"
_TEXTS = (str, bytes, bytearray, memoryview)
_ADDING_BUILT_INS = "builtins:exec:__builtins__"
_compile = unwrapped(compile)


@cache
def keep_sources() -> None:
    wrap(compile, _hidden(_compiling))
    wrap(exec, _hidden(_executing))
    wrap(eval, _hidden(_executing))


def _hidden(wrapper: Any) -> FunctionType:
    """A warning's `stacklevel` passes over the frames of a file with these words in its name."""
    filename = os.path.join(OUR_FOLDER, "<like importlib._bootstrap>")
    instrumenter.left_alone.add(filename)
    return FunctionType(wrapper.__code__.replace(co_filename=filename), globals())


def _compiling(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    caller = sys._getframe().f_back
    given = dict(zip(_COMPILE_PARAMETERS, args, strict=False)) | kwargs
    flags = given.get("flags", 0)
    inherited = caller.f_code.co_flags & FUTURE_FLAGS if caller else 0
    if inherited and isinstance(flags, int) and not given.get("dont_inherit"):
        flags |= inherited
        if len(args) > 3:
            args = (*args[:3], flags, *args[4:])
        else:
            kwargs["flags"] = flags
    try:
        code = original(*args, **kwargs)
    except BaseException as error:
        _drop_first_frame(error)
        raise
    if type(code) is CodeType and not _compiles_a_file(caller, given["source"], code):
        _keep(given["source"], given["mode"], flags, given.get("optimize", -1), code)
    return code


def _compiles_a_file(caller: FrameType | None, source: object, code: CodeType) -> bool:
    """We read those again when we need them. A run may change the file, though."""
    module = str(dict.get(caller.f_globals, "__name__")) if caller else ""
    if module == "_pytest.assertion.rewrite" or module.startswith("everypath."):
        return True
    is_import = type(source) is bytes and module.endswith(("importlib", "importlib._bootstrap"))
    return is_import and not live.on and os.path.isfile(code.co_filename)


def _keep(source: Any, mode: str, flags: int, optimize: int, code: CodeType) -> None:
    kept = source if isinstance(source, str | ast.AST) else bytes(source)
    with Unobserved():
        origins.keep(origins.Origin(kept, mode, flags, optimize, code))


def _executing(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    caller = sys._getframe().f_back or sys._getframe()
    try:
        function, args = _prepared(original, caller, args, kwargs)
        del caller
        return function(*args, **kwargs)
    except BaseException as error:
        _drop_first_frame(error)
        raise


def _prepared(
    original: Callable[..., Any], caller: FrameType, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[Callable[..., Any], tuple[Any, ...]]:
    """Spell out what Python would take from the caller's frame. It words any error itself."""
    names = ["globals", "locals"][len(args) - 1 :]
    if not 1 <= len(args) <= 3:
        return original, args
    takes_keywords = sys.version_info >= (3, 13)
    source, shared, own = args + tuple(
        [kwargs.pop(n, None) if takes_keywords else None for n in names]
    )
    if shared is None:
        shared = caller.f_globals
        if own is None:
            looking_around(caller)
            own = _locals_of(caller)
    if live.on and isinstance(shared, FROZEN_DICTS) and "__builtins__" in shared:
        if original.__name__ == "exec":
            current.run.cut(LimitKind.UNMODELLED, "exec is given a frozendict for its globals")
        shared, own = dict(shared), shared if own is None else own  # an expression assigns none
    if not isinstance(shared, dict):
        return original, (source, shared, own)
    if live.watching:
        observe(_ADDING_BUILT_INS, footprints.adding, shared, "__builtins__")
    if not dict.__contains__(shared, "__builtins__"):
        if live.on:
            save_for_undo(shared)
        dict.__setitem__(shared, "__builtins__", caller.f_builtins)
    if isinstance(source, _TEXTS) and kwargs.get("closure") is None:
        source = _compiled(source, original.__name__, caller.f_code.co_flags & FUTURE_FLAGS)
    if live.on and type(source) is CodeType and id(source) not in observed:
        source = _with_hooks(source, shared)
        if id(source) in instrumenter.sourceless:
            return partial(sourceless.executing, original), (source, shared, own)
    return original, (source, shared, own)


def _locals_of(frame: FrameType) -> Any:
    """From Python 3.13 a function's `f_locals` writes through, which `exec` does not."""
    own = frame.f_locals
    return dict(own) if type(own).__name__ == "FrameLocalsProxy" else own


def _compiled(text: Any, mode: str, flags: int) -> CodeType:
    text = text if isinstance(text, str) else bytes(text)
    if mode == "eval":
        text = str.lstrip(text, " \t") if isinstance(text, str) else text.lstrip(b" \t")
    code: CodeType = _compile(text, "<string>", mode, flags, True)
    # Outside a run, only the functions that it defines can matter.
    if live.on or CodeType in map(type, code.co_consts):
        _keep(text, mode, flags, -1, code)
    return code


def _with_hooks(code: CodeType, namespace: dict[str, Any]) -> CodeType:
    found = [code]

    def instrument() -> None:
        if not instrumenter.leaves_alone(code, namespace):
            found[0] = instrumenter.executable(code, namespace)

    if code.co_filename not in instrumenter.left_alone:
        current.run.prepare_for(instrument)
    return found[0]


def _drop_first_frame(error: BaseException) -> None:
    """A bare `raise` does not put it back."""
    error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
