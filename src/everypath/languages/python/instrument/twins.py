"""Finds, in instrumented code, the twin of a function's plain code."""

from collections import defaultdict
from inspect import CO_ITERABLE_COROUTINE
from types import CodeType

from everypath.languages.python.instrument.building import CELL_GETTER_MARK
from everypath.languages.python.instrument.code_objects import mark_observed, renamed, with_nested


class Twins:
    def __init__(self, whole: CodeType) -> None:
        self._candidates: dict[object, list[CodeType]] = defaultdict(list)
        for code in with_nested(whole):
            if code is not whole and code.co_varnames != (CELL_GETTER_MARK,):
                self._candidates[_key(code)].append(code)

    def of(self, plain: CodeType) -> CodeType | None:
        matches = self._candidates[_key(plain)]
        matches = [code for code in matches if code.co_qualname == plain.co_qualname] or matches
        if len(matches) == 1:
            return matches[0]
        if not matches or not any(end for *_, end in plain.co_positions()):
            return None
        # Lambdas on one line are told apart by the columns that their instructions come from.
        positions = set(plain.co_positions())
        return min(matches, key=lambda code: len(positions ^ set(code.co_positions())))


def dressed_as(twin: CodeType, old: CodeType) -> CodeType:
    """With the names that the old code may have been given since it was compiled."""
    flags = twin.co_flags | old.co_flags & CO_ITERABLE_COROUTINE
    new = renamed(twin, old.co_filename)
    if (flags, old.co_name, old.co_qualname) != (new.co_flags, new.co_name, new.co_qualname):
        new = new.replace(co_flags=flags, co_name=old.co_name, co_qualname=old.co_qualname)
    mark_observed(new)
    return new


def _key(code: CodeType) -> tuple[object, ...]:
    return code.co_firstlineno, code.co_freevars, code.co_argcount, code.co_kwonlyargcount
