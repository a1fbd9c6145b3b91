"""Virtual time, in nanoseconds since the run began.

Time passes only when no thread can run, and then the earliest timer ends. A timer may also end
early, as long as the run's early endings add up to no more than the slack.

A *timeless* run lets each short timer end at any moment, however many there are, and ends no long
one. That includes all that the slack allows, and its states need not hold the time.
"""

from collections.abc import Iterable, Sequence
from math import inf

from everypath.languages.python.runtime.operations import Timer
from everypath.languages.python.runtime.threads import ThreadState
from everypath.model.accesses import Access

SECOND = 10**9
# Timeouts that were worked out from clock readings differ by a few readings' length.
SAME_MOMENT = 50_000
LONGEST = 10**9  # seconds
# With endless slack, a wait that is retried could time out early for ever.
MAX_EARLY_IN_A_ROW = 8
# So could one in a timeless run, and a loop that counts its sleeps may need the slack to end.
_MAX_TIMELESS_SLEEPS = 64


class Clock:
    def __init__(self, slack: float, short: int | None = None) -> None:
        """With `short` it is timeless, and timers of that length are short whatever the slack."""
        self.slack = slack * SECOND
        self.is_timeless = short is not None
        self.short = max(self.slack, short or 0)
        self.idle_time = 0
        self.early_steps: tuple[int, ...] = ()
        self.capped = False
        # When each object was last touched; None until some timer has ended.
        self.stamps: dict[int, int] | None = None
        # The moment of each step since then, for loops that skip rounds.
        self._step_times: dict[int, int] = {}
        self._spent = 0
        # The slack that would be spent if timers that overlap counted once, and their last end.
        self._lost = self._horizon = 0
        self.counts_twice = False
        self._readings = 0
        self.reading_length = 1_000
        self._drift = 0
        # Of the short timers: all their lengths, those that may have let time pass, and the
        # longest. Then the shortest of the others.
        self._asked = self._passed = self._longest_short = 0
        self._shortest_long = inf
        self._has_left_out_a_pause = False
        self._longest_ended = 0
        # The program has read it; and where C code may have read the real one instead.
        self.is_read = False
        self.bypassed_at = ""
        # The program can tell when its timers ended, or needs the slack to bound them.
        self.matters = self.slack == inf

    @property
    def left(self) -> float:
        """The slack that has not been used."""
        return self.slack - self._spent

    @property
    def near_timer(self) -> int:
        """The length of a long timer that has ended, or might have. Else 0."""
        is_near = self._shortest_long <= self.slack + self._passed + self._longest_short
        return self._longest_ended or (int(self._shortest_long) if is_near else 0)

    @property
    def may_mislead(self) -> bool:
        """Whether a reading of the real clock may have been compared with what this one did."""
        return bool(self.bypassed_at) and (self.is_read or self.stamps is not None)

    @property
    def has_long_timers(self) -> bool:
        return self._shortest_long < inf

    @property
    def is_stretched(self) -> bool:
        """Whether this timeless run may have done what the slack does not allow."""
        return self.is_timeless and (self._asked > self.slack or self._has_left_out_a_pause)

    def note_passing(self, nanoseconds: int) -> None:
        self._passed += nanoseconds

    def leave_out_pause(self, nanoseconds: int) -> None:
        self._passed += nanoseconds
        self._has_left_out_a_pause = True

    def use(self, nanoseconds: int) -> None:
        self.matters = True
        self._lost += (used := int(min(nanoseconds, self.left)))
        self._spent += used

    def time_of(self, thread: ThreadState) -> int:
        """As timers count it."""
        return max(thread.now, self.idle_time)

    def time_of_step(self, step: int) -> int:
        return self._step_times.get(step, 0)

    def state(self, *, may_have_long_timers: bool) -> tuple[int, ...]:
        if self.is_timeless:
            return self._passed * may_have_long_timers, self._asked > 0, self._drift
        return self.idle_time, self._spent, self._drift, self._lost, self._horizon

    def now(self, thread: ThreadState) -> int:
        self.matters |= self._asked > 0
        return self.time_of(thread) + self._drift

    def read(self, thread: ThreadState) -> int:
        """Each reading is later than the last, so that no measured interval is zero."""
        self._readings += 1
        self._drift += self.reading_length if self._readings < 10_000 else 100_000
        thread.outside_reads += 1
        return self.now(thread)

    def timer(self, thread: ThreadState, seconds: float) -> Timer:
        seconds = seconds.real  # plain, if it came from readings of the clock
        timer = Timer(self.time_of(thread), round(min(seconds, LONGEST) * SECOND))
        timer.offered = self.affords(thread, timer)
        if timer.duration <= self.short:
            self._asked += timer.duration
            self._longest_short = max(self._longest_short, timer.duration)
        else:
            self._shortest_long = min(self._shortest_long, timer.duration)
        return timer

    def affords(self, thread: ThreadState, timer: Timer) -> bool:
        if self.slack == inf:
            self.capped |= thread.early_in_a_row >= MAX_EARLY_IN_A_ROW
            return thread.early_in_a_row < MAX_EARLY_IN_A_ROW
        if self.is_timeless and timer.duration <= self.short:
            return True
        cost = self._cost(timer)
        timer.denied |= cost <= self.slack < cost + self._spent
        if cost + self._spent <= self.slack:
            return True
        self.counts_twice |= self._further_loss(timer) + self._lost <= self.slack
        return False

    def _further_loss(self, timer: Timer) -> int:
        return max(min(self._cost(timer), timer.deadline - self._horizon), 0)

    def _cost(self, timer: Timer) -> int:
        return min(timer.duration, timer.deadline - self.idle_time)

    def advance(self, timers: Sequence[Timer], last_steps: Iterable[int]) -> int:
        """No thread can run: go on to the earliest deadline. Returns the time that passed."""
        before = self.idle_time
        self.idle_time = max(before, min(timer.deadline for timer in timers))
        barrier = tuple(step for step in last_steps if step >= 0)
        for timer in timers:
            timer.due = timer.deadline <= self.idle_time + SAME_MOMENT
            if not timer.offered and (timer.due or self._cost(timer) + self._spent <= self.slack):
                timer.offered, timer.barrier = True, barrier
        return self.idle_time - before

    def expire(self, thread: ThreadState, timer: Timer, step: int) -> None:
        self.matters |= not timer.duration
        if timer.duration > self.short:
            self._longest_ended = max(self._longest_ended, timer.duration)
        if not timer.due:
            self._spent += self._cost(timer)
            if loss := self._further_loss(timer):
                self._lost, self._horizon = self._lost + loss, timer.deadline
            self.early_steps += (step,) if step >= 0 else ()
        thread.early_in_a_row = 0 if timer.due else thread.early_in_a_row + 1
        thread.now = timer.deadline
        thread.sleeps += 1
        self.matters |= thread.sleeps > _MAX_TIMELESS_SLEEPS and self._asked > self.slack
        if self.stamps is None:
            self.stamps = {}

    def carry(self, thread: ThreadState, accesses: Sequence[Access]) -> None:
        """Raise a thread's time along happens-before."""
        assert self.stamps is not None
        for owner, _, _ in accesses:
            thread.now = self.stamps[owner] = max(thread.now, self.stamps.get(owner, 0))
        self._step_times[thread.last_step] = max(thread.now, self.idle_time)
