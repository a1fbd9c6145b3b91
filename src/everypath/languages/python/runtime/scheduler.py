"""Decides which thread takes each step, and records the steps.

There is no scheduler loop. The thread that comes to a scheduling point picks the next one and
hands over to it directly, or just goes on if it picked itself. Sets of threads are bit masks.

`Execution` extends this class. Its public members are all that hooks and models may use.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextvars import copy_context
from sys import exception
from time import sleep
from typing import NoReturn

from everypath.languages.python.heap.flags import RunAborted, live, log, reentry
from everypath.languages.python.heap.stacks import Places, calling_files
from everypath.languages.python.runtime import race_places
from everypath.languages.python.runtime.carriers import Carrier
from everypath.languages.python.runtime.clock import SECOND, Clock
from everypath.languages.python.runtime.gil import GilSwitching
from everypath.languages.python.runtime.joined_steps import JoinedSteps
from everypath.languages.python.runtime.lessons import short_timers
from everypath.languages.python.runtime.operations import Operation, Timer, Wait, Waitable, fixed
from everypath.languages.python.runtime.strategy import STOP, SchedulingStrategy
from everypath.languages.python.runtime.switching import Switching
from everypath.languages.python.runtime.threads import ThreadState
from everypath.model.accesses import Access, conflict
from everypath.model.gil import WITH_THE_GIL
from everypath.model.limits import LimitKind
from everypath.model.options import Options
from everypath.model.plans import Plan
from everypath.model.runs import Ending, Role, Run, Step
from everypath.model.traces import Action

# How long daemons may go on by themselves: in steps once the test is over, and in timer ticks
# while the other threads are blocked.
MAX_DAEMON_STEPS = 2_000
MAX_DAEMON_TICKS = 1_000
_ROLES: dict[Action | None, Role] = {
    Action.RELEASE: Role.RELEASE,
    Action.START: Role.START,
    Action.END: Role.END,
}


class Scheduler(ABC):
    # Without slots, CPython is slower on an object with this many attributes.
    __slots__ = """_asleep _carrier _clock _daemon_steps _daemon_ticks _idle_times _is_guided
    _joined _planned _ready _sleepers _steps _strategy _timed _unfinished _unplaced _waiters alone
    fuel has_gil main options over plan real_time record switching thread threads""".split()

    def __init__(self, plan: Plan, options: Options, carrier: Carrier) -> None:
        self.plan = plan
        self.options = options
        self.record = run = Run()
        self.fuel = options.max_steps
        self.has_gil = options.gil or WITH_THE_GIL in plan.racy
        self.switching = GilSwitching(plan.racy, run) if self.has_gil else Switching(plan.racy)
        self.main = self.thread = ThreadState(0, "0", daemon=False)
        self.threads = [self.main]
        self._steps = run.steps
        self._strategy = SchedulingStrategy(plan, self.threads, run.steps)
        self._clock = Clock(options.slack, short_timers(plan.guide))
        # Every other thread has been joined, so nothing that the main thread does can race.
        self.alone = True
        self.over = False
        # The test waits on the outside world, so its timers must take real time.
        self.real_time = False
        self._planned = len(plan.prefix)
        self._is_guided = plan.guide is not None
        self._carrier = carrier
        self._ready = 0
        self._timed: dict[ThreadState, Wait] = {}
        self._waiters: dict[int, dict[ThreadState, Wait]] = {}
        self._asleep = 0
        # What each sleeping thread's next operation would touch.
        self._sleepers: dict[ThreadState, tuple[Access, ...]] = {}
        self._joined = JoinedSteps(run)
        self._unfinished = 1  # threads that are not daemons
        self._unplaced = set(plan.racy) - race_places.known
        run.places = race_places.places
        self._daemon_steps = self._daemon_ticks = self._idle_times = 0
        carrier.adopt(self.main)
        run.threads.append("0")
        run.segments.append((0, 0, -1))

    @abstractmethod
    def note(self, kind: LimitKind, message: str) -> None: ...

    @abstractmethod
    def note_exhaustion(self) -> None: ...

    @abstractmethod
    def no_thread_enabled(self, unfinished: bool) -> Ending: ...

    @abstractmethod
    def has_missed_a_write(self) -> bool: ...

    @abstractmethod
    def close_record(self) -> None: ...

    def _step(self, operation: Operation, places: Places = None) -> None:
        """Stop here until it is this thread's turn to perform the operation."""
        me = self.thread
        if reentry:
            reentry.clear()
        if operation.site in self._unplaced and not (self.alone or self.over or me.atomic_depth):
            self._unplaced.remove(operation.site)
            race_places.note(operation)
        if self.has_gil and not (self.alone or self.over):
            self.switching.arrive(me)
        if (self.alone or self.over or me.joins_last_step) and self._needs_no_step(me, operation):
            return
        me.pending = operation
        if self._is_guided:
            me.handling, me.context = exception(), copy_context()
        if type(operation) is not Wait or operation.is_enabled():
            self._ready |= me.bit
        if operation.timer:
            self._timed[me] = operation  # type: ignore[assignment]
        if (successor := self._successor(me)) is not me:
            # Only now, since most waits end before any other thread has had a turn.
            for owner in operation.waitable.watched if type(operation) is Wait else ():
                self._waiters.setdefault(owner, {})[me] = operation  # type: ignore[assignment]
            self._switch(me, successor)
        elif self.over:
            self._unwind()

    def pause(self) -> NoReturn:
        """This thread takes no more steps. It is unwound once the others have ended the run."""
        me = self.thread
        if (successor := self._successor(me)) is not me:
            self._switch(me, successor)
        self._unwind()

    def spawn(self, daemon: bool, body: Callable[[ThreadState], None]) -> ThreadState:
        """Make a thread. The step that starts it was the last one."""
        parent = self.thread
        parent.children += 1
        name = f"{parent.name}.{parent.children}"
        child = ThreadState(len(self.threads), name, daemon, parent.now)
        child.started_from = parent.started_from | calling_files()
        child.signal_mask = parent.signal_mask
        child.after = (len(self._steps) - 1,)
        self.threads.append(child)
        self.record.threads.append(name)
        self._unfinished += not daemon

        def life() -> ThreadState:
            try:
                self._strategy.enter()
                body(child)
            except RunAborted:
                child.done = True
            self.thread = self._successor(child)
            return self.thread

        self._carrier.prepare(child, life)
        return child

    def launch(self, child: ThreadState) -> None:
        """Run a new thread up to its first step."""
        parent = child.starter = self.thread
        self.record.segments.append((len(log), child.number, child.after[0]))
        self._switch(parent, child)
        self.record.segments.append((len(log), parent.number, child.after[0]))

    def retire(self) -> None:
        self.thread.done = True
        self._unfinished -= not self.thread.daemon

    def stop(self, ending: Ending) -> NoReturn:
        """End the run here."""
        if not self.over:
            self._end(ending)
            if self.thread is not self.main:
                self._switch(self.thread, self.main)
            self._unwind()
        raise RunAborted

    def leave_threads(self) -> None:
        """End the run, and leave its other threads where they are."""
        if not self.over:
            self._end(Ending.TRUNCATED)
        for thread in self.threads:
            thread.done = True
        self.thread = self.main

    def _switch(self, me: ThreadState, successor: ThreadState) -> None:
        self.thread = successor
        self._carrier.switch(me, successor)
        if self.over:
            self._unwind()

    def _unwind(self) -> NoReturn:
        """The main thread goes last, since what it cleans up may be in use by the others."""
        if self.thread is self.main:
            for thread in self.threads[1:]:
                if not thread.done:
                    self.thread = thread
                    self._carrier.switch(self.main, thread)
        raise RunAborted

    def _needs_no_step(self, me: ThreadState, operation: Operation) -> bool:
        if type(operation) is Wait and not operation.is_enabled():
            if self.over:
                raise RunAborted
            if not (self.alone or me.atomic_depth) and (looks := operation.waitable.looks()):
                # The step ends here only because of what it has found.
                self._joined.join(fixed(operation.site, Action.READ, *looks))
                self._steps[-1].waits = False
            if not (self.alone and operation.timer):
                return False
            self._pass_time([operation])
            self._clock.note_passing(operation.timer.duration)
            self._clock.expire(me, operation.timer, -1)
        elif not (self.alone or self.over):
            self._joined.join(operation)
            step = self._steps[-1]
            step.waits = False
            if type(operation) is Wait:
                causes = () if operation.timer else operation.waitable.enabled_by()
                causes = tuple(c for c in causes if c < me.last_step)
                step.after += causes
                step.rivals += tuple(r for r in operation.waitable.races_with if r < me.last_step)
                if not me.atomic_depth:  # the step could have begun before them, and ended here
                    step.rivals += causes
            if WITH_THE_GIL in self.plan.racy and not (me.atomic_depth or self.options.gil):
                self._strategy.pass_over(me)
        return True

    def _successor(self, me: ThreadState) -> ThreadState:
        if self.over:
            return self.main
        if starter := me.starter:
            me.starter = None
            return starter
        if index := len(self._steps):
            accesses = self._steps[-1].accesses
            for owner, _, writes in accesses:
                if writes and owner in self._waiters:
                    self._ask_waiters(owner)
            if self._asleep:
                self._wake_sleepers(accesses)
        early = self._early() if self._timed else 0
        ready = self._ready
        enabled = ready | early
        asleep = self._asleep = self._asleep & enabled
        self.fuel -= 1
        if self.over or ((self.fuel < 0 or not self._unfinished) and not self._may_go_on()):
            return self.main
        if index < self._planned:
            number = self.plan.prefix[index]
            if not enabled >> number & 1:
                return self._end(Ending.DIVERGED)
            if index == self._planned - 1:
                asleep = self._put_to_sleep(self.plan.asleep & enabled)
        elif enabled != asleep:
            number = self._strategy.pick(
                ready & ~asleep if asleep else ready, early and early & ~asleep
            )
            if number == STOP:
                return self._end(Ending.STOPPED)
        elif enabled:
            return self._end(Ending.SLEEP_BLOCKED)
        else:
            return self._end(self.no_thread_enabled(bool(self._unfinished)))
        # The chosen thread takes its step.
        thread = self.threads[number]
        operation = thread.pending
        assert operation
        step = self._describe(thread, operation, enabled, asleep, early)
        index = thread.last_step = len(self._steps)
        self._steps.append(step)
        self.record.segments.append((len(log), number, index))
        self._ready &= ~thread.bit
        thread.pending = thread.handling = thread.context = None
        thread.ticks_since_step = 0
        if thread.atomic_depth or thread.keeps_gil:
            self.switching.begin_step(thread)
            self._joined.joined[index] = []
        if type(operation) is Wait:
            if not thread.daemon:
                self._daemon_ticks = 0
            if thread is not me:
                self._stop_watching(thread, operation)
            if operation.timer:
                self._stop_timer(thread, operation, operation.timer)
        if self._clock.stamps is not None:
            self._clock.carry(thread, step.accesses)
        return thread

    def _may_go_on(self) -> bool:
        if self.fuel < 0:
            self.note_exhaustion()
            self._end(Ending.TRUNCATED)
        elif not self._unfinished:
            self._daemon_steps += 1
            if self._daemon_steps > MAX_DAEMON_STEPS:
                self.note(LimitKind.TIMEOUTS, "a daemon thread never came to rest")
                self._end(Ending.COMPLETE)
        return not self.over

    def _ask_waiters(self, owner: int) -> None:
        """See whom a write to that object enabled or disabled."""
        for thread, operation in self._waiters[owner].items():
            if operation.is_enabled() or (operation.timer and operation.timer.due):
                self._ready |= thread.bit
            else:
                self._ready &= ~thread.bit

    def _wake_sleepers(self, accesses: tuple[Access, ...]) -> None:
        for thread, intended in self._sleepers.items():
            if self._asleep & thread.bit and (
                conflict(intended, accesses) or self._joined_part_conflicts(thread, accesses)
            ):
                self._asleep &= ~thread.bit

    def _joined_part_conflicts(self, sleeper: ThreadState, accesses: tuple[Access, ...]) -> bool:
        if not (sleeper.atomic_depth or sleeper.keeps_gil):
            return False
        footprint = self.plan.sleep_footprints.get(sleeper.number)
        return footprint is None or self._joined.may_conflict(footprint, accesses)

    def _put_to_sleep(self, threads: int) -> int:
        self._asleep = threads
        for thread in self.threads:
            if threads & thread.bit and thread.pending:
                self._sleepers[thread] = sum(thread.inside, thread.pending.accesses())
        return threads

    def _early(self) -> int:
        """Pass time if no thread can run. Returns the threads whose timers could end early."""
        if not self._ready and self._unfinished and not any(s.stopped for s in self.threads):
            if all(thread.daemon for thread in self._timed):
                self._daemon_ticks += 1
            if self._daemon_ticks > MAX_DAEMON_TICKS:
                message = "a daemon thread kept ticking while the others waited, perhaps for ever"
                self.note(LimitKind.TIMEOUTS, message)
                self._end(Ending.TRUNCATED)
            self._idle_times += 1
            # Other threads' timers could keep such a run going for ever. A look is dear.
            if self._idle_times.bit_count() == 1 and not self.over and self.has_missed_a_write():
                self._end(Ending.RESTART)
            self._pass_time(list(self._timed.values()))
        early = 0
        for thread, operation in self._timed.items():
            assert operation.timer
            if operation.timer.due:
                self._ready |= thread.bit
            elif not self._ready & thread.bit and self._clock.affords(thread, operation.timer):
                early |= thread.bit
        return early

    def _pass_time(self, operations: list[Wait]) -> None:
        timers = [operation.timer for operation in operations if operation.timer]
        passed = self._clock.advance(timers, [thread.last_step for thread in self.threads])
        if self.real_time:
            sleep(passed / SECOND)

    def _describe(
        self, thread: ThreadState, operation: Operation, enabled: int, asleep: int, early: int
    ) -> Step:
        arguments = operation.arguments  # a call with `*` is slower
        accesses = tuple(operation.footprint(*arguments) if arguments else operation.footprint())
        step = Step(thread.number, operation.site, accesses, enabled, asleep, early)
        if thread.inside:
            step.accesses = sum(thread.inside, accesses)
        if self._is_guided:
            step.role = self.role_of(thread, operation)
        if thread.last_step < 0:
            step.after = thread.after
        if type(operation) is Wait:
            timer, waitable = operation.timer, operation.waitable
            step.rivals = waitable.races_with
            if not timer:
                step.waits = waitable.follows_last_write and not thread.inside
                step.after += waitable.enabled_by()
                return step
            # With a timer it could have come before what enabled it, and timed out.
            if not operation.is_enabled():
                step.after += timer.barrier
                step.waited_out = len(timer.barrier)
            if timer.denied:
                step.rivals += self._clock.early_steps
        return step

    def role_of(self, thread: ThreadState, operation: Operation) -> Role | None:
        has_more = thread.atomic_depth or thread.keeps_gil or thread.inside
        if type(operation) is not Wait:
            return None if has_more else _ROLES.get(operation.action)
        timer, waitable = operation.timer, operation.waitable
        if timer and timer.offered:
            return None if self._clock.is_timeless and type(waitable) is Waitable else Role.TIMED
        if has_more or not waitable.follows_last_write:
            return Role.WAIT
        if waitable.is_mutex:  # with the GIL, its release may be joined to any step
            return Role.WAIT if self.has_gil else Role.ACQUIRE
        return Role.AWAIT

    def blocked_steps(self) -> list[Step]:
        waiting = [each for each in self.threads if each.pending and not self._ready & each.bit]
        return [self._describe(each, each.pending, 0, 0, 0) for each in waiting]  # type: ignore[arg-type]

    def _stop_watching(self, thread: ThreadState, operation: Wait) -> None:
        for owner in operation.waitable.watched:
            waiters = self._waiters[owner]
            del waiters[thread]
            if not waiters:
                del self._waiters[owner]

    def _stop_timer(self, thread: ThreadState, operation: Wait, timer: Timer) -> None:
        del self._timed[thread]
        if operation.is_enabled():
            thread.early_in_a_row = 0
        else:
            if self._clock.is_timeless and self._may_have_let_time_pass(operation):
                self._clock.note_passing(timer.duration)
            self._clock.expire(thread, timer, thread.last_step)

    def _may_have_let_time_pass(self, expired: Wait) -> bool:
        """A sleep is taken at once, so it cannot show that the others would have come to rest."""
        others = [each.pending for each in self.threads if each.pending]
        is_idle = all(type(each) is Wait and not each.is_enabled() for each in others)
        return is_idle or type(expired.waitable) is Waitable

    def _end(self, ending: Ending) -> ThreadState:
        self.record.ending = ending
        self.record.pending = [
            self._describe(s, s.pending, 0, 0, 0) for s in self.threads if s.pending
        ]
        self._joined.describe(self._planned - 1)
        race_places.settle(self._steps)
        self.close_record()
        self.over = True
        live.watching = False
        return self.main
