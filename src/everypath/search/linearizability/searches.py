"""The scenarios that are being searched, and the pairs of operations that have failed."""

from collections.abc import Callable, Sequence

from everypath.model.limits import LimitKind
from everypath.model.options import Options
from everypath.model.scenarios import Scenario
from everypath.search.linearizability.budget import Budget
from everypath.search.linearizability.causes import Causes
from everypath.search.linearizability.last_calls import LastCalls, Unsettled, UnsettledRuns
from everypath.search.linearizability.scenario_search import Found, OnScenario, ScenarioSearch
from everypath.search.linearizability.serial_states import SerialStates
from everypath.search.linearizability.shapes import Threads, pairs_in

# A scenario gets so many turns or seconds at a time, so that a large one does not hold up the rest.
TURNS, TURN_SECONDS = 100, 0.4
# After this many of a scenario's runs, many last calls are made at once.
GLANCES = 4
# State that leaks from run to run would show in any scenario, so only these are checked for it.
_AUDITED = (1, 16, 256, 4096)


class Searches:
    def __init__(
        self,
        budget: Budget,
        options: Options,
        states: SerialStates,
        causes: Causes,
        on_failure: Callable[[], None],
    ) -> None:
        self._budget, self._options, self._states = budget, options, states
        self._causes, self._on_failure = causes, on_failure
        self.failed: dict[frozenset[str], int] = {}  # by two operations: the index of the cause
        self._begun: set[Scenario] = set()
        self.unfinished: dict[Scenario, ScenarioSearch] = {}
        self._last_calls = LastCalls(budget.run)
        # The runs to make last calls after. Up to these indexes, they have had all that only read,
        # all at once, and each by itself.
        self._unsettled: list[Unsettled] = []
        self._read = self._glanced = self._settled = 0

    @property
    def undecided(self) -> set[Scenario]:
        return {*self.unfinished, *[each.scenario for each in self._unsettled[self._settled :]]}

    def has_failed(self, threads: Threads) -> bool:
        return bool(self.failed) and not self.failed.keys().isdisjoint(pairs_in(threads))

    def begin(self, scenario: Scenario) -> None:
        if scenario not in self._begun:
            self._begun.add(scenario)
            observe = UnsettledRuns(scenario, self._unsettled).note
            self.unfinished[scenario] = ScenarioSearch(
                OnScenario(self._budget, scenario, observe),
                self._options,
                self._budget.root,
                audits=len(self._begun) in _AUDITED,
            )
            self._advance(scenario)

    def read_after(self) -> None:
        """The quickest way to see what runs have damaged."""
        while self._read < len(self._unsettled):
            self._read += 1
            self._glance(self._unsettled[self._read - 1], self._states.reading_calls())

    def glance(self) -> None:
        self.read_after()
        while self._glanced < len(self._unsettled):
            self._glanced += 1
            self._glance(self._unsettled[self._glanced - 1], self._states.telling_calls())

    def go_on(self) -> bool:
        """A little, with a scenario that needs more turns or last calls. False if none does."""
        if self.unfinished:
            if self.has_failed((scenario := next(iter(self.unfinished))).threads):
                del self.unfinished[scenario]
            else:
                self._advance(scenario)
        elif self._settled < len(self._unsettled):
            unsettled = self._unsettled[self._settled]
            longer = self._last_calls.one_by_one(unsettled, self._states.last_calls)
            while not self.has_failed(unsettled.scenario.threads) and (one := next(longer, None)):
                self.begin(one)
            self._settled += 1
        else:
            return False
        self.glance()
        return True

    def give_up(self) -> None:
        for scenario, search in list(self.unfinished.items()):
            search.give_up()
            if search.found and not self.has_failed(scenario.threads):
                self._add_failure(scenario, search.found)

    def _glance(self, unsettled: Unsettled, ending: Sequence[str]) -> None:
        is_wanted = unsettled.number < GLANCES and not self.has_failed(unsettled.scenario.threads)
        if is_wanted and ending and (longer := self._last_calls.at_a_glance(unsettled, ending)):
            self.begin(longer)

    def _advance(self, scenario: Scenario) -> None:
        search = self.unfinished[scenario]
        tally = self._budget.tally
        until = tally.seconds + TURN_SECONDS
        for _ in range(TURNS):
            if search.is_over or tally.seconds > until:
                break
            search.take_turn()
        self._budget.learn(search.root.racy, search.root.preloaded_modules)
        self._budget.tally.counts.races |= search.races
        is_over = search.is_over
        del self.unfinished[scenario]
        if search.found:
            self._add_failure(scenario, search.found)
        elif is_over:
            self._budget.tally.note_limits(search.limits())
        else:
            self.unfinished[scenario] = search  # at the end of the line

    def _add_failure(self, scenario: Scenario, found: Found) -> None:
        if (cause := self._causes.add(scenario, found)) is None:
            self._budget.isolate()
            message = "a run failed, but not when it was repeated on real threads"
            self._budget.tally.limit(LimitKind.UNCONFIRMED, f"{message}: {found.fault.message}")
            return
        for pair in pairs_in(scenario.threads):
            self.failed.setdefault(pair, cause)
        self._on_failure()
