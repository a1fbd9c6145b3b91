"""Functions with no source file, as from `exec`. They get no hooks, so a call is one step.

What a call may read is worked out from the names in its code. A limit is recorded if one of those
reads races, or if the code may change anything. No thread is switched here.
"""

import sys
from dataclasses import dataclass
from functools import cache
from inspect import CO_OPTIMIZED
from opcode import opname
from types import CodeType, FrameType
from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live, log, preexisting
from everypath.languages.python.heap.identity import namespace_number, object_number
from everypath.languages.python.heap.kinds import ATOMS, traits_of
from everypath.languages.python.heap.reprs import MISSING, stored_attribute
from everypath.languages.python.memory import footprints
from everypath.languages.python.memory.accesses import perform
from everypath.languages.python.runtime import current
from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.limits import LimitKind

# These set up an object that is not shared yet, or are a record's, whose reads the hooks know.
_HARMLESS = frozenset(
    """__init__ __new__ __create_fn__ __repr__ __eq__ __ne__ __lt__ __le__ __gt__ __ge__
    __hash__""".split()
)
_NAMED_TUPLE_MAKER = ("_tuple_new",)
_CHANGING_OPERATIONS = frozenset(
    """STORE_ATTR STORE_GLOBAL STORE_SUBSCR STORE_SLICE STORE_DEREF DELETE_ATTR DELETE_GLOBAL
    DELETE_SUBSCR BEFORE_WITH LOAD_SPECIAL""".split()
)
_CHANGING_NAMES = frozenset(
    """append appendleft extend insert pop popleft popitem remove discard add clear update sort
    reverse setdefault setattr delattr acquire release""".split()
)
# Code with none of these, and no built-in, only passes its arguments on.
_LOOKING = "ATTR METHOD BINARY ITER CONTAINS UNPACK _IF_ COMPARE FORMAT".split()
_DEPTH = 4
# Python 3.11 monitors entries only in functions, so the code that these run is never seen.
UNSEEN_EVALUATORS = (eval, exec) if sys.version_info < (3, 12) else ()
# These only define the methods of a new class.
_DEFINERS = ("collections:", "dataclasses:")


@dataclass(frozen=True, slots=True)
class _Summary:
    changes: bool
    looks: bool


@cache
def _summary(code: CodeType) -> _Summary:
    operations = {opname[byte] for byte in code.co_code[::2]}
    changes = operations & _CHANGING_OPERATIONS or _CHANGING_NAMES.intersection(code.co_names)
    looks = any(part in operation for operation in operations for part in _LOOKING)
    return _Summary(bool(changes), looks)


def entering_generated(frame: FrameType) -> bool:
    """Returns whether this code needs no more watching."""
    code = frame.f_code
    if code.co_name in _HARMLESS or code.co_names == _NAMED_TUPLE_MAKER:
        return True
    if live.watching:
        site = f"{code.co_filename}:{code.co_qualname}:generated()"
        summary = _summary(code)
        if summary.changes or site in current.run.plan.racy:
            what = f"{code.co_qualname}()".replace("<module>()", "code given to exec or eval")
            message = f"{what} has no source file, so it ran as one step"
            current.run.limit(LimitKind.UNMODELLED, message, frame.f_back)
        else:
            log.extend([(*access, site) for access in _reads(frame, summary)])
    return False


def initialising(site: Site, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A dataclass's `__init__`, called on an object that may be shared already, as to reset it."""
    owner = method.__self__
    if id(owner) in preexisting:
        for name in method.__code__.co_names:
            current.run.undo.save_attribute(owner, name)
    return perform(site, _writing_fields, (owner,), method, args, kwargs)


def _writing_fields(owner: Any) -> list[Access]:
    return [(namespace_number(owner), WHOLE, True)]


def note_evaluation(site: Site) -> None:
    if live.watching and not site.startswith(_DEFINERS):
        message = "code given to exec or eval has no source file, so it ran as one step"
        current.run.limit(LimitKind.UNMODELLED, message)


def _reads(frame: FrameType, summary: _Summary) -> list[Access]:
    names, namespace = frame.f_code.co_names, frame.f_globals
    accesses: list[Access] = [(object_number(namespace), name, False) for name in names]
    if not summary.looks and frame.f_builtins.keys().isdisjoint(names):
        return accesses
    level, own = list(map(namespace.get, names)), frame.f_locals
    if frame.f_code.co_flags & CO_OPTIMIZED:
        level += own.values()
    elif type(own) is dict:
        level += map(own.get, names)
    for _ in range(_DEPTH):
        owners = {id(owner): owner for owner in level if id(type(owner)) not in ATOMS}
        level = []
        for owner in owners.values():
            traits = traits_of(owner)
            if kinds.TUPLE <= traits.kind <= kinds.BUFFER and traits.kind != kinds.RECORD:
                accesses += footprints.using(owner, ((owner, footprints.READS_DEEPLY),))
            if traits.has_attributes and traits.kind != kinds.LOCAL:
                accesses += [(namespace_number(owner), name, False) for name in names]
                values = [stored_attribute(owner, name) for name in names]
                level += [value for value in values if value is not MISSING]
    return accesses
