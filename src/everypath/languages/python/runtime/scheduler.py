"""Decides which thread takes each step, and records the steps.

There is no scheduler loop. The thread that comes to a scheduling point picks the next one and
hands over to it directly, or just goes on if it picked itself. Sets of threads are bit masks.
"""

from collections.abc import Callable
from time import sleep
from typing import TYPE_CHECKING, NoReturn

from everypath.languages.python.heap.flags import RunAborted, live, log, reentry
from everypath.languages.python.runtime.carriers import Carrier
from everypath.languages.python.runtime.clock import SECOND, Clock
from everypath.languages.python.runtime.operations import Blocking, Operation, accesses_of
from everypath.languages.python.runtime.strategy import SchedulingStrategy
from everypath.languages.python.runtime.threads import ThreadState
from everypath.model.accesses import Access, conflict
from everypath.model.limits import LimitKind
from everypath.model.plans import Plan
from everypath.model.runs import Ending, Run, Step

if TYPE_CHECKING:
    from everypath.languages.python.runtime.execution import Execution

# How long daemons may go on by themselves: in steps once the test is over, and in timer ticks
# while the other threads are blocked.
MAX_DAEMON_STEPS = 2_000
MAX_DAEMON_TICKS = 1_000


class Scheduler:
    def __init__(
        self, execution: "Execution", plan: Plan, run: Run, carrier: Carrier, clock: Clock
    ) -> None:
        self.main = self.current = ThreadState(0, "0", daemon=False)
        self.threads = [self.main]
        self.steps = run.steps
        self.strategy = SchedulingStrategy(plan, self.threads, run.steps)
        self.clock = clock
        # Every other thread has been joined, so nothing that the main thread does can race.
        self.alone = True
        self.over = False
        # The test waits on the outside world, so its timers must take real time.
        self.real_time = False
        self._execution = execution
        self._plan = plan
        self._planned = len(plan.prefix)
        self._run = run
        self._carrier = carrier
        self._ready = 0
        self._timed: dict[ThreadState, Blocking] = {}
        self._waiters: dict[int, dict[ThreadState, Blocking]] = {}
        self._asleep = 0
        # What each sleeping thread would do. None: an atomic section, which might do anything.
        self._sleepers: dict[ThreadState, tuple[Access, ...] | None] = {}
        self._unfinished = 1  # threads that are not daemons
        self._daemon_steps = self._daemon_ticks = 0
        carrier.adopt(self.main)
        run.threads.append("0")
        run.segments.append((0, 0, -1))

    def step(self, operation: Operation) -> None:
        """Stop here until it is this thread's turn to perform the operation."""
        me = self.current
        if reentry:
            reentry.clear()
        if (self.alone or self.over or me.merging) and self._needs_no_step(me, operation):
            return
        me.pending = operation
        if isinstance(operation, Blocking):
            self._wait(me, operation)
        else:
            self._ready |= me.bit
        self.pause()

    def pause(self) -> None:
        """Let the next thread run. Returns when this one's pending operation is picked."""
        me = self.current
        successor = self._successor(me)
        if successor is not me:
            self._switch(me, successor)
        elif self.over:
            self._unwind()

    def spawn(self, daemon: bool, body: Callable[[ThreadState], None]) -> ThreadState:
        """Make a thread. The step that starts it was the last one."""
        parent = self.current
        parent.children += 1
        name = f"{parent.name}.{parent.children}"
        child = ThreadState(len(self.threads), name, daemon, parent.now)
        child.after = (len(self.steps) - 1,)
        self.threads.append(child)
        self._run.threads.append(name)
        self._unfinished += not daemon

        def life() -> ThreadState:
            try:
                self.strategy.enter()
                body(child)
            except RunAborted:
                child.done = True
            self.current = self._successor(child)
            return self.current

        self._carrier.prepare(child, life)
        return child

    def launch(self, child: ThreadState) -> None:
        """Run a new thread up to its first step."""
        parent = child.starter = self.current
        self._run.segments.append((len(log), child.number, child.after[0]))
        self._switch(parent, child)
        self._run.segments.append((len(log), parent.number, child.after[0]))

    def retire(self) -> None:
        self.current.done = True
        self._unfinished -= not self.current.daemon

    def stop(self, ending: Ending) -> NoReturn:
        """End the run here."""
        if not self.over:
            self._end(ending)
            if self.current is not self.main:
                self._switch(self.current, self.main)
            self._unwind()
        raise RunAborted

    def leave_threads(self) -> None:
        """End the run, and leave its other threads where they are."""
        if not self.over:
            self._end(Ending.TRUNCATED)
        for strand in self.threads:
            strand.done = True
        self.current = self.main

    def _switch(self, me: ThreadState, successor: ThreadState) -> None:
        self.current = successor
        self._carrier.switch(me, successor)
        if self.over:
            self._unwind()

    def _unwind(self) -> NoReturn:
        """The main thread goes last, since what it cleans up may be in use by the others."""
        if self.current is self.main:
            for strand in self.threads[1:]:
                if not strand.done:
                    self.current = strand
                    self._carrier.switch(self.main, strand)
        raise RunAborted

    def _needs_no_step(self, me: ThreadState, operation: Operation) -> bool:
        if isinstance(operation, Blocking) and not operation.ready():
            if self.over:
                raise RunAborted
            if not (self.alone and operation.timer):
                return False
            self._pass_time([operation])
            self.clock.expire(me, operation.timer, -1)
        elif not (self.alone or self.over):
            step = self.steps[-1]
            step.accesses += accesses_of(operation)
            step.waits = False
            if isinstance(operation, Blocking):
                step.after += tuple(c for c in operation.causes() if c < me.last_step)
                step.rivals += tuple(r for r in operation.rivals() if r < me.last_step)
        return True

    def _wait(self, me: ThreadState, operation: Blocking) -> None:
        for owner in operation.watched:
            self._waiters.setdefault(owner, {})[me] = operation
        if operation.timer:
            self._timed[me] = operation
        if operation.ready():
            self._ready |= me.bit

    def _successor(self, me: ThreadState) -> ThreadState:
        if self.over:
            return self.main
        if starter := me.starter:
            me.starter = None
            return starter
        if self.steps and (self._waiters or self._asleep):
            self._react(self.steps[-1].accesses)
        early = self._early() if self._timed else 0
        ready = self._ready
        asleep = self._asleep = self._asleep & (ready | early)
        index = len(self.steps)
        execution = self._execution
        execution.fuel -= 1
        if self.over or ((execution.fuel < 0 or not self._unfinished) and not self._may_go_on()):
            return self.main
        if index < self._planned:
            number = self._plan.prefix[index]
            if not (ready | early) >> number & 1:
                return self._end(Ending.DIVERGED)
            if index == self._planned - 1:
                asleep = self._put_to_sleep(self._plan.asleep & (ready | early))
        elif (ready | early) & ~asleep:
            number = self.strategy.pick(ready & ~asleep, early & ~asleep)
        elif ready | early:
            return self._end(Ending.SLEEP_BLOCKED)
        else:
            return self._end(self._execution.no_thread_enabled(bool(self._unfinished)))
        chosen = self.threads[number]
        self._take(chosen, ready | early, asleep, early)
        return chosen

    def _may_go_on(self) -> bool:
        execution = self._execution
        if execution.fuel < 0:
            execution.note_exhaustion()
            self._end(Ending.TRUNCATED)
        elif not self._unfinished:
            self._daemon_steps += 1
            if self._daemon_steps > MAX_DAEMON_STEPS:
                execution.note(LimitKind.TIMEOUTS, "a daemon thread never came to rest")
                self._end(Ending.COMPLETE)
        return not self.over

    def _react(self, accesses: tuple[Access, ...]) -> None:
        """See whom the last step enabled, disabled or woke."""
        for owner, _, writes in accesses:
            if writes and owner in self._waiters:
                for strand, operation in self._waiters[owner].items():
                    if operation.ready() or (operation.timer and operation.timer.due):
                        self._ready |= strand.bit
                    else:
                        self._ready &= ~strand.bit
        if self._asleep:
            for strand, intended in self._sleepers.items():
                if self._asleep & strand.bit and (intended is None or conflict(intended, accesses)):
                    self._asleep &= ~strand.bit

    def _put_to_sleep(self, threads: int) -> int:
        self._asleep = threads
        for strand in self.threads:
            if threads & strand.bit and strand.pending:
                known = not strand.atomic_depth
                self._sleepers[strand] = self._touched(strand, strand.pending) if known else None
        return threads

    def _early(self) -> int:
        """Pass time if no thread can run. Returns the threads whose timers could end early."""
        if not self._ready and self._unfinished and not any(s.stopped for s in self.threads):
            if all(strand.daemon for strand in self._timed):
                self._daemon_ticks += 1
            if self._daemon_ticks > MAX_DAEMON_TICKS:
                message = "a daemon thread kept ticking while the others waited, perhaps for ever"
                self._execution.note(LimitKind.TIMEOUTS, message)
                self._end(Ending.TRUNCATED)
            self._pass_time(list(self._timed.values()))
        early = 0
        for strand, operation in self._timed.items():
            assert operation.timer
            if operation.timer.due:
                self._ready |= strand.bit
            elif not self._ready & strand.bit and self.clock.affords(strand, operation.timer):
                early |= strand.bit
        return early

    def _pass_time(self, operations: list[Blocking]) -> None:
        timers = [operation.timer for operation in operations if operation.timer]
        passed = self.clock.advance(timers, [strand.last_step for strand in self.threads])
        if self.real_time:
            sleep(passed / SECOND)

    def _touched(self, strand: ThreadState, operation: Operation) -> tuple[Access, ...]:
        accesses = accesses_of(operation)
        return sum(strand.inside, accesses) if strand.inside else accesses

    def _describe(self, strand: ThreadState, operation: Operation) -> Step:
        accesses = tuple(operation.accesses())
        step = Step(strand.number, operation.site, accesses)
        if strand.inside:
            step.accesses = sum(strand.inside, accesses)
        if strand.last_step < 0:
            step.after = strand.after
        if isinstance(operation, Blocking):
            timer = operation.timer
            step.waits = operation.waits and not timer and not strand.inside
            step.rivals = operation.rivals()
            if operation.ready():
                step.after += operation.causes()
            elif timer:
                step.after += timer.barrier
            if timer and timer.denied:
                step.rivals += self.clock.early_steps
        return step

    def _take(self, strand: ThreadState, enabled: int, asleep: int, early: int) -> None:
        operation = strand.pending
        assert operation
        step = self._describe(strand, operation)
        step.enabled, step.asleep, step.early = enabled, asleep, early
        index = strand.last_step = len(self.steps)
        self.steps.append(step)
        self._run.segments.append((len(log), strand.number, index))
        self._ready &= ~strand.bit
        strand.pending = None
        strand.ticks_since_step = 0
        strand.merging = strand.atomic_depth > 0
        if isinstance(operation, Blocking):
            self._stop_waiting(strand, operation, index)
        if self.clock.stamps is not None:
            self.clock.carry(strand, step.accesses)

    def _stop_waiting(self, strand: ThreadState, operation: Blocking, index: int) -> None:
        for owner in operation.watched:
            waiters = self._waiters[owner]
            del waiters[strand]
            if not waiters:
                del self._waiters[owner]
        if not strand.daemon:
            self._daemon_ticks = 0
        if operation.timer:
            del self._timed[strand]
            if operation.ready():
                strand.early_in_a_row = 0
            else:
                self.clock.expire(strand, operation.timer, index)

    def _end(self, ending: Ending) -> ThreadState:
        self._run.ending = ending
        self._run.pending = [self._describe(s, s.pending) for s in self.threads if s.pending]
        self._execution.close_record()
        self.over = True
        live.watching = False
        return self.main
