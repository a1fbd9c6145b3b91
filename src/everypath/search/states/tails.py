"""Checks that the steps which were taken at once had no need of a branch.

A thread's *tail* is all that it has done since the search last branched for it. Had the thread been
held up anywhere in there, the others could have gone on just as they do, unless one of them touches
something that conflicts with the tail. So each access is checked against the other threads' tails.

Happens-before cannot do this, since it belongs to a path, and states are reached by many. A tail
only has to be remembered with its state. Locked blocks are steps as in Lipton's "Reduction" (1975).
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import Final, TypeAlias

from everypath.model.accesses import HELD, WHOLE, Site
from everypath.model.runs import Role, Step
from everypath.model.states import UNORDERED, Scene, State
from everypath.search.states.lessons import NO_NESTING, Lessons, LockOrder

# Kinds of access, as far as they differ in what they conflict with.
_PLAIN: Final = 0
_ADDING: Final = 1  # part of `x += 1`, which commutes with another such
_ENABLING: Final = 2  # it made something ready, and a wait for that could not have come first
_GROWING: Final = 3  # it adds to a container whose order does not matter
_LOCKING: Final = 4
_LOCKING_AT_ONCE: Final = 5

# Before a site, as a lesson: an access there is safe only because some threads follow it.
_FOLLOWED: Final = "followed|"

# The locks that a thread holds. Each has its site if it was taken at once, and else "".
_Held: TypeAlias = tuple[tuple[int, Site], ...]
# (is it a write, locks held, kind)
_Manner: TypeAlias = tuple[bool, _Held, int]
# (moment, site). A step's moment is twice its index, and what is logged after it has one more.
_Stamp: TypeAlias = tuple[int, Site]


class _Thread:
    __slots__ = """added held is_alone is_done is_growing knows nestings number recorded_from steps
    tail""".split()

    def __init__(self, number: int, recorded_from: int, knows: dict[int, int]) -> None:
        self.number = number
        self.recorded_from = recorded_from
        self.tail: dict[int, dict[Hashable, dict[_Manner, _Stamp]]] = {}
        # In its tail: the steps that could hand something over, and the locks taken inside others.
        self.steps: list[int] = []
        self.nestings: set[tuple[int, int]] = set()
        self.held: _Held = ()
        # By thread: the last moment that it follows through starts and joins.
        self.knows = knows
        # It has done nothing but take locks since the search branched for it.
        self.is_growing = False
        self.is_done = False
        # All the others have ended, and it has joined them.
        self.is_alone = not number
        # What it has read in order to add to it, since it last released a lock.
        self.added: set[tuple[int, Hashable]] = set()


class Tails:
    def __init__(
        self,
        scene: Scene,
        lessons: Lessons,
        order: LockOrder,
        prefix: Sequence[int],
        branched: set[int],
    ) -> None:
        """`branched` has the steps before which the search branched, and grows with the run."""
        self._scene, self._lessons, self._order, self._branched = scene, lessons, order, branched
        self._steps = scene.run.steps
        # An earlier run has checked the prefix, so of that only the last tails are needed.
        self._last_branches = {prefix[index]: index for index in sorted(branched)}
        self._checked_from = len(prefix) - 1
        self.threads = [_Thread(0, self._last_branches.get(0, -1), {})]
        self._ended: dict[tuple[int, Hashable], _Thread] = {}
        self._written: set[int] = set()
        self._has_followers = any(each.startswith(_FOLLOWED) for each in lessons.known)
        self._next_step = self._segment = self._logged = 0
        # Sites of logged accesses that conflict with nothing in between to order them.
        self.racy: set[Site] = set()

    def catch_up(self) -> None:
        segments, log, threads = self._scene.run.segments, self._scene.log, self.threads
        last = len(segments) - 1
        for at in range(self._segment, last + 1):
            _, number, follows = segments[at]
            thread = threads[number]
            if follows == self._next_step:
                self._next_step += 1
                self._take(thread, follows)
            end = segments[at + 1][0] if at < last else len(log)
            if end > self._logged and follows >= thread.recorded_from and not thread.is_alone:
                self._add_logged(thread, follows, end)
            self._logged = end
        self._segment = last

    def check_blocked(self) -> None:
        """What a thread waits for may have been taken away by a step in another's tail."""
        for step in self._scene.blocked():
            thread = self.threads[step.thread]
            if step.role is not Role.ACQUIRE or NO_NESTING in self._lessons.known:
                self._note_wait(thread)
            if step.role is Role.ACQUIRE:
                self._nest(thread, step.accesses[0][0])
            else:
                for owner, part, writes in step.accesses:
                    self._check(thread, owner, part, (writes, thread.held, _PLAIN), step.site, step)

    def entries(self, state: State) -> Iterator[Hashable]:
        """The tails, named as in any other run that comes to this state."""
        location, ranks, known = state.location, state.ranks, self._lessons.known
        nestings = set()
        for thread in self.threads:
            number = thread.number
            for owner, parts in thread.tail.items():
                for part, manners in parts.items():
                    for (writes, held, kind), (moment, site) in manners.items():
                        # Twins' entries count as the same, unless it matters who follows them.
                        who: Hashable = state.kinds[number]
                        viewer = (
                            None if self._has_followers and _FOLLOWED + site in known else number
                        )
                        if viewer is None:
                            followers = [
                                e for e in self.threads if e.knows.get(number, -2) >= moment
                            ]
                            who = ranks[number], sum([1 << ranks[e.number] for e in followers])
                        if (place := location(owner, part, viewer)) is not None:
                            locks = [(location(lock, HELD, viewer), not at) for lock, at in held]
                            yield who, place, writes, kind, *locks
            for outer, inner in thread.nestings:
                nestings.add((location(outer, HELD, None), location(inner, HELD, None)))
        # A cycle may need all of them, so they count as one.
        yield tuple(sorted(map(repr, nestings)))

    def _follows(self, thread: _Thread, other: _Thread, stamp: _Stamp) -> bool:
        """Whether starts and joins put that access of the other's before what the thread does."""
        if stamp[0] > thread.knows.get(other.number, -2):
            return False
        self._lessons.learn(_FOLLOWED + stamp[1])
        return True

    def _take(self, thread: _Thread, index: int) -> None:
        step, is_branch = self._steps[index], index in self._branched
        role, is_new, kind = step.role, index >= self._checked_from, _PLAIN
        if is_branch and index >= thread.recorded_from:
            thread.tail, thread.steps, thread.nestings = {}, [], set()
        if role is Role.ACQUIRE:
            kind = self._acquire(thread, step, index)
        else:
            thread.is_growing = False
            if thread.held and _is_own_look(thread, step):
                kind = _LOCKING
            elif role is Role.RELEASE:
                kind = self._release(thread, step.accesses[0][0])
            elif role is Role.ENABLE:
                kind = _ENABLING
            elif role is Role.START:
                self._start(thread, index)
            elif role:
                self._end_or_wait(thread, step, index)
                kind = _ENABLING if role is Role.END else _PLAIN
        if kind < _LOCKING:
            for owner, part, _ in step.accesses:
                if part is HELD:  # it looks at a lock, or takes or frees one in some other way
                    self._lessons.learn(NO_NESTING)
                    self._lose_track(thread, owner)
        if index >= thread.recorded_from:
            for owner, part, writes in step.accesses:
                grows = writes and not role and self._scene.grows(part, step.site)
                manner = (
                    writes,
                    () if kind >= _LOCKING else thread.held,
                    _GROWING if grows else kind,
                )
                if is_new and (writes or owner in self._written):
                    self._check(thread, owner, part, manner, step.site, step)
                if not is_branch:
                    self._record(thread, owner, part, manner, (2 * index, step.site))
            if not is_branch and role is not Role.START:
                thread.steps.append(index)

    def _acquire(self, thread: _Thread, step: Step, index: int) -> int:
        lock, is_branch = step.accesses[0][0], index in self._branched
        if thread.held and index >= thread.recorded_from:
            self._nest(thread, lock)
            if NO_NESTING in self._lessons.known:
                self._note_wait(thread)
        is_at_once = not (is_branch or step.site in self._lessons.known)
        thread.is_growing |= is_branch
        thread.held += ((lock, step.site if is_at_once else ""),)
        return _LOCKING_AT_ONCE if is_at_once else _LOCKING

    def _nest(self, thread: _Thread, lock: int) -> None:
        name = self._scene.lock_name
        for outer, _ in thread.held if NO_NESTING not in self._lessons.known else ():
            if outer != lock:
                thread.nestings.add((outer, lock))
            if outer == lock or not self._order.add(name(outer), name(lock)):
                self._lessons.learn(NO_NESTING)

    def _release(self, thread: _Thread, lock: int) -> int:
        held = thread.held
        if thread.added:
            thread.added = set()
        if held and held[-1][0] == lock:
            thread.held = held[:-1]
            return _LOCKING
        if any(each[0] == lock for each in held):
            thread.held = tuple([each for each in held if each[0] != lock])
            return _LOCKING
        for holder in self.threads:
            self._lose_track(holder, lock)
        return _PLAIN

    def _lose_track(self, thread: _Thread, lock: int) -> None:
        """A lock that is freed in any but the usual way has guarded nothing."""
        for site in [site for held, site in thread.held if held == lock]:
            self._lessons.learn(site or NO_NESTING)
            thread.held = tuple([each for each in thread.held if each[0] != lock])
            _unguard(thread, lock)

    def _start(self, parent: _Thread, index: int) -> None:
        if parent.is_alone:
            parent.is_alone = False
            # It was alone, so all that is to come follows all that has been.
            for each in self.threads:
                each.tail, each.steps, each.nestings = {}, [], set()
            # Releasing a lock was no step then.
            for lock, _ in parent.held:
                self._lose_track(parent, lock)
        number = len(self.threads)
        knows = parent.knows | {parent.number: 2 * index}
        self.threads.append(_Thread(number, self._last_branches.get(number, -1), knows))

    def _end_or_wait(self, thread: _Thread, step: Step, index: int) -> None:
        if step.role is Role.END:
            thread.is_done, thread.knows[thread.number] = True, 2 * index
            self._ended[step.accesses[0][:2]] = thread
        elif step.role is Role.AWAIT:
            for owner, part, _ in step.accesses:
                if ended := self._ended.get((owner, part)):
                    for number, moment in ended.knows.items():
                        thread.knows[number] = max(moment, thread.knows.get(number, -2))
                    thread.is_alone = not thread.number and all(
                        each.is_done
                        and each.knows[each.number] <= thread.knows.get(each.number, -2)
                        for each in self.threads[1:]
                    )
        if index >= self._checked_from:
            self._note_wait(thread)

    def _note_wait(self, thread: _Thread) -> None:
        """It may hold its locks for ever, and so keep out a thread that took one at once."""
        if thread.held and not self._order.add_wait():
            self._lessons.learn(NO_NESTING)
        for lock, _ in thread.held:
            for other in self.threads:
                stamp = other.tail.get(lock, {}).get(HELD, {}).get((True, (), _LOCKING_AT_ONCE))
                if stamp and other is not thread and not self._follows(thread, other, stamp):
                    self._lessons.learn(stamp[1])

    def _add_logged(self, thread: _Thread, follows: int, end: int) -> None:
        held, written, moment = thread.held, self._written, 2 * follows + 1
        is_new = follows >= self._checked_from
        for owner, part, writes, site in self._scene.log[self._logged : end]:
            kind = _PLAIN
            if held and self._scene.adds(site):
                if not writes:
                    thread.added.add((owner, part))
                if (owner, part) in thread.added:
                    kind = _ADDING
            if writes and self._scene.grows(part, site):
                kind = _GROWING
            manner = writes, held, kind
            if is_new and (writes or owner in written):
                self._check(thread, owner, part, manner, site, None)
            if site:
                self._record(thread, owner, part, manner, (moment, site))
            elif follows not in self._branched:  # it is a part of the last step
                self._record(thread, owner, part, manner, (moment - 1, self._steps[follows].site))

    def _record(
        self, thread: _Thread, owner: int, part: Hashable, manner: _Manner, stamp: _Stamp
    ) -> None:
        if manner[0]:
            self._written.add(owner)
        if (parts := thread.tail.get(owner)) is None:
            thread.tail[owner] = {part: {manner: stamp}}
        elif (manners := parts.get(part)) is None:
            parts[part] = {manner: stamp}
        else:
            manners[manner] = stamp

    def _check(
        self,
        thread: _Thread,
        owner: int,
        part: Hashable,
        manner: _Manner,
        site: Site,
        step: Step | None,
    ) -> None:
        writes, _, kind = manner
        for other in self.threads:
            if other is thread or (parts := other.tail.get(owner)) is None:
                continue
            for name in parts if part is WHOLE else (part, WHOLE):
                for earlier, stamp in parts[name].items() if name in parts else ():
                    if kind == earlier[2] == _GROWING:
                        self._lessons.learn(UNORDERED + site)
                        self._lessons.learn(UNORDERED + stamp[1])
                    elif (writes or earlier[0]) and (kind < _LOCKING or earlier[2] < _LOCKING):
                        lesson = self._lesson(other, earlier, stamp, manner, step)
                        if lesson is not None and not self._follows(thread, other, stamp):
                            self._lessons.learn(lesson) if lesson else self.racy.add(stamp[1])

    def _lesson(
        self, other: _Thread, earlier: _Manner, stamp: _Stamp, later: _Manner, step: Step | None
    ) -> Site | None:
        """Two threads' accesses conflict: where to branch. "" if the first must become a step."""
        moment, site = stamp
        role = step and step.role
        if role is Role.END and self._steps[moment // 2].role is Role.START and moment % 2 == 0:
            return None
        if (
            earlier[2] == _ENABLING
            and step
            and role is Role.AWAIT
            and moment // 2 not in step.rivals
        ):
            return None
        common = [taken_at for lock, taken_at in earlier[1] for own, _ in later[1] if own == lock]
        if common:
            return common[0] if all(common) and not earlier[2] == later[2] == _ADDING else None
        if moment % 2 == 0:
            return site
        # A later step may have handed the object over, and a branch there ends the tail.
        following = (self._steps[index].site for index in other.steps if 2 * index > moment)
        return next((each for each in following if each not in self._lessons.known), "")


def _is_own_look(thread: _Thread, step: Step) -> bool:
    """Whether it only finds out that it holds a lock, as `Condition` does."""
    accesses = step.accesses
    return any(accesses == ((lock, HELD, False),) for lock, _ in thread.held) and not step.role


def _unguard(thread: _Thread, lock: int) -> None:
    for parts in thread.tail.values():
        for part, manners in parts.items():
            by_moment = sorted(manners.items(), key=lambda item: item[1][0])
            parts[part] = {
                (writes, tuple([each for each in held if each[0] != lock]), kind): stamp
                for (writes, held, kind), stamp in by_moment
            }
