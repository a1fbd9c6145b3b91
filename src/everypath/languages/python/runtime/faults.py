"""Describes an exception that nothing caught."""

import ast
import os
import pickle
import traceback
from contextlib import suppress
from opcode import opname
from types import CodeType, FrameType, TracebackType

from everypath.languages.python.heap import stacks
from everypath.languages.python.heap.reprs import MISSING, show, stored_attribute
from everypath.languages.python.inputs import unpinned
from everypath.languages.python.instrument.functions import instrumenter
from everypath.languages.python.instrument.origins import line_of
from everypath.languages.python.instrument.selection import (
    OUR_FOLDER,
    is_plumbing,
    is_test_runner,
    package_of,
)
from everypath.languages.python.runtime import asserts
from everypath.model.runs import FailureKind, Fault
from everypath.model.traces import Raised

MAX_VALUES = 6
_PACKAGE = os.path.join(OUR_FOLDER, "languages", "python", "")
_MACHINERY = [_PACKAGE + name for name in ("runtime", "heap", "instrument", "observers")]
_MODELS = [_PACKAGE + name for name in ("sync", "world", "world/network", "stdlib")]


def is_ours(error: BaseException) -> bool:
    """Hooks and models raise on the tested code's behalf. The machinery beneath them never does."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    # Python leaves its own frames out of a failed import, so that one seems to end in ours.
    if last is None or isinstance(error, RecursionError | MemoryError | ImportError):
        return False
    code = last.tb_frame.f_code
    folder = code.co_filename.rpartition(os.sep)[0]
    # A model raises by `raise` or by a call, and never means to miss a name.
    operation = opname[code.co_code[last.tb_lasti]]
    if folder in _MODELS:
        return operation.startswith("LOAD_")
    # With `function(*args)`, the machinery only passes the tested code's call on to C.
    return folder in _MACHINERY and operation != "CALL_FUNCTION_EX"


def fault_of(error: BaseException, steps: int) -> Fault:
    name = type(error).__name__
    code, line = origin_of(error)
    # `Failed` is what pytest.fail and pytest.raises raise.
    asserted = isinstance(error, AssertionError) or name == "Failed"
    try:
        text = unpinned(str, error)
    except Exception:
        text = "<exception str() failed>"
    if asserted and code and not text:
        text = line_of(code, line).strip()
    kind = FailureKind.ASSERTION if asserted else FailureKind.EXCEPTION
    where = f"{code.co_filename.rpartition('/')[2] if code else ''}:{line}"
    return Fault(kind, f"{name}: {text}" if text else name, f"{name} at {where}", steps)


def origin_of(error: BaseException) -> tuple[CodeType | None, int]:
    """The code and the line that a report blames."""
    entries = _entries(error)
    shown = [e for e in entries if not is_plumbing(e.tb_frame.f_code.co_filename)] or entries
    return (shown[-1].tb_frame.f_code, shown[-1].tb_lineno) if shown else (None, 0)


def raised_of(error: BaseException, thread: int) -> Raised:
    entries = _entries(error)
    strip_our_frames(error)
    own = [e for e in entries if not package_of(e.tb_frame.f_code.co_filename)]
    last = own[-1:] if isinstance(error, AssertionError) and own else entries[-1:]
    values = dict(_values(last[0].tb_frame, last[0].tb_lineno)) if last else {}
    explanation = asserts.Explanation()
    if entries and isinstance(error, AssertionError):
        explanation = asserts.explanation_of(entries[-1].tb_frame, entries[-1].tb_lineno)
    # What the assert itself saw comes first, and another thread may have changed it since.
    seen = dict(explanation.values)
    pickled = b""
    with suppress(Exception):
        pickled = pickle.dumps(error)
    return Raised(
        thread,
        stacks.stack((entry.tb_frame.f_code, entry.tb_lasti) for entry in entries),
        "".join(traceback.format_exception(error)),
        tuple((seen | values | seen).items())[:MAX_VALUES],
        pickled,
        explanation.lines,
    )


def wait_in_a_circle(holders: dict[int, int | None]) -> bool:
    """Whether some threads each wait for the next, so that no other thread could end the wait."""
    for first in holders:
        thread = holders[first]
        for _ in holders:
            if thread is None or thread == first:
                break
            thread = holders.get(thread)
        # A thread that waits for a lock which it took itself is using it as a signal.
        if thread == first and holders[first] != first:
            return True
    return False


def strip_our_frames(error: BaseException) -> None:
    pending, seen = [error], set()
    while pending:
        current = pending.pop()
        if id(current) in seen:
            continue
        seen.add(id(current))
        kept = None
        for entry in reversed(_entries(current)):
            kept = TracebackType(kept, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
        current.__traceback__ = kept
        pending += filter(None, (current.__cause__, current.__context__))
        if isinstance(current, BaseExceptionGroup):
            pending += current.exceptions


def _entries(error: BaseException) -> list[TracebackType]:
    entries = []
    entry = error.__traceback__
    while entry:
        code = entry.tb_frame.f_code
        # A function that gave way to a model never ran a line of its own.
        name = f"{instrumenter.done.get(code.co_filename)}.{code.co_qualname}"
        is_hidden = stacks.is_ours(code) or is_test_runner(code.co_filename)
        if not is_hidden and name not in instrumenter.modelled:
            entries.append(entry)
        entry = entry.tb_next
    return entries


def _values(frame: FrameType, line: int) -> tuple[tuple[str, str], ...]:
    """The variables and attribute chains on that line which hold plain data."""
    text = line_of(frame.f_code, line).strip()
    try:
        tree = ast.parse(f"{text} pass" if text.endswith(":") else text)
    except SyntaxError:
        return ()
    scope = {**frame.f_globals, **frame.f_locals}
    values = {}
    for node in ast.walk(tree):
        value = _evaluate(node, scope)
        if value is not MISSING and not (shown := show(value)).startswith("<"):
            values[ast.unparse(node)] = shown
    return tuple(values.items())[:MAX_VALUES]


def _evaluate(node: ast.AST, scope: dict[str, object]) -> object:
    if isinstance(node, ast.Name):
        return scope.get(node.id, MISSING)
    if isinstance(node, ast.Attribute) and (owner := _evaluate(node.value, scope)) is not MISSING:
        return stored_attribute(owner, node.attr)
    return MISSING
