"""One run under way: what hooks and models call to take steps, decide things and fail."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field
from operator import itemgetter
from sys import _getframe, exception
from time import monotonic
from types import FrameType
from typing import Any, NoReturn

from everypath.languages.python.heap import identity, stacks
from everypath.languages.python.heap.flags import (
    Everywhere,
    RunAborted,
    Unobserved,
    live,
    log,
    rebound,
)
from everypath.languages.python.heap.stacks import Places
from everypath.languages.python.heap.undo import UndoLog
from everypath.languages.python.heap.unpatched import Unpatched
from everypath.languages.python.inputs import Inputs
from everypath.languages.python.instrument.reaching import reaching
from everypath.languages.python.runtime import counts, faults, recursion
from everypath.languages.python.runtime.carriers import Carrier, RealThreads
from everypath.languages.python.runtime.clock import MAX_EARLY_IN_A_ROW, SECOND, Clock
from everypath.languages.python.runtime.interrupts import (
    EVERY_SAFEPOINT,
    INSIDE_MODELS,
    Interruptible,
    Interrupts,
)
from everypath.languages.python.runtime.lost_threads import lost_threads
from everypath.languages.python.runtime.observer import Observer
from everypath.languages.python.runtime.operations import (
    Footprint,
    Operation,
    Wait,
    Waitable,
    fixed,
)
from everypath.languages.python.runtime.scheduler import Scheduler
from everypath.languages.python.runtime.strategy import SchedulingStrategy
from everypath.languages.python.runtime.threads import ThreadState, Timeout
from everypath.languages.python.sandbox.phases import sandbox
from everypath.model.accesses import WHOLE, Access, Site
from everypath.model.limits import Limit, LimitKind
from everypath.model.options import Options
from everypath.model.plans import Plan
from everypath.model.runs import Decision, DecisionKind, Ending, FailureKind, Fault
from everypath.model.terms import Term
from everypath.model.traces import INTERRUPTED, Action, Trace

# A loop with no step in this many iterations may be waiting for a thread that has had no turn.
MAX_ITERATIONS_WITHOUT_A_STEP = 1_000
# Sweeping costs about this many held objects' worth per access.
SWEEP_CREDIT = 32
_FIRST_SWEEP = 10_000
# Once this is among the rebound names, what only we hold is let go before every operation.
_EXACT_DEATHS = "<exact deaths>"
# The mode in which generators are watched, since one has cleaned up while several threads ran.
GENERATORS_DIE = "object:drop:a generator that cleans up"


@dataclass(slots=True)
class SetupNeeds:
    """What runs found that later ones need from their start."""

    files: list[str] = field(default_factory=list)
    imports: list[str] = field(default_factory=list)
    leaks: bool = False
    stack_stretch: int = 1


class Execution(Scheduler):
    __slots__ = """_awaited _credit _discarded _doubt _draws _muted _next_sweep
    crash deadline deadline_lead
    doubts_timeouts error excepthook inputs is_looking must_repeat needs observer
    on_real_threads parameter_names skipped_counts step tracks_deaths undo wanted_modes
    before_operation once_alone older_referents skipping watches_alone once_in_company roots
    watches_orders once_over ignores collects_leftovers has_returned
    interrupts""".split()

    def __init__(
        self, plan: Plan, options: Options, carrier: Carrier, observer: Observer | None = None
    ) -> None:
        super().__init__(plan, options, carrier)
        self.observer = observer
        self.step = self._slow_step if observer else self._step
        self.on_real_threads = isinstance(carrier, RealThreads)
        self.needs = SetupNeeds()
        # Set when the run missed something, and is to be made again once its needs are met.
        self.must_repeat = False
        self.wanted_modes: set[Site] = set()
        self.deadline = monotonic() + plan.seconds
        # How far an import that is being timed has brought that forward.
        self.deadline_lead = 0.0
        if plan.spare_seconds:
            self._strategy.is_late = lambda: self._seconds_left() < plan.spare_seconds
        self.undo = UndoLog()
        self.inputs = Inputs(self, plan.inputs, symbolic=not (plan.traced or plan.debug_request))
        self.parameter_names: Collection[str] = ()
        self.error: BaseException | None = None
        self.crash: BaseException | None = None  # a bug of ours
        # The hook that was there before the test. A test that sets another expects exceptions.
        self.excepthook: object = None
        # Whether pytest is told to ignore its warning of this name, which starts with this text.
        self.ignores: Callable[[str, str], bool] = lambda _name, _summary: False
        # The run went well, and the garbage that it left is being collected.
        self.collects_leftovers = False
        self.has_returned = False  # the test's function has
        self._draws: dict[str, int] = {}
        # The reads that each spinning thread has waited on, and from which entry of the log.
        self._awaited: dict[ThreadState, dict[Access, int]] = {}
        # The same for the threads that are skipping rounds of a loop just now.
        self.skipping: dict[ThreadState, dict[Access, int]] = {}
        self.skipped_counts: set[counts.SkippedCounts] = set()
        # Accesses are recorded for a few rounds of a loop, though its thread is alone.
        self.is_looking = False
        # The tested code can tell when objects die.
        self.tracks_deaths = False
        # Gives what the program can reach through frames that are not observed, such as pytest's.
        self.roots: Callable[[], list[object]] = list
        # If so: what may happen to objects before each operation, and after the last join.
        self.before_operation: list[Callable[[Operation], None]] = []
        self.once_alone: list[Callable[[], None]] = []
        self.once_over: list[Callable[[], None]] = []
        self.watches_alone = False
        # Some containers are taken to be in no order, and their uses are checked for that.
        self.watches_orders = False
        # And just before a thread that is alone starts another.
        self.once_in_company: list[Callable[[], None]] = []
        # The ids of the objects from before the run that it saw through weak references.
        self.older_referents: set[int] = set()
        # A failure that follows a sleep or timeout may only mean that a lost thread did not answer.
        self.doubts_timeouts = True
        # The signals that other threads or timers may send to the main thread.
        self.interrupts: Interrupts | None = None
        self._doubt = ""
        self._credit = 0
        self._next_sweep = _FIRST_SWEEP
        self._discarded = False
        self._muted = False
        self.record.trace = Trace() if plan.traced else None
        live.guided = plan.guide is not None
        live.gil = self.has_gil
        live.slow = Everywhere() if plan.traced or self.has_gil else plan.racy
        if _EXACT_DEATHS in rebound:
            self.track_deaths()
            self.before_operation.append(lambda _: identity.sweep())

    def _seconds_left(self) -> float:
        return self.deadline + self.deadline_lead - monotonic()

    def steer_by(self, strategy: SchedulingStrategy) -> None:
        self._strategy = strategy

    def _slow_step(self, operation: Operation, places: Places = None) -> None:
        if self.tracks_deaths:
            self._attend_to_deaths(SWEEP_CREDIT * (64 if isinstance(operation, Wait) else 1))
            if self.has_gil and self.thread.joins_last_step and not self.alone:
                identity.sweep()  # a finaliser that is due has safepoints
            if self.before_operation:
                self._come_to(operation)
        if self.observer is None or self.over:
            self._step(operation)
            return
        thread, before = self.thread, self.thread.last_step
        self.observer.arrive(thread, places)
        self._step(operation)
        step = thread.last_step if thread.last_step != before else None
        early = step is not None and bool(self._steps[step].early & thread.bit)
        self.observer.perform(thread, operation, step, early)

    def use_own(self, site: Site, access: Access) -> None:
        """The thread uses what no other can. Only a finaliser or a handler in it can conflict."""
        if self.interrupts and self.interrupts.depth and access[2]:
            self.turn_on(EVERY_SAFEPOINT)
        if self.before_operation:
            self._come_to(Operation(site, tuple, ((access,),)))

    def _come_to(self, operation: Operation) -> None:
        if self.observer:
            self.observer.settle()  # it holds the last thing written
        for each in self.before_operation:
            each(operation)

    def wait(
        self,
        site: Site,
        action: Action,
        waitable: Waitable,
        footprint: Footprint = tuple,
        seconds: float | None = None,
        places: Places = None,
    ) -> bool:
        """The one way to wait. Returns False if it timed out."""
        step = self._step_or_handle if self.interrupts else self.step
        if seconds is None:
            step(Wait(site, action, waitable, footprint, None), places)
            return True
        thread = self.thread
        asked = timer = self._clock.timer(thread, seconds)
        if thread.stretch_sleep:
            timer = self._clock.timer(thread, thread.stretch_sleep(site, waitable, seconds))
        step(Wait(site, action, waitable, footprint, timer), places)
        if waitable.is_ready():
            return True
        thread.waited += asked.duration
        thread.last_timeout = Timeout(site, thread.last_step, asked.duration, thread.locks_held)
        return False

    def _step_or_handle(self, wait: Wait, places: Places) -> None:
        """After a signal's handler the main thread waits on, until the same deadline (PEP 475)."""
        me, interrupts, timer = self.thread, self.interrupts, wait.timer
        assert interrupts
        if me is not self.main or me.stopped or not wait.waitable.is_interruptible:
            self.step(wait, places)
            return
        if interrupts.depth:  # it may be waiting for a thread that needs a lock inside a model
            self.turn_on(INSIDE_MODELS)
        either = Interruptible(wait.waitable, wait.footprint, interrupts, is_timed=bool(timer))
        while True:
            self.step(Wait(wait.site, wait.action, either, either.accesses, timer), places)  # type: ignore[arg-type]
            if wait.is_enabled() or not either.is_ready():
                return
            self.describe(value=INTERRUPTED)
            interrupts.interrupt()
            if self.over:
                raise RunAborted
            wait.waitable.restart(wait.site)
            if timer:
                self._clock.use(0)  # what is left depends on the time
                left = max(timer.deadline - self._clock.time_of(me), 0)
                timer = self._clock.timer(me, left / SECOND)

    def hidden_step(self, operation: Operation) -> None:
        """A step that a trace leaves out, unless `show_hidden_step` follows."""
        if self.observer and not self.over:
            self.observer.arrive(self.thread)
        self._step(operation)

    def show_hidden_step(self, operation: Operation) -> None:
        if self.observer and not self.over:
            step = None if self.alone else self.thread.last_step
            self.observer.perform(self.thread, operation, step, early=False)

    def wait_or_abandon(self, site: Site, waitable: Waitable, footprint: Footprint) -> None:
        """A choice needs others to get this far at once. If they cannot, the run is abandoned."""
        thread = self.thread
        thread.stopped = True
        self.wait(site, Action.CHOOSE, waitable, footprint)
        thread.stopped = False

    def may_others_go_on(self) -> bool:
        """Whether any other thread could take a step before this one does."""
        pending = [thread.pending for thread in self.threads if thread.pending]
        return bool(self.thread.starter) or any(
            not isinstance(each, Wait) or each.timer or each.is_enabled() for each in pending
        )

    def force_step(self, site: Site) -> None:
        """A step that touches nothing, even in a thread that is alone."""
        was_alone, self.alone = self.alone, False
        try:
            self._step(fixed(site, Action.READ))
        finally:
            self.alone = was_alone

    def give_way(self, site: Site) -> None:
        """Let another thread have a turn."""
        self._strategy.end_turn()
        self.step(fixed(site, Action.WAIT))

    def touch(self, site: Site, footprint: Footprint, arguments: tuple[Any, ...]) -> None:
        """An access at a slow site."""
        if self.is_step(site):
            self.step(Operation(site, footprint, arguments))
            return
        if self.tracks_deaths:
            self._attend_to_deaths(SWEEP_CREDIT)
            if self.before_operation:
                self._come_to(Operation(site, footprint, arguments))
        for owner, part, writes in footprint(*arguments):
            log.append((owner, part, writes, site))
        if self.observer:
            self.observer.access(self.thread, Operation(site, footprint, arguments))

    def wake_on_write(self, read: Access, since: int) -> None:
        """A thread waits on this location, so a write from that entry of the log on must end it."""
        self._awaited.setdefault(self.thread, {}).setdefault(read, since)

    def missed_writes(self, thread: ThreadState, reads: dict[Access, int]) -> set[Site]:
        """The sites of other threads' logged writes to those locations, each from its entry on."""
        segments, found = self.record.segments, set()
        by_owner: dict[int, dict[Hashable, int]] = {}
        for (owner, part, _), since in reads.items():
            parts = by_owner.setdefault(owner, {})
            parts[part] = min(since, parts.get(part, since))
        first = min(reads.values(), default=len(log))
        for index, (owner, part, writes, site) in enumerate(log[first:], first):
            if writes and owner in by_owner and site not in found:
                parts = by_owner[owner]
                seen = parts if part is WHOLE else parts.keys() & (part, WHOLE)
                if any(parts[each] <= index for each in seen):
                    writer = segments[bisect_right(segments, index, key=itemgetter(0)) - 1][1]
                    found |= {site} if writer != thread.number else set()
        return found - self.plan.racy

    @property
    def clock(self) -> Clock:
        return self._clock

    @property
    def joined_steps(self) -> Mapping[int, Collection[object]]:
        return self._joined.joined

    def spend(self, nanoseconds: int) -> None:
        self.thread.now = max(self.thread.now, self._clock.idle_time) + nanoseconds

    def may_be_late(self, site: Site, seconds: float, subject: str) -> bool:
        """Choose whether the thread is held up for that long, if the slack allows it."""
        thread, timer = self.thread, self._clock.timer(self.thread, seconds)
        if not timer.offered or not self.choose(2):
            return False
        self._clock.expire(thread, timer, thread.last_step)
        thread.worked += timer.duration
        if self.observer:
            self.observer.arrive(thread)
            self.observer.perform(thread, fixed(site, Action.TIMEOUT), None, early=True)
            self.observer.describe(subject)
        return True

    def show_choice(self, site: Site, subject: str) -> None:
        """Tell a trace of a choice that is no step."""
        if self.observer and not self.over:
            self.observer.arrive(self.thread)
            self.observer.perform(self.thread, fixed(site, Action.CHOOSE), None, early=False)
            self.observer.describe(subject)

    def describe(self, subject: str = "", value: str = "") -> int:
        """Tell a trace more about the last step than its source text does. Returns its event."""
        return self.observer.describe(subject, value) if self.observer and not self.over else -1

    def place_for_trace(self, frame: FrameType | None = None) -> Places:
        return stacks.positions(frame) if self.observer else None

    def is_exiting(self) -> bool:
        """Whether this thread is doing what the interpreter does at exit."""
        return self.has_returned and self.thread is self.main

    def is_step(self, site: Site) -> bool:
        return site in self.switching.racy and not self.alone

    def set_alone(self, alone: bool) -> None:
        was_alone, self.alone = self.alone, alone
        self.is_looking &= alone
        # A trace shows how the threads' results are used, but not the set-up before them.
        shown = self.observer and (len(self.threads) > 1 or self.observer.task_labels)
        is_wanted = self.is_looking or self.skipped_counts or self.watches_alone
        live.watching = bool(shown or not alone or is_wanted)
        if not live.watching:
            identity.release_unranked()
        if alone != was_alone:
            for each in self.once_alone if alone else self.once_in_company:
                each()

    def track_deaths(self) -> None:
        self.tracks_deaths, self.step = True, self._slow_step
        live.slow = Everywhere()

    def _attend_to_deaths(self, credit: int) -> None:
        if type(exception()) is GeneratorExit and not (self.alone or self.over):
            self.turn_on(GENERATORS_DIE)
        self.sweep_if_due(credit)

    def sweep_if_due(self, credit: int) -> None:
        """Sweep as often as its cost allows, so that objects die when they would have."""
        self._credit += credit
        if self._credit >= identity.held_count():
            self._credit = 0
            identity.sweep()

    def tick(self) -> None:
        """A loop has gone round once more."""
        self.fuel -= 1
        if self.fuel < 0:
            self.note_exhaustion()
            self.stop(Ending.TRUNCATED)
        if not self.alone and not self.over:
            thread = self.thread
            thread.ticks_since_step += 1
            is_long = thread.ticks_since_step > MAX_ITERATIONS_WITHOUT_A_STEP
            if is_long and self.switching.may_preempt(thread):
                self.give_way("a long loop")
            if identity.held_count() > self._next_sweep:
                identity.sweep()
                self._next_sweep = _FIRST_SWEEP + 2 * identity.held_count()

    def rebind(self, name: str, names: set[str] = rebound) -> None:
        """A global or class attribute is assigned while several threads run."""
        if name not in names and (self.is_looking or not self.alone):
            names.add(name)
            self.must_repeat = True

    def is_on(self, mode: Site) -> bool:
        """Choices and care that few tests need are modes. The search keeps them as racy sites."""
        return mode in self.plan.racy

    def turn_on(self, mode: Site) -> bool:
        """Returns whether it is on already. If not, the search starts again after this run."""
        if not self.is_on(mode):
            self.wanted_modes.add(mode)
        return self.is_on(mode)

    def teach(self, lesson: str) -> None:
        """Tell a search over states, if this run is for one, what it may not assume."""
        if self.plan.guide and not self.over:
            self.plan.guide.learn(lesson)

    def start_over(self) -> NoReturn:
        self.must_repeat = True
        self.stop(Ending.RESTART)

    def decision(self, kind: DecisionKind, condition: Term, taken: int = 1) -> None:
        if not (self._muted or self.over):
            self._note_decision(kind, taken, 0, condition)

    def choose(self, options: int, *, is_sampled: bool = True) -> int:
        """Unless `is_sampled`, a sampler takes the first: another would mostly end its run."""
        if options <= 1 or self.over:
            return 0
        self.thread.effects += 1
        taken = self._strategy.choose(options, is_sampled=is_sampled)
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

    def rest_on(self, assumption: str) -> None:
        """The verdict holds only if this does, and says so. It starts with "that"."""
        if not self.over:
            self.record.trusted.add(assumption)

    def doubt_failures(self, reason: str) -> None:
        """A failure from here on may be our own doing, and so is only a limit."""
        self._doubt = f"a run failed, but {reason} (at {stacks.place(None)})"

    def check_export(self, error: BaseException) -> None:
        """A view keeps a buffer from being resized, and may be in a container that we hold."""
        if type(error) is BufferError and self.need_exact_deaths():
            self.start_over()

    def need_exact_deaths(self) -> bool:
        """An object may have outlived its time. Returns whether the run is to be made again."""
        if _EXACT_DEATHS in rebound or self.over:
            return False
        rebound.add(_EXACT_DEATHS)
        self.must_repeat = True
        return True

    def note(self, kind: LimitKind, message: str) -> None:
        if not self.over and Limit(kind, message) not in self.record.limits:
            self.record.limits.append(Limit(kind, message))

    def cut(self, kind: LimitKind, message: str, frame: FrameType | None = None) -> NoReturn:
        self.limit(kind, message, frame)
        self.stop(Ending.TRUNCATED)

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
        thread = self.thread
        thread.effects += 1
        name += f" in thread {thread.name.removeprefix('0.')}" if thread.number else ""
        self._draws[name] = self._draws.get(name, 0) + 1
        draws = self._draws[name] + (name in self.parameter_names)
        live.symbolic = not (self.plan.traced or self.plan.debug_request)
        return self.inputs.integer(name if draws == 1 else f"{name} #{draws}", low, high)

    def unobserved(self) -> Unobserved:
        return Unobserved()

    def discard(self) -> NoReturn:
        self._discarded = True
        self._halt()

    def check_recursion(self, error: BaseException | None) -> None:
        if recursion.is_our_doing(error) and not self.over:
            if recursion.stretch == recursion.MAX_STRETCH:
                self.cut(LimitKind.UNMODELLED, "the test recurses too deeply to be instrumented")
            self.needs.stack_stretch = 2 * recursion.stretch
            self.start_over()

    def fail(self, error: BaseException) -> NoReturn:
        self.check_recursion(error)
        self.check_export(error)
        if faults.is_ours(error) and not self.over:
            self.crash = error
        elif self._doubt:
            self.note(LimitKind.UNMODELLED, self._doubt)
            self.stop(Ending.TRUNCATED)
        elif self._clock.may_mislead:
            place = self._clock.bypassed_at
            message = f"a run failed, but C code may have read the real clock (at {place})"
            self.note(LimitKind.UNMODELLED, message)
            self.stop(Ending.TRUNCATED)
        elif lost_threads and self.doubts_timeouts and self._clock.stamps is not None:
            message = f"a run failed after a wait, perhaps for {lost_threads[0]}"
            self.note(LimitKind.BLOCKED, message)
            self.stop(Ending.TRUNCATED)
        elif not self.over:
            self._muted = True
            with Unpatched():
                self.record.faults.append(faults.fault_of(error, len(self._steps)))
                if self.record.trace:
                    self.error = error
                    self.record.trace.raised = faults.raised_of(error, self.thread.number)
            self._muted = False
            wanted = self.plan.traced and self._strategy.schedule_is_used_up
            if self.options.keep_going and not wanted:
                self._halt()
        self.stop(Ending.COMPLETE)

    def _halt(self) -> NoReturn:
        """Stop only this thread: ending the run would hide the races of the others."""
        self.thread.stopped = True
        if self.observer:
            self.observer.settle()
        self.pause()

    def no_thread_enabled(self, unfinished: bool) -> Ending:
        """No thread can take a step."""
        threads = self.threads
        if self._discarded:
            return Ending.DISCARDED
        stopped = [thread for thread in threads if thread.stopped]
        if any(thread.pending for thread in stopped):
            return Ending.SLEEP_BLOCKED
        if not unfinished or stopped:
            return Ending.COMPLETE
        if self._logged_wakers():
            return Ending.RESTART
        waiting = [(s, s.pending) for s in threads if isinstance(s.pending, Wait)]
        outsiders = lost_threads + ["something outside its process"] * self.real_time
        waitables = [wait.waitable for _, wait in waiting]
        outsiders += [
            w.waitable.outsider for s, w in waiting if w.waitable.outsider and not s.daemon
        ]
        holders = {thread.number: wait.waitable.holder()[0] for thread, wait in waiting}
        if outsiders and not faults.wait_in_a_circle(holders):
            self.note(LimitKind.BLOCKED, f"the test may be waiting for {outsiders[0]}")
            return Ending.TRUNCATED
        for waitable in waitables:
            if limit := waitable.limit_among(waitables):
                self.note(limit.kind, limit.message)
                return Ending.TRUNCATED
        sites = sorted({operation.site for thread, operation in waiting if not thread.daemon})
        count = sum(not thread.daemon for thread, _ in waiting)
        who = "a thread waits" if count == 1 else f"{count} threads wait"
        steps = len(self.record.steps)
        fault = Fault(FailureKind.DEADLOCK, f"deadlock: {who} for ever", " ".join(sites), steps)
        self.record.faults.append(fault)
        return Ending.COMPLETE

    def _logged_wakers(self) -> set[Site]:
        """Only a step can end a wait, so a logged write to what was waited on must become one."""
        for thread, reads in self._awaited.items():
            self.record.racy |= self.missed_writes(thread, reads)
        return self.record.racy

    def has_missed_a_write(self) -> bool:
        """Whether a loop is waiting for something that has been written, but not by a step."""
        return any(self.missed_writes(*each) for each in self.skipping.items())

    def _check_shortcuts(self) -> None:
        """A run could not have happened if a loop missed a write, or a stale count was read.

        Nor could it with the GIL if another thread came between a logged access and its step.
        """
        record = self.record
        found = {site for each in self.skipping.items() for site in self.missed_writes(*each)}
        if self.skipped_counts:
            found |= counts.findings(self.skipped_counts, record.steps, self.joined_steps)
        if record.faults:
            found |= self.switching.split_sites()
        if found:
            record.racy |= found
            record.faults.clear()
            record.limits.clear()
            record.ending, self.error = Ending.RESTART, None

    def close_record(self) -> None:
        """The run is over, though its threads have yet to be unwound."""
        record = self.record
        self._strategy.close()
        for each in self.once_over:
            each()
        self._logged_wakers()
        self._check_shortcuts()
        if self._clock.capped:
            message = (
                f"a thread's timers were ended early at most {MAX_EARLY_IN_A_ROW} times in a row"
            )
            self.note(LimitKind.TIMEOUTS, message)
        if self._clock.counts_twice:
            self.rest_on("that no one delay ends timers whose lengths add up to over the slack")
        if lost_threads:
            self.note(LimitKind.UNMODELLED, f"{lost_threads[0]} was not explored")
        if (doubt := sandbox.doubt()) and not self.must_repeat:
            self.note(LimitKind.OUTSIDE, doubt)
            record.faults.clear()
            record.ending = Ending.TRUNCATED
            self.error = None
        record.virtual_seconds = self._clock.idle_time / SECOND
        record.logged = log.copy()
        if self.options.covers:
            record.reached = reaching.so_far()
        record.inputs = dict(self.inputs.values)
        record.guided = self._strategy.guided and self._strategy.schedule_is_used_up
        if self.observer and record.trace:
            deadlocked = any(fault.kind is FailureKind.DEADLOCK for fault in record.faults)
            self.observer.close(self.threads, len(record.steps), deadlocked)
            if deadlocked:
                record.trace.raised = self.error = None
        self.fuel = MAX_ITERATIONS_WITHOUT_A_STEP * 100

    def drop_record(self) -> None:
        """An execution dies in a cycle, and its record is too big to leave to the collector."""
        del self.record, self._steps, self._strategy, self._joined, self._waiters, self._timed

    def prepare_for(self, work: Callable[[], None]) -> None:
        """Do one-off work in mid-run, off the clock."""
        began = monotonic()
        self.deadline, deadline = float("inf"), self.deadline
        with Unpatched():
            work()
        self.record.setup_seconds += monotonic() - began
        self.deadline = deadline + monotonic() - began
