"""Checks that the steps which were taken at once had no need of a branch.

Had a thread been held up anywhere in its tail, the others could have gone on just as they do,
unless one touches something that conflicts with it. So each access is checked against the tails.

Happens-before cannot do this, since it belongs to a path, and states are reached by many. A tail
only has to be remembered with its state. Locked blocks are steps as in Lipton's "Reduction" (1975).
"""

from collections.abc import Hashable, Sequence

from everypath.model.accesses import HELD, WHOLE, Site
from everypath.model.runs import Ending, Role, Step
from everypath.model.states import UNORDERED, Scene
from everypath.search.states.lessons import FOLLOWED, NO_NESTING, WRITTEN, Facts, Lessons
from everypath.search.states.tails import (
    ADDING,
    ENABLING,
    GROWING,
    LOCKING,
    LOCKING_AT_ONCE,
    PLAIN,
    Manner,
    Stamp,
    Thread,
    without,
)


class Checks:
    def __init__(
        self,
        scene: Scene,
        lessons: Lessons,
        facts: Facts,
        prefix: Sequence[int],
        branched: set[int],
    ) -> None:
        """`branched` has the steps before which the search branched, and grows with the run."""
        self._scene, self._lessons, self._branched = scene, lessons, branched
        self._order, self._names = facts.order, facts.names
        self._keeps_all_reads = WRITTEN in lessons.known
        self._steps = scene.run.steps
        # An earlier run has checked the prefix, so of that only the last tails are needed.
        self._last_branches = {prefix[index]: index for index in sorted(branched)}
        self._checked_from = len(prefix) - 1
        self.threads = [Thread(0, self._last_branches.get(0, -1), {})]
        self._ended: dict[tuple[int, Hashable], Thread] = {}
        self._written: set[int] = set()
        self._next_step = self._segment = self._logged = self._faults = 0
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
        if (faults := len(self._scene.run.faults)) > self._faults:
            self._faults = faults
            # A thread that fails takes no last step, and keeps its locks.
            for thread in threads:
                self._note_wait(thread)

    def check_blocked(self) -> None:
        """What a thread waits for may have been taken away by a step in another's tail."""
        for step in self._scene.blocked():
            thread = self.threads[step.thread]
            if step.role is not Role.ACQUIRE or NO_NESTING in self._lessons.known:
                self._note_wait(thread)
            if step.role is Role.ACQUIRE:
                self._nest(thread, step.accesses[0][0])
            held, kind = ((), LOCKING) if step.role is Role.ACQUIRE else (thread.held, PLAIN)
            for owner, part, writes in step.accesses:
                self._check(thread, owner, part, (writes, held, kind), step.site, step)

    def check_end(self) -> None:
        """A daemon that is left behind keeps its locks for ever."""
        self.check_blocked()
        for thread in self.threads if self._scene.run.ending is Ending.COMPLETE else ():
            self._note_wait(thread)

    def _follows(self, thread: Thread, other: Thread, stamp: Stamp) -> bool:
        """If it does, that has to be remembered with the state."""
        if not thread.follows(other, stamp[0]):
            return False
        self._lessons.learn(FOLLOWED + stamp[1])
        return True

    def _take(self, thread: Thread, index: int) -> None:
        step, is_branch = self._steps[index], index in self._branched
        role, is_new, kind = step.role, index >= self._checked_from, PLAIN
        if is_branch and index >= thread.recorded_from:
            thread.clear()
        if role is Role.ACQUIRE:
            kind = self._acquire(thread, step, index)
        else:
            thread.is_growing = False
            if thread.held and _is_own_look(thread, step):
                kind = LOCKING
            elif role is Role.RELEASE:
                kind = self._release(thread, step.accesses[0][0])
            elif role is Role.ENABLE:
                kind = ENABLING
            elif role is Role.START:
                self._start(thread, index)
            elif role:
                self._end_or_wait(thread, step, index)
                kind = ENABLING if role is Role.END else PLAIN
        if kind < LOCKING:
            for owner, part, _ in step.accesses:
                if part is HELD:  # it looks at a lock, or takes or frees one in some other way
                    self._lessons.learn(NO_NESTING)
                    self._lose_track(thread, owner)
        if index >= thread.recorded_from:
            for owner, part, writes in step.accesses:
                grows = writes and not role and self._scene.grows(part, step.site)
                manner = (
                    writes,
                    () if kind >= LOCKING else thread.held,
                    GROWING if grows else kind,
                )
                if is_new and (writes or owner in self._written):
                    self._check(thread, owner, part, manner, step.site, step)
                if writes:
                    self._written.add(owner)
                if not is_branch:
                    thread.record(owner, part, manner, (2 * index, step.site))
            if not is_branch and role is not Role.START:
                thread.steps.append(index)
        if role is Role.AWAIT:  # only now, since a join that comes before the start does not wait
            self._join(thread, step)

    def _acquire(self, thread: Thread, step: Step, index: int) -> int:
        lock, is_branch = step.accesses[0][0], index in self._branched
        if thread.held and index >= thread.recorded_from:
            self._nest(thread, lock)
            if NO_NESTING in self._lessons.known:
                self._note_wait(thread)
        is_at_once = not (is_branch or step.site in self._lessons.known)
        thread.is_growing |= is_branch
        thread.held += ((lock, step.site if is_at_once else ""),)
        return LOCKING_AT_ONCE if is_at_once else LOCKING

    def _nest(self, thread: Thread, lock: int) -> None:
        name = self._scene.lock_name
        for outer, _ in thread.held if NO_NESTING not in self._lessons.known else ():
            if outer != lock:
                thread.nestings.add((outer, lock))
            if outer == lock or not self._order.add(name(outer), name(lock)):
                self._lessons.learn(NO_NESTING)

    def _release(self, thread: Thread, lock: int) -> int:
        held = thread.held
        if thread.added:
            thread.added = set()
        if held and held[-1][0] == lock:
            thread.held = held[:-1]
            return LOCKING
        if any(each[0] == lock for each in held):
            thread.held = without(held, lock)
            return LOCKING
        for holder in self.threads:
            self._lose_track(holder, lock)
        return PLAIN

    def _lose_track(self, thread: Thread, lock: int) -> None:
        """A lock that is freed in any but the usual way has guarded nothing."""
        for site in [site for held, site in thread.held if held == lock]:
            self._lessons.learn(site or NO_NESTING)
            thread.unguard(lock)

    def _start(self, parent: Thread, index: int) -> None:
        if parent.is_alone:
            parent.is_alone = False
            # It was alone, so all that is to come follows all that has been.
            for each in self.threads:
                each.clear()
            # Releasing a lock was no step then.
            for lock, _ in parent.held:
                self._lose_track(parent, lock)
        number = len(self.threads)
        knows = parent.knows | {parent.number: 2 * index}
        self.threads.append(Thread(number, self._last_branches.get(number, -1), knows))

    def _end_or_wait(self, thread: Thread, step: Step, index: int) -> None:
        if step.role is Role.END:
            thread.is_done, thread.knows[thread.number] = True, 2 * index
            self._ended[step.accesses[0][:2]] = thread
        if index >= self._checked_from:
            self._note_wait(thread)

    def _join(self, thread: Thread, step: Step) -> None:
        for owner, part, _ in step.accesses:
            if ended := self._ended.get((owner, part)):
                for number, moment in ended.knows.items():
                    thread.knows[number] = max(moment, thread.knows.get(number, -2))
                thread.is_alone = not thread.number and all(
                    each.is_done and thread.follows(each, each.knows[each.number])
                    for each in self.threads[1:]
                )

    def _note_wait(self, thread: Thread) -> None:
        """It may hold its locks for ever, and so keep out a thread that took one at once."""
        if thread.held and not self._order.add_wait():
            self._lessons.learn(NO_NESTING)
        for lock, _ in thread.held:
            for other in self.threads:
                stamp = other.tail.get(lock, {}).get(HELD, {}).get((True, (), LOCKING_AT_ONCE))
                if stamp and other is not thread and not self._follows(thread, other, stamp):
                    self._lessons.learn(stamp[1])

    def _add_logged(self, thread: Thread, follows: int, end: int) -> None:
        held, written, moment = thread.held, self._written, 2 * follows + 1
        is_new = follows >= self._checked_from
        names, left_out = self._names.written, self._names.left_out
        for owner, part, writes, site in self._scene.log[self._logged : end]:
            if not writes and type(part) is str and part not in names and not self._keeps_all_reads:
                left_out.add(part)
                continue
            kind = PLAIN
            if held and self._scene.adds(site):
                if not writes:
                    thread.added.add((owner, part))
                if (owner, part) in thread.added:
                    kind = ADDING
            if writes and self._scene.grows(part, site):
                kind = GROWING
            manner = writes, held, kind
            if is_new and (writes or owner in written):
                self._check(thread, owner, part, manner, site, None)
            if writes:
                written.add(owner)
            if site:
                thread.record(owner, part, manner, (moment, site))
            elif follows not in self._branched:  # it is a part of the last step
                thread.record(owner, part, manner, (moment - 1, self._steps[follows].site))

    def _check(
        self,
        thread: Thread,
        owner: int,
        part: Hashable,
        manner: Manner,
        site: Site,
        step: Step | None,
    ) -> None:
        writes, _, kind = manner
        if writes and not self._keeps_all_reads:
            self._note_write(owner, part)
        for other in self.threads:
            if other is thread or (parts := other.tail.get(owner)) is None:
                continue
            for name in parts if part is WHOLE else (part, WHOLE):
                for earlier, stamp in parts[name].items() if name in parts else ():
                    if kind == earlier[2] == GROWING:
                        self._lessons.learn(UNORDERED + site)
                        self._lessons.learn(UNORDERED + stamp[1])
                    elif (writes or earlier[0]) and (kind < LOCKING or earlier[2] < LOCKING):
                        lesson = self._lesson(other, earlier, stamp, manner, step)
                        if lesson is not None and not self._follows(thread, other, stamp):
                            self._lessons.learn(lesson) if lesson else self.racy.add(stamp[1])

    def _note_write(self, owner: int, part: Hashable) -> None:
        if type(part) is str:
            self._names.written.add(part)
            if part in self._names.left_out:
                self._lessons.learn(WRITTEN + part)
        elif part is WHOLE and self._scene.has_names(owner):
            self._lessons.learn(WRITTEN)

    def _lesson(
        self, other: Thread, earlier: Manner, stamp: Stamp, later: Manner, step: Step | None
    ) -> Site | None:
        """Two threads' accesses conflict: where to branch. "" if the first must become a step."""
        moment, site = stamp
        role = step and step.role
        if role is Role.END and self._steps[moment // 2].role is Role.START and moment % 2 == 0:
            return None
        if (
            earlier[2] == ENABLING
            and step
            and role is Role.AWAIT
            and moment // 2 not in step.rivals
        ):
            return None
        common = [taken_at for lock, taken_at in earlier[1] for own, _ in later[1] if own == lock]
        if common:
            return common[0] if all(common) and not earlier[2] == later[2] == ADDING else None
        if moment % 2 == 0:
            return site
        # A later step may have handed the object over, and a branch there ends the tail.
        following = (self._steps[index].site for index in other.steps if 2 * index > moment)
        return next((each for each in following if each not in self._lessons.known), "")


def _is_own_look(thread: Thread, step: Step) -> bool:
    """Whether it only finds out that it holds a lock, as `Condition` does."""
    accesses = step.accesses
    return any(accesses == ((lock, HELD, False),) for lock, _ in thread.held) and not step.role
