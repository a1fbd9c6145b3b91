"""A weak reference takes its callback with it, so its own end conflicts with its object's death.

While the object is held, so is the reference. Those that the standard library makes are left out,
since it drops one only when the callback has nothing left to do.
"""

from typing import Final
from weakref import getweakrefs

from everypath.languages.python.heap import identity
from everypath.languages.python.memory import drops
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import WHOLE
from everypath.model.limits import LimitKind

ENDED: Final = "weakref:ref:the end of a reference with a callback"
_UNKNOWN_ORDER = "an object and a weak reference to it with a callback went in an unknown order"

# By the id of a reference: its object's id, and the number of what that one's death writes.
known: dict[int, tuple[int, int]] = per_run({}, "none")


def hold(held: dict[int, object]) -> None:
    for key, (referent, _) in list(known.items()):
        if referent in held and key not in held:
            found = [each for each in getweakrefs(held[referent]) if id(each) == key]
            if found and type(found[0]) is not identity.Watcher:
                held[key] = found[0]
            else:
                del known[key]


def end_dropped(held: dict[int, object]) -> list[int]:
    """End the held references that the current thread has dropped. Returns their objects' ids."""
    referents = []
    for key, (referent, number) in list(known.items()):
        if key in held and drops.counts_of([key], held) == [identity.ONLY_HELD]:
            referents.append(referent)
            del known[key]
            reference = held.pop(key)
            drops.end(key)
            dropped = drops.keep(held)
            observe(ENDED, tuple, ((number, WHOLE, True),))
            del reference
            identity.sweep()
            drops.give_up(held, dropped)
    return referents


def note_unknown_order() -> None:
    """A thread has dropped both since its last operation."""
    current.run.limit(LimitKind.UNMODELLED, _UNKNOWN_ORDER)
    current.run.doubt_failures(_UNKNOWN_ORDER)
