"""An executor that fails each run of a scenario whose results no serial order gives.

Calls that wait for ever are judged as in Burckhardt and others, "Line-Up" (2010): each must wait
for ever after some serial order of the calls that returned.
"""

from dataclasses import fields, replace
from time import monotonic

from everypath.model.call_texts import operation_of
from everypath.model.checks import WAITS, JudgedTrace, Judgement, giving
from everypath.model.executors import Executor
from everypath.model.limits import Limit, LimitKind
from everypath.model.options import Options
from everypath.model.plans import Plan
from everypath.model.runs import Ending, FailureKind, Fault, Run
from everypath.model.scenarios import REAL_TIME, History, Scenario, Value
from everypath.search.linearizability import orders
from everypath.search.linearizability.oracle import Observation, Oracle, Serial
from everypath.search.linearizability.orders import Order
from everypath.search.linearizability.values import Mask, masked, raised_by, renumbered

_SIGNATURE = "nonlinearizable"


class Judge:
    def __init__(self, executor: Executor, options: Options) -> None:
        self._executor = executor
        self._oracle = Oracle(executor, options)
        self.isolate, self.close = executor.isolate, executor.close

    def run(self, plan: Plan) -> Run:
        oracle = self._oracle
        oracle.deadline, oracle.setup_seconds = monotonic() + plan.seconds, 0.0
        oracle.is_fresh = plan.fresh or plan.traced
        run = self._executor.run(plan)
        scenario, history = plan.scenario, run.history
        if scenario and scenario.threads and history and run.ending is Ending.COMPLETE:
            oracle.deadline += run.setup_seconds
            _Trial(oracle, scenario, run, history).decide()
            run.setup_seconds += oracle.setup_seconds
        return run


class _Trial:
    """The judging of one run. Its orders are of the threads' calls alone."""

    def __init__(self, oracle: Oracle, scenario: Scenario, run: Run, history: History) -> None:
        self._oracle, self._scenario, self._run, self._history = oracle, scenario, run, history
        self._calls, self._outcomes = scenario.calls, history.outcomes
        returned = [at for at, outcome in sorted(history.outcomes.items()) if outcome.ended]
        self._waiting = sorted(history.outcomes.keys() - set(returned))
        threads = tuple(tuple(at for at in returned if at in own) for own in scenario.positions)
        self._middle = sum(threads, ())
        self._first = tuple(at for at in returned if at < len(scenario.first))
        self._last = tuple(returned[len(self._first) + len(self._middle) :])
        self._orders = orders.interleavings(threads)
        self._is_sure = True

    def decide(self) -> None:
        run = self._run
        if stray := next((f for f in run.faults if f.kind is not FailureKind.DEADLOCK), None):
            self._judge_stray(stray)
            return
        deadlock, run.faults = next(iter(run.faults), None), []
        explaining = self._explaining(is_masked=False)
        if not any(map(self._respects_time, explaining)):
            explaining = self._explaining(is_masked=True)
        if any(map(self._respects_time, explaining)):
            self._look_further(explaining)
            self._explain([])
        elif self._history.is_random and not deadlock and self._is_serial():
            self._run.trusted.add("that results are right which depend on random values")
        elif self._is_sure and (meeting := self._rendezvous()):
            names = " and ".join(sorted({operation_of(self._calls[at]) for at in meeting}))
            self._give_up(f"calls of {names} wait for each other, so no serial order judges them")
        elif self._is_sure:
            self._fail(deadlock, list(explaining))

    def _whole(self, order: Order) -> Order:
        return *self._first, *order, *self._last

    def _texts(self, order: Order, *more: int) -> tuple[str, ...]:
        return tuple([self._calls[at] for at in (*self._whole(order), *more)])

    def _serial(self, calls: tuple[str, ...]) -> Serial:
        serial = self._oracle.serial(calls)
        self._run.limits += [each for each in serial.limits if each not in self._run.limits]
        self._is_sure &= serial.is_whole
        return serial

    def _ending(self, order: Order) -> list[Observation]:
        observations = self._serial(self._texts(order)).observations
        for each in observations:
            if each.fault and not each.waits:
                self._give_up(f"calls fail even in one thread: {each.fault.message}")
        return [each for each in observations if not each.fault]

    def _is_serial(self) -> bool:
        """Whether no call broke into another, as in a serial run with other random values."""
        needs = orders.needs_of(self._run, self._outcomes, self._middle)
        is_whole = any(orders.is_equivalent(order, needs) for order in self._orders)
        return is_whole and not self._history.knows_its_thread

    def _rendezvous(self) -> set[int]:
        """Calls that returned, though each waits if it goes first, as at a barrier."""
        waiting: dict[Order, set[int]] = {}
        for order in self._orders:
            whole = self._whole(order)
            for each in self._serial(self._texts(order)).observations:
                if not each.waits:
                    return set()
                waiting.setdefault(whole[: each.returned], set()).update(whole[each.returned :][:1])
        return next((calls for calls in waiting.values() if len(calls) > 1), set())

    def _explaining(self, *, is_masked: bool) -> dict[Order, list[Observation]]:
        found = {}
        for order in self._orders:
            values = renumbered([self._outcomes[at].value for at in self._whole(order)])
            ending = self._ending(order)
            alike = [each for each in ending if each.values == values]
            if is_masked and ending and not alike:
                variation = self._oracle.variation(self._texts(order))
                if alike := [each for each in ending if variation.allows(each.values, values)]:
                    self._note_masked(order, variation.mask)
            if alike and self._all_wait_after(order) and self._were_whole(order):
                found[order] = alike
        return found

    def _were_whole(self, order: Order) -> bool:
        """Whether each result that was still being made was as it is between two calls."""
        whole, texts = self._whole(order), self._texts(order)

        def is_met(index: int, early: Value, calls: tuple[str, ...]) -> bool:
            mask = self._oracle.variation(calls).mask
            own = mask[index] if isinstance(mask, list) else None
            seen = [e.values[index] for e in self._serial(calls).observations if e.returned > index]
            return renumbered([masked(early, own)]) in [renumbered([masked(e, own)]) for e in seen]

        return all(
            any(is_met(index, early, texts[:end]) for end in range(index + 1, len(texts) + 1))
            for index, at in enumerate(whole)
            if (early := self._outcomes[at].early)
        )

    def _note_masked(self, order: Order, mask: Mask) -> None:
        for call, part in zip(self._texts(order), mask if type(mask) is list else (), strict=False):
            if part:
                what = f"{operation_of(call)}'s result is right where it varies"
                self._run.trusted.add(f"that {what} between equal serial runs")

    def _all_wait_after(self, order: Order) -> bool:
        count = len(self._whole(order))
        return all(
            any(
                e.waits and e.returned == count
                for e in self._serial(self._texts(order, at)).observations
            )
            for at in self._waiting
        )

    def _respects_time(self, order: Order) -> bool:
        return not any(orders.overtaken(order, self._outcomes))

    def _look_further(self, explaining: dict[Order, list[Observation]]) -> None:
        """At the runs that this one stands for, and at what later calls might show."""
        history, state = self._history, self._history.state
        settled = [
            o for o, seen in explaining.items() if state and any(e.state == state for e in seen)
        ]
        is_last = bool(self._waiting or self._scenario.last)
        if len(explaining if is_last else settled) == len(self._orders):
            return
        needs = orders.needs_of(self._run, self._outcomes, self._middle)
        if orders.may_rule_out(tuple(explaining), needs):
            self._run.racy.add(REAL_TIME)
        elif not is_last:
            if not (history.knows_its_thread or history.has_own_threads):
                settled += [order for order in explaining if orders.is_equivalent(order, needs)]
            history.is_settled = not orders.may_rule_out(tuple(settled), needs)
            history.likeness = state and (state, tuple(explaining), needs)

    def _judge_stray(self, fault: Fault) -> None:
        """An exception in a thread that the object started, or in a finaliser."""
        whole = orders.interleavings(tuple(map(tuple, self._scenario.positions)))
        first, last = self._scenario.first, self._scenario.last
        serials = [self._serial((*first, *[self._calls[at] for at in o], *last)) for o in whole]
        faults = [each.fault for serial in serials for each in serial.observations if each.fault]
        self._run.faults = []
        if any(each.signature == fault.signature for each in faults):
            self._give_up(f"calls fail even in one thread: {fault.message}")
        elif self._is_sure:
            self._run.faults = [replace(fault, kind=FailureKind.NONLINEARIZABLE)]
            self._explain([])

    def _give_up(self, message: str) -> None:
        self._is_sure = False
        if (limit := Limit(LimitKind.SKIPPED, message)) not in self._run.limits:
            self._run.limits.append(limit)

    def _fail(self, deadlock: Fault | None, explaining: list[Order]) -> None:
        run, calls = self._run, self._calls
        timely = filter(self._respects_time, self._orders)
        if deadlock and not any(map(self._all_wait_after, timely)):
            run.faults = [deadlock]
            self._explain([])
            return
        judgement = self._judgement(explaining)
        results, odd = judgement.results, judgement.odd
        shown = [
            f"{calls[at]} {giving(results[at], 'returns')}"
            for at in odd or self._whole(self._middle)
        ]
        shown += [
            f"where {calls[a]} returns before {calls[b]} begins"
            for a, b in judgement.precedences[:1]
        ]
        message, raised = f"no serial order gives this: {', '.join(shown)}", None
        if raising := [at for at in odd if raised_by(judgement.values[at])]:
            outcome = self._outcomes[raising[0]]
            error = outcome.error if ": " in outcome.error else f"{raised_by(outcome.value)}:"
            message = f"{error} from {calls[raising[0]]}, as in no serial order"
            raised = outcome.raised
        run.faults = [Fault(FailureKind.NONLINEARIZABLE, message, _SIGNATURE, len(run.steps))]
        if run.trace:
            run.trace.waits, run.trace.raised = [], raised
        self._explain(explaining)

    def _judgement(self, explaining: list[Order]) -> Judgement:
        scenario, outcomes = self._scenario, self._outcomes
        rows = []
        masks: dict[int, Mask] = {}
        for order in orders.interleavings(tuple(map(tuple, scenario.positions))):
            whole = [*range(len(scenario.first)), *order]
            whole += range(len(whole), len(self._calls))
            texts = tuple(self._calls[at] for at in whole)
            mask = self._oracle.variation(texts).mask
            own = dict(zip(whole, mask if isinstance(mask, list) else (), strict=False))
            masks |= {at: each for at, each in own.items() if each}
            for each in self._oracle.serial(texts).observations:
                values = dict(zip(whole, each.values, strict=False))
                rows.append(self._row(values, own, whole[each.returned :][:1]))
        returned = {
            at: outcomes[at].early or outcomes[at].value for at in self._whole(self._middle)
        }
        row = self._row(returned, masks, self._waiting)
        if row in rows and not explaining and masks:  # what is wrong is which ids are equal
            row = self._row(returned, {}, self._waiting)
        return Judgement(
            scenario,
            row,
            tuple(dict.fromkeys(rows)),
            tuple(dict.fromkeys(next(orders.overtaken(each, outcomes)) for each in explaining)),
            self._history.making,
            self._history.imports,
            tuple(outcomes[at].reader if at in outcomes else "" for at in range(len(self._calls))),
        )

    def _row(
        self, values: dict[int, Value], masks: dict[int, Mask], waiting: list[int]
    ) -> tuple[Value, ...]:
        values = values | dict.fromkeys(waiting, WAITS)
        return renumbered(
            masked(values.get(at, ""), masks.get(at)) for at in range(len(self._calls))
        )

    def _explain(self, explaining: list[Order]) -> None:
        if trace := self._run.trace:
            judgement = self._judgement(explaining)
            trace.input_texts = {"calls": judgement.text()}
            parts = {each.name: getattr(trace, each.name) for each in fields(trace)}
            self._run.trace = JudgedTrace(**parts, judgement=judgement)
