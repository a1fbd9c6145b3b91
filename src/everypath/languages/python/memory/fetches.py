"""What a step has read out of shared state. The thread holds that, if only for a moment.

No count shows a reference that is taken and dropped between two operations. It matters only where
the read races with the write that takes the object away, and such a read is a step.
"""

from gc import get_referents
from types import CellType, MemberDescriptorType
from typing import Any

from everypath.languages.python.heap import identity
from everypath.languages.python.heap.kinds import ATOMS, traits_of
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.resources import per_run
from everypath.model.accesses import SIZE

# By thread: its last step that was looked at.
_seen: dict[int, int] = per_run({}, "none")


def since_last_operation(counted: dict[int, int]) -> list[int]:
    """The ids of what the current thread has fetched. `counted` has the numbers of deaths by id."""
    run = current.run
    thread = run.thread
    if _seen.get(thread.number, -1) == thread.last_step:
        return []
    _seen[thread.number] = thread.last_step
    step = run.record.steps[thread.last_step]
    if step.site not in run.plan.racy:
        return []
    fetched = []
    for number, part, writes in step.accesses:
        if not writes:
            fetched += [key for key, own in counted.items() if own == number]  # a weak look
            fetched += [id(each) for each in _values_at(identity.with_number(number), part)]
    return list(filter(counted.__contains__, fetched))


def _values_at(owner: Any, part: Any) -> list[object]:
    cls = type(owner)
    if cls is CellType:
        return get_referents(owner)
    if issubclass(cls, dict) and id(type(part)) in ATOMS:
        return [dict.get(owner, part)]
    if issubclass(cls, dict) and type(part) is tuple:
        return [value for key, value in dict.items(owner) if _is_key(key, part)]
    if issubclass(cls, list) and type(part) is int:
        return list.__getitem__(owner, slice(part, part + 1))
    if type(part) is str and type(slot := traits_of(owner).member(part)) is MemberDescriptorType:
        try:
            return [slot.__get__(owner)]
        except AttributeError:
            pass
    return []


def _is_key(key: Any, part: Any) -> bool:
    if type(key) is tuple:
        return type(part) is tuple and len(key) == len(part) and all(map(_is_key, key, part))
    if id(type(key)) in ATOMS:
        return bool(key == part)
    return bool(part == (SIZE, identity.object_numbers.get(id(key))))
