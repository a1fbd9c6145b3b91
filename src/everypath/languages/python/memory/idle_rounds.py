"""Tells whether a round of a loop did nothing, or nothing but count."""

from collections import deque
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass
from gc import get_referents
from types import CellType
from typing import Any

from everypath.languages.python.heap import identity
from everypath.languages.python.heap.flags import log
from everypath.languages.python.heap.kinds import ATOMS
from everypath.languages.python.runtime import readings
from everypath.languages.python.runtime.counts import SEVERAL_SITES, bounded_sites, updating_sites
from everypath.languages.python.runtime.execution import Execution
from everypath.languages.python.runtime.threads import ThreadState
from everypath.model.accesses import HELD, Access, Site, conflict

_MAX_CONTENTS = 100


class Iteration:
    """Where an iteration of a loop began."""

    __slots__ = (
        "contents", "counters", "first_object", "holds_seen", "idle_before", "joined",
        "last_step", "log_length", "naps", "outside_reads", "segments", "sleeps", "slept",
        "slept_before", "values", "waited",
    )  # fmt: skip

    def __init__(self, run: Execution, thread: ThreadState, values: list[Hashable]) -> None:
        self.values = values
        self.counters = thread.effects, thread.locks_held
        self.holds_seen = thread.holds_seen
        self.outside_reads = thread.outside_reads
        self.sleeps = thread.sleeps
        self.slept = thread.slept
        self.waited = thread.waited
        self.naps = len(thread.naps)
        self.log_length = len(log)
        self.segments = len(run.record.segments)
        self.last_step = len(run.record.steps)
        # If it begins within a step: how many accesses that step has so far.
        is_within = thread.joins_last_step and not run.alone
        self.joined = len(run.record.steps[thread.last_step].accesses) if is_within else None
        self.first_object = identity.next_number()
        self.idle_before = 0
        # How long the one before it slept, if that only counted.
        self.slept_before: int | None = None
        # What the objects held that the one before it changed, by their numbers.
        self.contents: dict[int, Hashable] = {}


@dataclass(slots=True)
class IdleRound:
    # Each with the step at which it was first made. Those of counts are left out.
    reads: dict[Access, int]
    # The locks that it took and released.
    taken: set[int]
    # Its writes of counts, and the sites that read or wrote those.
    counts: tuple[Access, ...]
    counting_sites: frozenset[Site]
    # It changed objects and put them back, which another thread could have seen.
    restores: bool = False


def identities(values: tuple[Any, ...]) -> list[Hashable]:
    return [(id(int), value) if type(value) is int else _identity(value) for value in values]


def _identity(value: Any) -> Hashable:
    if id(type(value := readings.plain(value))) in ATOMS:
        return id(type(value)), value
    return tuple(identities(value)) if type(value) is tuple else identity.object_number(value)


def idle_round(
    run: Execution, began: Iteration, counting: Collection[Site], contents: dict[int, Hashable]
) -> IdleRound | None:
    """None if it had an effect. `counting` has the loop's own sites that only count.

    While a thread that is alone is looked at, `contents` is filled in for its next iteration.
    """
    thread = run.thread
    if began.counters != (thread.effects, thread.locks_held):
        return None
    reads: dict[Access, int] = {}
    taken, written, changed, sites = set(), set(), set(), set()
    counts: dict[Access, None] = {}
    others: list[Access] = []
    for position, access, site in _accesses(run, thread, began):
        owner, part, writes = access
        if (site in updating_sites or site in counting) and site not in bounded_sites:
            sites.add(site)
            if writes and owner < began.first_object:
                counts[access] = None
                continue
        else:
            others.append(access)
        if not writes:
            reads[access] = min(position, reads.get(access, position))
        elif part is HELD:
            taken.add(owner)
        elif owner >= began.first_object:
            written.add(owner)
        elif run.is_looking:
            changed.add(owner)
        else:
            thread.may_spin |= not run.alone
            return None
    for owner, part, _ in list(counts):
        # A count whose read is not recorded may have others that are not.
        if (owner, part, False) in reads and not conflict([(owner, part, True)], others):
            del reads[owner, part, False]
        elif run.is_looking:
            changed.add(owner)
        else:
            thread.may_spin |= not run.alone
            return None
    contents.update({owner: _contents(owner) for owner in changed})
    if not contents.items() <= began.contents.items():
        return None
    if written:
        # What was made, changed and dropped within the iteration left no trace.
        identity.sweep()
        if not written.isdisjoint(
            [*identity.object_numbers.values(), *identity.namespace_numbers.values()]
        ):
            return None
    return IdleRound(reads, taken, tuple(counts), frozenset(sites), bool(contents))


def _contents(number: int) -> Hashable:
    """Those of a small dict, list or cell. For anything else, a value that equals no other."""
    numbers = identity.object_numbers
    value: Any = next((v for key, v in identity.held.items() if numbers.get(key) == number), None)
    if type(value) is CellType:
        return tuple(identities(tuple(get_referents(value))))
    if type(value) in (dict, list, deque) and len(value) <= _MAX_CONTENTS:
        return tuple(identities(tuple(value.items() if type(value) is dict else value)))
    return object()


def _accesses(
    run: Execution, thread: ThreadState, began: Iteration
) -> Iterator[tuple[int, Access, Site]]:
    naps, joined = thread.naps[began.naps :], run.joined_steps
    # Each step ends with what the C calls around the loop touch, which is not the round's doing.
    around = tuple([access for call in thread.inside for access in call])
    if began.joined is not None:
        index = began.last_step - 1
        rest = run.record.steps[index].accesses[began.joined :]
        yield from [(index, access, SEVERAL_SITES) for access in rest]
    for index, step in enumerate(run.record.steps[began.last_step :], began.last_step):
        if step.thread == thread.number and not (naps and any(index in s for s, _ in naps)):
            site = SEVERAL_SITES if joined.get(index) else step.site
            count = len(step.accesses) - len(around)
            own = step.accesses[:count] if step.accesses[count:] == around else step.accesses
            yield from [(index, access, site) for access in own]
    segments = run.record.segments[began.segments - 1 :]
    ends = [*[segment[0] for segment in segments[1:]], len(log)]
    for (start, number, follows), end in zip(segments, ends, strict=True):
        if number == thread.number:
            for index in range(max(start, began.log_length), end):
                if not (naps and any(index in entries for _, entries in naps)):
                    yield follows, log[index][:3], log[index][3]
