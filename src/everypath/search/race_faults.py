"""`--fail-on-race`: an executor that fails each run in which two accesses to memory race."""

from dataclasses import replace

from everypath.model.errors import TargetError
from everypath.model.executors import Executor
from everypath.model.plans import Plan
from everypath.model.races import RacingAccess, placed
from everypath.model.runs import FailureKind, Fault, Run, Step
from everypath.model.states import UNGUIDABLE
from everypath.search.dpor.data_races import racing_steps, unordered_sites
from everypath.search.dpor.happens_before import HappensBefore
from everypath.system.file_names import file_name


class RaceFaults:
    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self.isolate, self.close = executor.isolate, executor.close
        self._has_races = False

    def run(self, plan: Plan) -> Run:
        if plan.guide and self._has_races:
            # A search over states may end each run before it has both sides of a race.
            plan.guide.learn(UNGUIDABLE)
            plan = replace(plan, guide=None)
        run = self._executor.run(plan)
        if run.places is None:
            raise TargetError("--fail-on-race does not apply to it, since it has no locks.")
        self._has_races = any(not place.is_plumbing for place in run.places.values())
        has_timeouts = any(step.waited_out for step in run.steps)
        if not (self._has_races or has_timeouts):
            return run
        order = HappensBefore(replace(run, steps=list(map(_timeless, run.steps))))
        if has_timeouts:
            run.racy |= unordered_sites(run, order) - plan.racy
        faults: dict[str, Fault] = {}
        for (first, second), pair in racing_steps(run, order):
            if second < len(run.steps) and (race := placed(pair, run.places)):
                message = f"data race: {_in_words(race.first)}, and {_in_words(race.second)}"
                signature = f"race of {pair[0]} and {pair[2]}"
                fault = Fault(FailureKind.RACE, message, signature, second + 1, (first, second))
                faults.setdefault(signature, fault)
        # Any other fault says more, so it comes first.
        run.faults += faults.values()
        return run


def _timeless(step: Step) -> Step:
    """A sleep puts accesses in order, but does not synchronise them."""
    return replace(step, after=step.after[: -step.waited_out]) if step.waited_out else step


def _in_words(access: RacingAccess) -> str:
    place = f"{file_name(access.file)}:{access.line}"
    return f"{access.function} {'writes' if access.writes else 'reads'} at {place}"
