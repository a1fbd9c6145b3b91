"""Lets a search over states guide a run."""

from time import monotonic

from everypath.languages.python.heap import identity, kinds
from everypath.languages.python.heap.flags import Unobserved, live, log
from everypath.languages.python.heap.kinds import traits_of
from everypath.languages.python.memory import in_place
from everypath.languages.python.runtime import lessons, resources
from everypath.languages.python.runtime.execution import Execution
from everypath.languages.python.runtime.operations import Wait, Waitable
from everypath.languages.python.runtime.strategy import LONGEST_TURN, STOP, SchedulingStrategy
from everypath.languages.python.runtime.threads import ThreadState
from everypath.languages.python.states import frames, walks
from everypath.languages.python.states.openings import Opening
from everypath.languages.python.states.surveys import Survey
from everypath.languages.python.states.unordered import Unordered
from everypath.languages.python.sync import locks
from everypath.model.accesses import Site
from everypath.model.runs import Step
from everypath.model.states import UNGUIDABLE, Guide, Intent, State


class Steering(SchedulingStrategy):
    """It is also the scene that the guide sees."""

    def __init__(self, run: Execution, guide: Guide) -> None:
        super().__init__(run.plan, run.threads, run.record.steps)
        self._execution, self._guide = run, guide
        self.run, self.log = run.record, log
        self._opening = Opening(self.run)
        self._opening.is_over = True
        run.once_in_company.append(self._open)
        self._unordered = Unordered(run, guide)
        self.grows = self._unordered.grows
        began = monotonic()
        walks.prepare(is_shared=guide.is_shared)
        run.record.setup_seconds += monotonic() - began
        guide.begin(self)

    def pick(self, ready: int, early: int) -> int:
        last = self._steps[-1].thread if self._steps else 0
        if live.symbolic:
            self._guide.learn(UNGUIDABLE)
        self._turn += 1
        if self._is_timeless():
            sleepers = sum(each.bit for each in self._states if early & each.bit and _sleeps(each))
            ready, early = ready | sleepers, early & ~sleepers
        try:
            with Unobserved():
                chosen = self._guide.pick(ready, early, overdue=self._turn > LONGEST_TURN)
        except Exception as error:  # it must not reach the tested code, which might catch it
            self._execution.crash, chosen = error, None
        if chosen != last or self._turn > 2 * LONGEST_TURN:
            self._turn = 0
        return STOP if chosen is None else chosen

    def close(self) -> None:
        with Unobserved():
            self._is_timeless()
            self._unordered.catch_up()
            self._guide.end()
        self._execution.once_in_company.clear()
        del self._execution, self._opening, self._unordered, self.grows

    def intent(self, thread: int) -> Intent:
        state = self._states[thread]
        assert state.pending
        return Intent(state.pending.site, self._execution.role_of(state, state.pending))

    def blocked(self) -> list[Step]:
        return self._execution.blocked_steps()

    def adds(self, site: Site) -> bool:
        return in_place.additions.get(site, False)

    def has_names(self, owner: int) -> bool:
        numbers = identity.object_numbers
        if owner not in numbers.values():
            return owner in identity.namespace_numbers.values() or owner <= identity.FILES
        value = frames.at_address(list(numbers)[list(numbers.values()).index(owner)])
        return traits_of(value).kind in (kinds.DICT, kinds.SET, kinds.OPAQUE, kinds.FOREIGN)

    def lock_name(self, lock: int) -> str:
        address = getattr(locks.Lock.instances.get(lock), "subject", 0)
        older = address and walks.lasting_code(address)
        return str(older) if older else locks.makers.get(address, ("",))[0]

    def state(self) -> State | None:
        run = self._execution
        if _hides_state(run) or not frames.ARE_READABLE:
            return None
        self._unordered.catch_up()
        try:
            return Survey(run, self._opening, self._guide, self._unordered.addresses)
        except Exception:  # any object that resists being described hides its state
            return None

    def _is_timeless(self) -> bool:
        run = self._execution
        clock = run.clock
        if clock.matters:
            run.teach(lessons.TIME_MATTERS)
        elif clock.is_timeless and clock.has_long_timers:
            run.teach(lessons.HAS_LONG_TIMERS)
            if clock.near_timer:
                run.teach(f"{lessons.SHORT}{clock.near_timer}")
        return clock.is_timeless

    def _open(self) -> None:
        self._opening = Opening(self.run)
        if self._guide.knows(lessons.HAS_OPAQUE_OBJECTS):
            with Unobserved():
                self.state()
        self._opening.is_over = True


def _sleeps(thread: ThreadState) -> bool:
    return type(thread.pending) is Wait and type(thread.pending.waitable) is Waitable


def _hides_state(run: Execution) -> bool:
    # A loop that skips its sleeps works out from the past when it would have woken.
    keeps_beats = run.skipping and run.clock.stamps is not None and not run.clock.is_timeless
    if keeps_beats or any(thread.stretch_sleep for thread in run.threads):
        return True
    has_history = run.before_operation or resources.has_hidden_tables()
    return bool(has_history or run.on_real_threads)
