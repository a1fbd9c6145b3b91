"""The state of a whole run, as a key that is equal for runs which can go on in the same ways.

Threads that nothing tells apart are put in the order of their own descriptions, so that states are
equal if they differ only in which thread is which. Those with the same description are *twins*.
"""

import marshal
from _blake2 import blake2b
from collections.abc import Iterable
from itertools import chain
from typing import Any

from everypath.languages.python.heap.flags import preexisting
from everypath.languages.python.heap.identity import FILES, object_numbers
from everypath.languages.python.heap.kinds import class_namespace
from everypath.languages.python.memory import deaths, interpreter_records, iteration, set_order
from everypath.languages.python.runtime import lessons, lost_time, resources
from everypath.languages.python.runtime.execution import Execution
from everypath.languages.python.runtime.resources import Resource
from everypath.languages.python.runtime.threads import ThreadState
from everypath.languages.python.sandbox.phases import sandbox
from everypath.languages.python.states.describers import describers
from everypath.languages.python.states.frames import Unseen, at_address
from everypath.languages.python.states.locations import Locations
from everypath.languages.python.states.openings import Opening
from everypath.languages.python.states.stacks import Variables
from everypath.languages.python.states.threads import looks_of
from everypath.languages.python.states.walks import Walk, lasting
from everypath.languages.python.sync.threads import Life
from everypath.model.states import Guide


class Survey(Locations):
    """Making one raises `Unseen` if some of the state cannot be seen."""

    def __init__(self, run: Execution, opening: Opening, guide: Guide, unordered: set[int]) -> None:
        super().__init__()
        self.run, self._opening, self.unordered = run, opening, unordered
        self.keeps_names = guide.knows(lessons.THREADS_ARE_NAMED)
        self.keeps_targets = guide.knows(lessons.TARGETS_ARE_READ)
        self._may_have_long_timers = guide.knows(lessons.HAS_LONG_TIMERS)
        self.variables: Variables = "holding" if run.tracks_deaths else "live"
        if guide.knows(lessons.FRAMES_ARE_READ):
            self.variables = "all"
        self._find_models()
        self.looks = {
            each: looks_of(each, self.variables, is_current=each is run.thread)
            for each in run.threads
        }
        # By thread: the codes of the groups in no order that it is in.
        self._bags: dict[ThreadState, list[int]] = {each: [] for each in run.threads}
        walk = Walk(self, describers, None)
        try:
            head = walk.one(run.main), self._outside_threads(walk)
            walk.finish()
            descriptions, bags = self._order_threads(walk)
        finally:
            walk.survey = None  # a cycle would keep the test's objects alive
        self._check_watched_objects()
        marks = self._stamps(), self._stale_counts()
        self.key = _digest((head, walk.records, descriptions, bags, marks))

    def opaque(self, value: object) -> object:
        self.run.teach(lessons.HAS_OPAQUE_OBJECTS)
        return self._opening.describe(value)

    def bag(self, walk: Walk, group: object, members: list[Any]) -> object:
        """The description of a group in no order, if it is one of threads."""
        states = [self.states[id(each)] for each in members if id(each) in self.states]
        if walk.is_tentative or self.keeps_names or len(states) < len(members):
            return None
        for state in states:
            self._bags[state].append(walk.one(group))
        return "threads"

    def _find_models(self) -> None:
        # By an object's address: its models, or its thread. The others go the other way.
        self.resources: dict[int, list[Resource]] = {}
        self.states: dict[int, ThreadState] = {}
        self.subjects: dict[int, int] = {}
        self.instances: dict[ThreadState, object] = {}
        for number, resource in resources.all_in_run():
            if address := self.addresses.get(number):
                if type(resource) is not Life:
                    self.resources.setdefault(address, []).append(resource)
                    self.subjects[id(resource)] = address
                elif resource.state:
                    self.states[address] = resource.state
                    self.instances[resource.state] = at_address(address)

    def _outside_threads(self, walk: Walk) -> object:
        """What the run has done to files and older objects, and what its models keep."""
        run = self.run
        if self._opening.has_changed(FILES):
            raise Unseen
        # Nothing leads from a class to its subclasses, so they are known as files are.
        lists_classes = interpreter_records.are_subclasses_listed()
        if lists_classes and self._opening.has_changed(object_numbers.get(id(type), FILES)):
            raise Unseen
        if resources.plain_tables("settled") != self._opening.tables:
            raise Unseen
        has_past = sandbox.is_written or lists_classes or any(self._opening.tables)
        changes = [(lasting(owner), name, owner, now) for owner, name, now in run.undo.changes()]
        changed = [
            (code, name, walk.one(now) if name else describers.of(type(owner))(walk, owner))
            for code, name, owner, now in sorted(changes, key=lambda change: change[:2])
        ]
        places = sorted([(code, name, _place_in(owner, name)) for code, name, owner, _ in changes])
        older = {lasting(at_address(at)): at for at in self.resources if at in preexisting}
        modelled = [(code, walk.of(self.resources[older[code]])) for code in sorted(older)]
        counts = [(lasting(at_address(at)), repr(copy)) for at, copy in iteration.counters.items()]
        tables = resources.plain_tables(), set_order.chosen_orders(), sorted(counts)
        return (
            has_past and self._opening.way,
            changed,
            places,
            modelled,
            tables,
            walk.of(run.roots()),
            run.clock.state(may_have_long_timers=self._may_have_long_timers),
            lost_time.count(),
        )

    def _order_threads(self, walk: Walk) -> tuple[list[bytes], list[list[int]]]:
        """Those that the walk has met come first. Returns the rest's descriptions, and the bags."""
        threads, twins = self.run.threads, {}
        apart = self._describe_others(walk)
        firsts: dict[object, ThreadState] = {}
        for description, own, thread in apart:
            places = enumerate(own.met, 1)
            self.own_codes.update({id(value): (thread.number, code) for code, value in places})
            twins[thread] = firsts.setdefault((description, *self._bags[thread]), thread)
        # They keep what they met alive, and so each address its own.
        self.codes, self._met = walk.codes, [walk.met, *[own.met for _, own, _ in apart]]
        order = sorted(set(threads) - twins.keys(), key=lambda thread: walk.codes[id(thread)])
        order += twins
        self.ranks = list(map(order.index, threads))
        self.kinds = [self.ranks[twins.get(each, each).number] for each in threads]
        return [each[0] for each in apart], [self._bags[each] for each in order]

    def _describe_others(self, walk: Walk) -> list[tuple[bytes, Walk, ThreadState]]:
        """Each thread that nothing leads to, on its own. What they share joins the walk first."""
        loose = [each for each in self.run.threads if id(each) not in walk.codes]
        if self.keeps_names:
            walk.of(loose)
        loose.sort(key=lambda thread: [look[:2] for look in self.looks[thread]])
        shared = _shared([chain(*[look[2] for look in self.looks[each]]) for each in loose])
        while True:
            walk.at(shared)
            walk.finish()
            loose = [each for each in loose if id(each) not in walk.codes]
            apart = [self._describe_alone(walk, each) for each in loose]
            apart.sort(key=lambda each: (each[0], self._bags[each[2]]))
            if not (shared := _shared([map(id, own.met) for _, own, _ in apart])):
                return apart

    def _describe_alone(self, base: Walk, thread: ThreadState) -> tuple[bytes, Walk, ThreadState]:
        walk = Walk(self, describers, base)
        walk.one(thread)
        walk.finish()
        walk.survey = None
        return _digest(walk.records), walk, thread

    def _check_watched_objects(self) -> None:
        """Garbage that a weak reference shows is state too, and nothing leads to it."""
        watched = deaths.watched_by_location().values() if self.run.tracks_deaths else ()
        if not all(map(self.find, watched)):
            raise Unseen

    def _stale_counts(self) -> list[str]:
        """A later read of one shows that its loop may not skip rounds."""
        return sorted(
            {
                repr((each.loop, sorted(each.sites), self.location(owner, part, None)))
                for each in self.run.skipped_counts
                for owner, part, _ in each.writes
            }
        )

    def _stamps(self) -> object:
        if self.run.clock.is_timeless:
            return None
        clock = self.run.clock
        later = [each for each in (clock.stamps or {}).items() if each[1] > clock.idle_time]
        named = [(self.location(number, None, None), moment) for number, moment in later]
        return sorted([repr(each) for each in named if each[0]])


def _place_in(owner: Any, name: str) -> int:
    """A class keeps its attributes in the order in which they were added."""
    names = class_namespace(owner) if issubclass(type(owner), type) else ()
    return list(names).index(name) if name in names else -1


def _digest(description: Any) -> bytes:
    # This version of the format does not depend on which objects are the same.
    return blake2b(marshal.dumps(description, 2), digest_size=16).digest()


def _shared(groups: list[Iterable[int]]) -> list[int]:
    """The addresses that are in several groups, in the order in which they come first."""
    first: dict[int, None] = {}
    again: set[int] = set()
    for group in map(dict.fromkeys, groups):
        again |= first.keys() & group.keys()
        first |= group
    return list(filter(again.__contains__, first)) if again else []
