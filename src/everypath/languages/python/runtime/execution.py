"""One run under way: what hooks and models call to take steps, decide things and fail."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from sys import _getframe
from time import monotonic
from types import FrameType
from typing import Any, NoReturn, TypeVar

from everypath.languages.python.heap import identity, stacks
from everypath.languages.python.heap.flags import Everywhere, Unobserved, live, log, rebound
from everypath.languages.python.heap.undo import UndoLog
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.inputs import Inputs
from everypath.languages.python.instrument.reaching import reaching
from everypath.languages.python.observers.trace import Tracer
from everypath.languages.python.runtime import faults, recursion
from everypath.languages.python.runtime.carriers import Carrier, RealThreads
from everypath.languages.python.runtime.clock import MAX_EARLY_IN_A_ROW, SECOND, Clock
from everypath.languages.python.runtime.lost_threads import lost_threads
from everypath.languages.python.runtime.operations import (
    Blocking,
    Footprint,
    Operation,
    fixed,
    wait_in_a_circle,
)
from everypath.languages.python.runtime.scheduler import Scheduler
from everypath.languages.python.sandbox.phases import sandbox
from everypath.model.accesses import WHOLE, Site
from everypath.model.limits import Limit, LimitKind
from everypath.model.options import Options
from everypath.model.plans import Plan
from everypath.model.runs import Decision, DecisionKind, Ending, FailureKind, Fault, Run
from everypath.model.terms import Term
from everypath.model.traces import Action, Trace

# A loop that takes no step for this many rounds may be waiting for a thread that has had no turn.
LONGEST_QUIET_LOOP = 1_000
# Sweeping costs about this many held objects' worth per access.
SWEEP_CREDIT = 32
_FIRST_SWEEP = 10_000

State = TypeVar("State")


@dataclass(slots=True)
class SetupNeeds:
    """What runs found that later ones need from their start."""

    files: list[str] = field(default_factory=list)
    imports: list[str] = field(default_factory=list)
    leaks: bool = False
    stack_stretch: int = 1


class Execution:
    def __init__(self, plan: Plan, options: Options, carrier: Carrier) -> None:
        self.plan = plan
        self.options = options
        self.on_real_threads = isinstance(carrier, RealThreads)
        self.record = Run()
        self.needs = SetupNeeds()
        # Set when the run missed something, and is to be made again once the lessons are learnt.
        self.must_repeat = False
        self.fuel = options.max_steps
        self.deadline = monotonic() + plan.seconds
        self.undo = UndoLog()
        self.scheduler = Scheduler(self, plan, self.record, carrier, Clock(options.slack))
        self.inputs = Inputs(self, plan.inputs, symbolic=not (plan.traced or plan.debug_request))
        self.parameter_names: Collection[str] = ()
        self.tracer = Tracer(plan.variables) if plan.traced else None
        self.error: BaseException | None = None
        self.crash: BaseException | None = None  # a bug of ours
        # What the models keep about locks, threads and the like, by the object's number.
        self.states: dict[Hashable, Any] = {}
        # The locations that spinning threads waited on, and from which entry of the log.
        self.awaited: dict[int, dict[Hashable, int]] = {}
        # The tested code can tell when objects die.
        self.tracks_deaths = False
        # A failure that follows a sleep or timeout may only mean that a lost thread did not answer.
        self.doubts_timeouts = True
        # It stops even before a socket or a signal that stays within the process.
        self.avoids_real_time = False
        self._credit = 0
        self._next_sweep = _FIRST_SWEEP
        self._discarded = False
        self._muted = False
        self.record.trace = Trace() if plan.traced else None
        live.slow = Everywhere() if plan.traced else plan.racy
        if plan.debug_request:
            from everypath.languages.python.observers.debugger.stepper import Stepper

            self.scheduler.strategy = Stepper(self, plan.debug_request)

    def step(self, operation: Operation, places: list[stacks.Position] | None = None) -> None:
        """`places` says where a trace is to show it, if not where it is performed."""
        if self.tracks_deaths:
            self.sweep_if_due(SWEEP_CREDIT * (64 if isinstance(operation, Blocking) else 1))
        scheduler = self.scheduler
        if self.tracer is None or scheduler.over:
            scheduler.step(operation)
            return
        strand, before = scheduler.current, scheduler.current.last_step
        self.tracer.arrive(strand, places)
        scheduler.step(operation)
        step = strand.last_step if strand.last_step != before else None
        early = step is not None and bool(scheduler.steps[step].early & strand.bit)
        self.tracer.resume(strand)
        self.tracer.note(strand, operation, step, early)

    def touch(self, site: Site, footprint: Footprint, arguments: tuple[Any, ...]) -> None:
        """An access at a slow site."""
        if self.is_step(site):
            self.step(Operation(site, footprint, arguments))
            return
        if self.tracks_deaths:
            self.sweep_if_due(SWEEP_CREDIT)
        for owner, part, writes in footprint(*arguments):
            log.append((owner, part, writes, site))
        if self.tracer and self.tracer.is_full():
            self.tracer.settle()
        elif self.tracer:
            self.tracer.arrive(self.scheduler.current)
            self.tracer.note(self.scheduler.current, Operation(site, footprint, arguments), None)

    def state(self, key: Hashable, make: Callable[..., State], *arguments: Any) -> State:
        """What a model keeps under that key in this run, made on first use."""
        if key not in self.states:
            self.states[key] = make(*arguments)
        found: State = self.states[key]
        return found

    def describe(self, subject: str = "", value: str = "") -> None:
        """Tell a trace more about the last step than its source text does."""
        if self.tracer and not self.scheduler.over:
            self.tracer.describe(subject, value)

    def is_step(self, site: Site) -> bool:
        return site in self.plan.racy and not self.scheduler.alone

    def set_alone(self, alone: bool) -> None:
        self.scheduler.alone = alone
        # A trace shows how the threads' results are used, but not the set-up before them.
        shown = self.tracer and (len(self.scheduler.threads) > 1 or self.tracer.task_labels)
        live.watching = bool(shown or not alone)
        if not live.watching:
            identity.release_unranked()

    def track_deaths(self) -> None:
        self.tracks_deaths = True
        live.slow = Everywhere()

    def sweep_if_due(self, credit: int) -> None:
        """Sweep as often as its cost allows, so that objects die when they would have."""
        self._credit += credit
        if self._credit >= identity.held_count():
            self._credit = 0
            identity.sweep()

    def tick(self) -> None:
        """A loop has gone round once more."""
        self.fuel -= 1
        scheduler = self.scheduler
        if self.fuel < 0:
            self.note_exhaustion()
            scheduler.stop(Ending.TRUNCATED)
        if not scheduler.alone and not scheduler.over:
            strand = scheduler.current
            strand.ticks_since_step += 1
            if strand.ticks_since_step > LONGEST_QUIET_LOOP and not strand.atomic_depth:
                scheduler.strategy.end_turn()
                self.step(fixed("a long loop", Action.WAIT))
            if identity.held_count() > self._next_sweep:
                identity.sweep()
                self._next_sweep = _FIRST_SWEEP + 2 * identity.held_count()

    def rebind(self, name: str, names: set[str] = rebound) -> None:
        """A global or class attribute is assigned while several threads run."""
        if name not in names and not self.scheduler.alone:
            names.add(name)
            self.must_repeat = True

    def start_over(self) -> NoReturn:
        self.must_repeat = True
        self.scheduler.stop(Ending.RESTART)

    def decision(self, kind: DecisionKind, condition: Term, taken: int = 1) -> None:
        if not (self._muted or self.scheduler.over):
            self._note_decision(kind, taken, 0, condition)

    def choose(self, options: int) -> int:
        if options <= 1 or self.scheduler.over:
            return 0
        self.scheduler.current.effects += 1
        taken = self.scheduler.strategy.choose(options)
        self._note_decision(DecisionKind.CHOICE, taken, options, None)
        return taken

    def _note_decision(
        self, kind: DecisionKind, taken: int, options: int, condition: Term | None
    ) -> None:
        place, owner = stacks.place_and_owner(_getframe())
        steps = len(self.record.steps)
        self.record.decisions.append(Decision(kind, steps, place, taken, options, condition, owner))

    def limit(self, kind: LimitKind, message: str, frame: FrameType | None = None) -> None:
        if not self._muted:
            self.note(kind, f"{message} (at {stacks.place(frame)})")

    def note(self, kind: LimitKind, message: str) -> None:
        if not self.scheduler.over and Limit(kind, message) not in self.record.limits:
            self.record.limits.append(Limit(kind, message))

    def cut(self, kind: LimitKind, message: str, frame: FrameType | None = None) -> NoReturn:
        self.limit(kind, message, frame)
        self.scheduler.stop(Ending.TRUNCATED)

    def note_exhaustion(self) -> None:
        if monotonic() >= self.deadline:
            self.limit(LimitKind.TIME, "time ran out in the middle of a run")
        else:
            most = self.options.max_steps
            self.limit(
                LimitKind.STEPS, f"a run did not end within the {most:,} steps of --max-steps"
            )

    def draw_integer(self, name: str, low: int | None, high: int | None) -> int:
        """Each draw is a variable of its own, named the same however the threads interleave."""
        strand = self.scheduler.current
        strand.effects += 1
        name += f" in thread {strand.name.removeprefix('0.')}" if strand.number else ""
        draws = self.states["draws", name] = self.states.get(("draws", name), 0) + 1
        draws += name in self.parameter_names
        live.symbolic = not (self.plan.traced or self.plan.debug_request)
        return self.inputs.integer(name if draws == 1 else f"{name} #{draws}", low, high)

    def unobserved(self) -> Unobserved:
        return Unobserved()

    def discard(self) -> NoReturn:
        self._discarded = True
        self._halt()

    def check_recursion(self, error: BaseException | None) -> None:
        if recursion.is_our_doing(error) and not self.scheduler.over:
            if recursion.stretch == recursion.MAX_STRETCH:
                self.cut(LimitKind.UNMODELLED, "the test recurses too deeply to be instrumented")
            self.needs.stack_stretch = 2 * recursion.stretch
            self.start_over()

    def fail(self, error: BaseException) -> NoReturn:
        self.check_recursion(error)
        scheduler = self.scheduler
        if faults.is_ours(error) and not scheduler.over:
            self.crash = error
        elif lost_threads and self.doubts_timeouts and scheduler.clock.stamps is not None:
            message = f"a run failed after a wait, perhaps for {lost_threads[0]}"
            self.note(LimitKind.BLOCKED, message)
            scheduler.stop(Ending.TRUNCATED)
        elif not scheduler.over:
            self._muted = True
            with Unpatched():
                self.record.faults.append(faults.fault_of(error, len(scheduler.steps)))
                if self.record.trace:
                    self.error = error
                    self.record.trace.raised = faults.raised_of(error, scheduler.current.number)
            self._muted = False
            wanted = self.plan.traced and scheduler.strategy.guide_is_used_up
            if self.options.keep_going and not wanted:
                self._halt()
        scheduler.stop(Ending.COMPLETE)

    def _halt(self) -> NoReturn:
        """Stop only this thread: ending the run would hide the races of the others."""
        self.scheduler.current.stopped = True
        if self.tracer:
            self.tracer.settle()
        self.scheduler.pause()
        raise AssertionError("a stopped thread is never picked")

    def no_thread_enabled(self, unfinished: bool) -> Ending:
        """No thread can take a step."""
        threads = self.scheduler.threads
        if self._discarded:
            return Ending.DISCARDED
        if not unfinished or any(strand.stopped for strand in threads):
            return Ending.COMPLETE
        if self._quiet_wakers():
            return Ending.RESTART
        waiting = [(s, s.pending) for s in threads if isinstance(s.pending, Blocking)]
        outsiders = lost_threads + ["something outside its process"] * self.scheduler.real_time
        outsiders += [each.outsider for s, each in waiting if each.outsider and not s.daemon]
        if outsiders and not wait_in_a_circle(dict(waiting)):
            self.note(LimitKind.BLOCKED, f"the test may be waiting for {outsiders[0]}")
            return Ending.TRUNCATED
        operations = [operation for _, operation in waiting]
        for operation in operations:
            if limit := operation.limit_among(operations):
                self.note(limit.kind, limit.message)
                return Ending.TRUNCATED
        sites = sorted({operation.site for strand, operation in waiting if not strand.daemon})
        count = sum(not strand.daemon for strand, _ in waiting)
        who = "a thread waits" if count == 1 else f"{count} threads wait"
        steps = len(self.record.steps)
        fault = Fault(FailureKind.DEADLOCK, f"deadlock: {who} for ever", " ".join(sites), steps)
        self.record.faults.append(fault)
        return Ending.COMPLETE

    def _quiet_wakers(self) -> set[Site]:
        """Only a step can end a wait, so a quiet write to what was waited on must become one."""
        if self.awaited:
            for index, (owner, part, writes, site) in enumerate(log):
                if writes and (parts := self.awaited.get(owner)):
                    starts = parts.values() if part is WHOLE else map(parts.get, (part, WHOLE))
                    if any(start is not None and start <= index for start in starts):
                        self.record.racy.add(site)
            self.record.racy -= self.plan.racy
        return self.record.racy

    def close_record(self) -> None:
        """The run is over, though its threads have yet to be unwound."""
        record, scheduler = self.record, self.scheduler
        scheduler.strategy.close()
        self._quiet_wakers()
        if scheduler.clock.capped:
            message = (
                f"a thread's timers were ended early at most {MAX_EARLY_IN_A_ROW} times in a row"
            )
            self.note(LimitKind.TIMEOUTS, message)
        if lost_threads:
            self.note(LimitKind.UNMODELLED, f"{lost_threads[0]} was not explored")
        if (doubt := sandbox.doubt()) and not self.must_repeat:
            self.note(LimitKind.OUTSIDE, doubt)
            record.faults.clear()
            record.ending = Ending.TRUNCATED
            self.error = None
        record.virtual_seconds = scheduler.clock.idle_time / SECOND
        record.logged = log.copy()
        if self.options.covers:
            record.reached = reaching.so_far()
        record.inputs = dict(self.inputs.values)
        record.guided = scheduler.strategy.guided and scheduler.strategy.guide_is_used_up
        if self.tracer and record.trace:
            deadlocked = any(fault.kind is FailureKind.DEADLOCK for fault in record.faults)
            self.tracer.close(scheduler.threads, len(record.steps), deadlocked)
            if deadlocked:
                record.trace.raised = self.error = None
        self.fuel = LONGEST_QUIET_LOOP * 100

    def drop_record(self) -> None:
        """An execution dies in a cycle, and its record is too big to leave to the collector."""
        vars(self.scheduler).clear()
        del self.record

    def prepare_for(self, work: Callable[[], None]) -> None:
        """Do one-off work in mid-run, off the clock."""
        began = monotonic()
        self.deadline, deadline = float("inf"), self.deadline
        with Unpatched():
            work()
        self.record.setup_seconds += monotonic() - began
        self.deadline = deadline + monotonic() - began
