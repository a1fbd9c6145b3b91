"""Masks what an executor reports, in the one process that knows the test's environment."""

from dataclasses import replace
from functools import lru_cache
from typing import TypeVar

from everypath.model.executors import Executor
from everypath.model.limits import Limit
from everypath.model.plans import Plan
from everypath.model.runs import Fault, Run
from everypath.model.traces import Trace
from everypath.system.secrets.known import Variable, known
from everypath.system.secrets.masks import Mask
from everypath.system.secrets.references import Referring, referring, resolved

_Note = TypeVar("_Note", Fault, Limit)


class MaskingExecutor:
    """The search still sees the real inputs and conditions, which the solver needs."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._assigned: tuple[Variable, ...] = ()  # by the last run that set any
        self._message = lru_cache(1024)(lambda text: known.mask(self._assigned).text(text))
        self.isolate, self.close = executor.isolate, executor.close
        known.settle()

    def run(self, plan: Plan) -> Run:
        if Referring in map(type, plan.inputs.values()):
            plan = self._resolved(plan)
        run = self._run(plan)
        if run.faults or run.limits:
            run.faults, run.limits = self._notes(run.faults), self._notes(run.limits)
        if run.trace:
            mask = known.mask(self._assigned)
            run.trace = _masked(run.trace, mask)
            inputs = plan.inputs.items()
            run.inputs_to_save = {name: referring(value, lambda: mask) for name, value in inputs}
        if run.debug_trace:
            run.debug_trace.states = known.mask(self._assigned).data(run.debug_trace.states)
        return run

    def _run(self, plan: Plan) -> Run:
        run = self._executor.run(plan)
        if run.assigned:
            self._assigned = tuple(run.assigned)
        return run

    def _notes(self, notes: list[_Note]) -> list[_Note]:
        return [replace(note, message=self._message(note.message)) for note in notes]

    def _resolved(self, plan: Plan) -> Plan:
        values = [value for value in plan.inputs.values() if isinstance(value, Referring)]
        if not all(value.is_known(self._assigned) for value in values):
            self._run(replace(plan, debug=False))  # the test itself may set the variable
        inputs = {name: resolved(value, self._assigned) for name, value in plan.inputs.items()}
        return replace(plan, inputs=inputs)


def _masked(trace: Trace, mask: Mask) -> Trace:
    trace = replace(mask.data(replace(trace, output="")), output=mask.tail(trace.output))
    if trace.raised and mask.find(trace.raised.pickled.decode("latin-1")):
        trace.raised = replace(trace.raised, pickled=b"")
    return trace
