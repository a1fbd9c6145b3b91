"""The search itself: takes branches and samples in turn until nothing is left, and says so."""

from collections.abc import Callable
from dataclasses import replace
from time import monotonic

from everypath.model.executors import Executor
from everypath.model.limits import LimitKind
from everypath.model.options import Options, Strategy
from everypath.model.plans import Plan
from everypath.model.results import Bound, Failure, Progress, Result
from everypath.model.runs import Ending, Fault, Run
from everypath.model.states import UNGUIDABLE
from everypath.search import determinism
from everypath.search.dpor.data_races import racing_steps, unordered_sites
from everypath.search.dpor.estimates import share_done
from everypath.search.dpor.frontier import Frontier
from everypath.search.dpor.happens_before import HappensBefore
from everypath.search.dpor.nodes import DecisionBranch
from everypath.search.dpor.reduction import BoundedPreemptions, SourceSets
from everypath.search.dpor.tree import PlannedRun, Tree, divergence
from everypath.search.failures.confirm import confirm
from everypath.search.gil_labels import with_gil_labels
from everypath.search.long_runs import LongRuns
from everypath.search.sampling import Sampler
from everypath.search.states.graph import Edge
from everypath.search.states.search import BOUNDING, StateSearch
from everypath.search.tally import (
    Shown,
    Tally,
    reduces_all,
    samples_only,
    strategy_of,
    wants_bounds,
)
from everypath.search.turns import Turns
from everypath.solver import Solver

PROGRESS_SECONDS = 0.1
# `auto` lets a small tree finish before it samples, and samples less once that has not paid off.
SAMPLE_FROM = 20
SAMPLE_EAGERLY_UNTIL = 2000
# A fault in a run that also found new racy sites is reported this many turns later. By then it
# has often been met again with those sites as steps, which gives a clearer trace.
PUT_OFF_TURNS = 40


def search(
    executor: Executor,
    options: Options,
    target: str,
    progress: Callable[[Progress], None] = lambda _: None,
    cancelled: Callable[[], bool] = lambda: False,
) -> Result:
    result = Search(executor, options, cancelled).finish(target, progress)
    return with_gil_labels(result, executor, options, cancelled)


class Search:
    def __init__(
        self,
        executor: Executor,
        options: Options,
        cancelled: Callable[[], bool] = lambda: False,
        root: Plan | None = None,  # the inputs and racy sites to start with
        is_wanted: Callable[[Failure], bool] = lambda _: False,  # stops even `keep_going`
    ) -> None:
        self._is_wanted = is_wanted
        self._executor = executor
        self._cancelled = cancelled
        self._options = options
        self._solver = Solver()
        self._sampler = Sampler(options.strategy, options.seed)
        self._tally = Tally(options)
        self._put_off: list[tuple[int, Plan, Run, Fault]] = []
        self._root = root or Plan(seed=options.seed)
        self._tree = self._new_tree()
        self._states = StateSearch()
        self._bounded = self._new_tree(bound=0)
        self._shares = Turns(options)
        self._long_runs = LongRuns()
        self._turns = 0
        self._isolated = False
        self._audited = False
        self._latest: tuple[Plan, Run] | None = None
        self._strategy = strategy_of(options)
        self._samples_only = samples_only(options)

    def finish(self, target: str, progress: Callable[[Progress], None]) -> Result:
        tally = self._tally
        self._long_runs.is_watching = self._strategy is not Strategy.DPOR
        next_report = monotonic() + PROGRESS_SECONDS
        while not self._over():
            if self._cancelled():
                tally.note_interruption()
                break
            if tally.spent:
                tally.note_spent()
                break
            self._take_turn()
            if monotonic() >= next_report:
                next_report = monotonic() + PROGRESS_SECONDS
                frontier = self._tree.frontier
                share = share_done(frontier) if self._tree.begun else 0.0
                progress(tally.progress(len(frontier), share))
        self._report_put_off(due=float("inf"))
        tally.note_beginnings(self._long_runs.beginnings, self._long_runs.beginning_steps)
        tree, states = self._tree, self._states
        rest = tally.rest(share_done(tree.frontier, at_any_cost=True), states)
        shown = Shown(len(states.graph.states), states.bound or self._finished_bound(), rest)
        exhausted = self._is_exhausted()
        return tally.result(target, tree.limits, shown, exhausted=exhausted, cut=tree.reduction.cut)

    def _finished_bound(self) -> Bound | None:
        finished = self._bounded.reduction.bound - 1  # type: ignore[union-attr]
        return Bound(finished, "steps") if finished >= 0 else None

    def new_frontier(self) -> Frontier:
        return Frontier(keep_narrow=self._options.exhaustive)

    def _new_tree(self, bound: int | None = None) -> Tree:
        bound = self._options.max_preemptions if bound is None else bound
        reduction = SourceSets() if bound is None else BoundedPreemptions(bound)
        return Tree(self._root, self.new_frontier(), reduction, self._solver)

    def _restart(self) -> None:
        self._tree = self._new_tree()
        self._bounded = self._new_tree(bound=0)
        self._restart_states(self._states.lessons.known)
        self._tally.counts.forget_tree()

    def _restart_states(self, lessons: frozenset[str]) -> None:
        self._states = StateSearch(lessons)

    def _over(self) -> bool:
        if not self._has_work():
            self._report_put_off(due=float("inf"))  # which may start the search again
        if self._is_exhausted() and not self._tally.is_decided:
            self._audit_latest()
        has_wanted = any(map(self._is_wanted, self._tally.confirmed))
        return self._tally.is_decided or has_wanted or not self._has_work()

    def _is_exhausted(self) -> bool:
        return self._tree.exhausted or not self._states.graph.open_count

    def _has_work(self) -> bool:
        return not self._is_exhausted() or (self._samples_only and self._tally.counts.threaded)

    def _audit_latest(self) -> None:
        if self._latest:
            self._audit(*self._latest, fresh=True)
            self._latest = None

    def _take_turn(self) -> None:
        counts, shares, states = self._tally.counts, self._shares, self._states
        before = counts.work
        is_due = shares.is_other_due and reduces_all(self._options) and not self._put_off
        if self._long_runs.wants_sample(has_races=bool(self._root.racy)):
            plan = self._long_runs.shaped(self._sampler.plan(self._root))
            self._sample(plan, counted=not plan.most_steps)
        elif is_due and counts.has_states and states.can_go_on:
            self._run_guided(states.graph.take())
            # A run that only made it start again is no sign that it will finish first.
            share = states.share if self._states is states else min(states.share, shares.learning)
            shares.note_other(counts.work - before, share)
        elif is_due and self._wants_a_bound():
            self._run_bounded()
            shares.note_other(counts.work - before, BOUNDING)
        else:
            self._take_turn_of_tree()
            shares.note_tree(counts.work - before)

    def _take_turn_of_tree(self) -> None:
        self._turns += 1
        if self._should_sample():
            self._sample(self._sampler.plan(self._root))
        elif planned_run := self._tree.take():
            if planned_run.guess:
                self._sample(planned_run.plan, counted=False)
            else:
                self._run_planned(self._tree, planned_run)
        self._report_put_off(due=self._turns - PUT_OFF_TURNS)

    def _wants_a_bound(self) -> bool:
        is_due = wants_bounds(self._options, self._turns, self._tally.counts)
        return is_due and not (self._bounded.exhausted or self._states.bound)

    def _run_bounded(self) -> None:
        tree = self._bounded
        if (planned_run := tree.take()) and not planned_run.guess:
            self._run_planned(tree, planned_run)
        if tree is self._bounded and tree.exhausted and tree.reduction.cut and not tree.limits:
            self._bounded = self._new_tree(tree.reduction.bound + 1)  # type: ignore[union-attr]

    def _run_guided(self, edge: Edge | None, *, is_shared: bool = False) -> None:
        assert edge
        states = self._states
        guide = states.guide(edge, is_shared=is_shared)
        plan = guide.plan(self._root)
        run = self._explore(plan)
        self._tally.count(run, in_tree=False, repeated=False)
        lessons = states.lessons
        if UNGUIDABLE in lessons.new:
            self._restart_states(frozenset([UNGUIDABLE]))
            self._learn(run, HappensBefore(run, len(run.steps)))
        elif lessons.new or guide.has_doubts or run.racy or not self._is_current(run):
            # A race is better known as one than guessed at from the tails.
            if not self._learn(run, HappensBefore(run, len(run.steps))):
                self._restart_states(lessons.known | lessons.new)
                run.racy |= guide.racy
                self._learn(run, HappensBefore(run, len(run.steps)))
        elif run.ending is not Ending.TRUNCATED and (where := guide.diverged(run)):
            self._handle_nondeterminism(where)
        else:
            states.add_run(guide, run)
            if any(limit.kind is LimitKind.TIME for limit in run.limits):
                states.graph.add(guide.rest(run))
        self._handle_faults(replace(plan, guide=None), run, put_off=False)

    def _should_sample(self) -> bool:
        if self._strategy is Strategy.DPOR or (self._turns == 1 and not self._tree.exhausted):
            return False
        counts = self._tally.counts
        if self._samples_only:
            # The tree is still what finds new inputs.
            return self._tree.exhausted or self._turns % 4 != 0 or not counts.has_inputs
        if self._turns + len(self._tree.frontier) < SAMPLE_FROM or not counts.varies:
            return False
        return self._turns % (2 if self._turns < SAMPLE_EAGERLY_UNTIL else 4) == 0

    def _execute(self, plan: Plan) -> Run:
        run = self._executor.run(plan)
        self._tally.setup_seconds += run.setup_seconds
        return run

    def _explore(self, plan: Plan) -> Run:
        """Make a run that counts against the budget."""
        seconds = self._tally.seconds_left
        run = self._execute(plan if seconds == float("inf") else replace(plan, seconds=seconds))
        self._tally.note(run)
        if self._strategy is not Strategy.DPOR and run.ending is Ending.COMPLETE:
            self._sampler.observe(run)
        return run

    def _sample(self, plan: Plan, *, counted: bool = True) -> None:
        run = self._explore(plan)
        self._tally.count(run, in_tree=False, repeated=not counted and not run.faults)
        learnt = self._learn(run, HappensBefore(run, len(run.steps)))
        self._handle_faults(replace(plan, most_steps=None), run, put_off=learnt)

    def _run_planned(self, tree: Tree, planned_run: PlannedRun) -> None:
        plan = planned_run.plan
        is_first = not self._tally.counts.some_run_passed
        run = self._explore(self._long_runs.watched(plan, self._options.seconds, is_first=is_first))
        if self._long_runs.note(run):
            self._sampler.observe(run)
            tree.put_back(planned_run)
            self._learn(run, HappensBefore(run, len(run.steps)))
            self._tally.count(run, in_tree=False, repeated=True)
            return
        if planned_run.branch is None:
            if tree is self._tree and not self._is_current(run):
                self._root = replace(self._root, preloaded_modules=run.preloaded_modules)
                self._restart_states(self._states.lessons.known)
            tree.root = self._root
        order = HappensBefore(run, planned_run.new_from, indirect=tree.reduction.indirect)
        diverged = divergence(planned_run, run) if self._is_current(run) else None
        if diverged:
            self._handle_divergence(planned_run, diverged)
        is_main = tree is self._tree
        learnt = not diverged and self._learn(run, order)
        self._tally.count(run, in_tree=is_main, repeated=bool(diverged or learnt))
        if not (diverged or learnt):
            if any(limit.kind is LimitKind.TIME for limit in run.limits):
                tree.put_back(planned_run)  # for a search that is resumed
            elif (
                len(run.steps) >= len(plan.prefix)
                and len(run.decisions) >= planned_run.old_decisions
            ):
                tree.add_run(planned_run, run, order)
            self._latest = (plan, run) if planned_run.branch else None
            if (
                is_main
                and not run.faults
                and (not self._audited or determinism.is_due(self._turns))
            ):
                self._audit(plan, run, fresh=self._audited)
        self._handle_faults(plan, run, put_off=learnt)

    def _learn(self, run: Run, order: HappensBefore) -> bool:
        """Start again if the run shows that the tree was built on too few steps, or old state."""
        met = self._tally.counts.races
        met.update([pair for _, pair in racing_steps(run, order)])
        racy = (unordered_sites(run, order, met) | run.racy) - self._root.racy
        if not racy and self._is_current(run):
            return False
        self._root = replace(
            self._root, racy=self._root.racy | racy, preloaded_modules=run.preloaded_modules
        )
        self._restart()
        return True

    def _is_current(self, run: Run) -> bool:
        # Workers may have come to the same state in different orders.
        return set(run.preloaded_modules) == set(self._root.preloaded_modules)

    def _audit(self, plan: Plan, run: Run, *, fresh: bool) -> None:
        if run.ending is Ending.TRUNCATED or not self._tally.counts.explored:
            return
        self._audited = True
        again = self._execute(replace(plan, fresh=fresh, seconds=self._tally.seconds_left))
        if difference := determinism.difference(run, again):
            self._handle_nondeterminism(difference)

    def _handle_divergence(self, planned_run: PlannedRun, where: str) -> None:
        branch = planned_run.branch
        if isinstance(branch, DecisionBranch) and planned_run.plan.inputs is not branch.path.inputs:
            message = f"an input's effect could not be followed, so a branch was missed: {where}"
            self._tally.limit(LimitKind.INPUT, message)
        else:
            self._handle_nondeterminism(where)

    def _handle_nondeterminism(self, where: str) -> None:
        if not self._isolate():
            self._tally.given_up = True
            message = f"the test is not deterministic, even from a fresh state: {where}"
            self._tally.limit(LimitKind.NONDETERMINISTIC, message)

    def _isolate(self) -> bool:
        """State may have leaked between runs: start again with a process for each."""
        if not self._executor.isolate():
            return False
        self._isolated = True
        self._audited = False
        self._latest = None
        self._put_off.clear()
        self._restart()
        return True

    def _handle_faults(self, plan: Plan, run: Run, *, put_off: bool) -> None:
        for fault in run.faults:
            if put_off:
                self._put_off.append((self._turns, plan, run, fault))
            else:
                self._report(plan, run, fault)

    def _report_put_off(self, due: float) -> None:
        while self._put_off and self._put_off[0][0] <= due:
            _, plan, run, fault = self._put_off.pop(0)
            self._report(plan, run, fault)

    def _report(self, plan: Plan, run: Run, fault: Fault) -> None:
        has_enough = self._tally.confirmed and not self._options.keep_going
        if has_enough or fault.signature in self._tally.failures:
            return
        budget = self._options.seconds
        failure = confirm(self._execute, self._solver, plan, run, fault, budget, self._cancelled)
        if failure is None and self._isolate():
            return
        self._tally.failures[fault.signature] = failure
        if failure is None:
            message = (
                "a run failed, but not when it was repeated on real threads with plain values, "
                f"so the test may not be deterministic: {fault.message}"
            )
            self._tally.limit(LimitKind.UNCONFIRMED, message)
