"""What one call does when it runs alone, in names that mean the same in every run.

An object from before the run is named by its address, and one that the constructor made by its
place in a walk. All that calls make have one name, or none if no other call can reach them.
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise

from everypath.languages.python.heap import identity
from everypath.languages.python.heap.flags import log, preexisting
from everypath.languages.python.runtime import resources
from everypath.languages.python.runtime.execution import Execution
from everypath.languages.python.states.objects import ObjectSurvey
from everypath.model.accesses import HELD, WHOLE, Access
from everypath.model.runs import Step
from everypath.model.scenarios import LATER, CallFootprint, Event, Move, Touch


class CallWatcher:
    def __init__(self, run: Execution, made: ObjectSurvey) -> None:
        self._run = run
        self._names: dict[int, Hashable] = {}
        self._sees_all = True  # so an object that no survey met is the call's own
        self._holds_locks = self._has_published = False
        self._after = made
        self._modelled: set[int] = set()
        self._segment = self._logged = self._timeouts = 0
        for name, number in self._numbers(made):
            self._names.setdefault(number, name)

    def begin(self, before: ObjectSurvey | None) -> None:
        run = self._run
        for _, number in self._numbers(before) if before else ():
            self._names.setdefault(number, LATER)
        self._holds_locks = bool(run.main.locks_held)
        self._segment, self._logged = len(run.record.segments), len(log)
        self._timeouts = run.main.sleeps

    def footprint(self, after: ObjectSurvey) -> CallFootprint:
        run = self._run
        record = run.record
        is_plain = len(run.threads) == 1 and not (record.decisions or run.tracks_deaths)
        if not (is_plain and preexisting) or self._holds_locks or run.main.sleeps != self._timeouts:
            return None
        self._after, self._has_published = after, False
        self._modelled = {each.number for _, each in resources.all_in_run()}
        segments = [(self._logged, 0, -1), *record.segments[self._segment :], (len(log), 0, -1)]
        events: list[Event] = []
        held: tuple[int, ...] = ()

        def add(move: Move, accesses: Sequence[Access], locks: tuple[int, ...]) -> None:
            if touches := frozenset(self._touches(accesses, move)):
                events.append(Event(move, touches, tuple([self._name(n) or LATER for n in locks])))

        for (start, _, index), (end, _, _) in pairwise(segments):
            step = record.steps[index] if index >= 0 else None
            lock = _lock_of(step) if step else 0
            if step and lock in held and step.accesses == ((lock, HELD, False),):
                pass  # as a condition checks that its lock is held
            elif step and lock:
                is_release = lock in held
                if len(step.accesses) > 1 or not step.accesses[0][2] or step.waits == is_release:
                    return None
                others = tuple([each for each in held if each != lock])
                add(Move.RELEASE if is_release else Move.ACQUIRE, step.accesses, (*others, lock))
                held = others if is_release else (*held, lock)
            elif step:
                add(Move.STEP, step.accesses, held)
            was_published = self._has_published
            add(Move.LOGGED, logged := [each[:3] for each in log[start:end]], held)
            if was_published and not held and any(map(self._changes_new, logged)):
                return None  # another call may have returned that object by now
        for step in record.pending:
            # A call that waits before it has done anything is one that begins later.
            if _lock_of(step) or self._has_published:
                return None
            if any(event.move is not Move.LOGGED for event in events):
                return None
            add(Move.STEP, step.accesses, ())
        return None if held else tuple(events)

    def _numbers(self, survey: ObjectSurvey) -> Iterator[tuple[Hashable, int]]:
        self._sees_all &= survey.sees_all
        return survey.numbers()

    def _touches(self, accesses: Sequence[Access], move: Move) -> Iterator[Touch]:
        for owner, part, writes in accesses:
            name = self._name(abs(owner))
            if name and owner < 0:
                # A change in stages meets the readers that take no lock, but they do not meet.
                yield ("stages", name), WHOLE, not writes
            elif name:
                self._has_published |= writes and move not in (Move.ACQUIRE, Move.RELEASE)
                # Only a name is sure to be the same part in another state. A model's steps may
                # depend on each other without a conflict.
                is_plain = owner > identity.NETWORK and owner not in self._modelled
                yield name, part if is_plain and type(part) is str else WHOLE, writes

    def _changes_new(self, access: Access) -> bool:
        number, _, writes = access
        return writes and number > 0 and number not in self._names and self._name(number) == LATER

    def _name(self, number: int) -> Hashable:
        """None for a new object that no other call can reach, or not yet."""
        if name := self._names.get(number):
            return name
        name = self._after.lasting_name(number, LATER)
        if name not in (None, LATER) or not self._sees_all:
            return name or LATER
        return (name or (None if self._after.sees_all else LATER)) if self._has_published else None


def _lock_of(step: Step) -> int:
    return next((owner for owner, part, _ in step.accesses if part is HELD), 0)
