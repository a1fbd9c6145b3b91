"""The toy machine as an executor."""

from random import Random

from everypath.model.accesses import conflict
from everypath.model.runs import Decision, DecisionKind, Ending, FailureKind, Fault, Run, Step
from everypath.model.terms import Term, negate
from everypath.model.traces import Trace

from .machine import INPUTS, Machine

NUMBER = Term("int", ("number",))


class ToyExecutor:
    def __init__(self, program):
        self.program = program
        self.isolated = False
        self.log = []  # (plan, run, the machine as the run left it)

    def run(self, plan):
        execution = _Execution(self.program, plan)
        execution.finish()
        self.log.append((plan, execution.run, execution.machine))
        return execution.run

    def isolate(self):
        was_isolated, self.isolated = self.isolated, True
        return not was_isolated

    def close(self):
        pass

    def outcomes(self):
        endings = (Ending.COMPLETE, Ending.DISCARDED)
        return {machine.outcome() for _, run, machine in self.log if run.ending in endings}


class _Execution:
    """The machine names threads by their place in the program; a run, by when they started."""

    def __init__(self, program, plan):
        self.plan = plan
        self.run = Run(threads=["0"], trace=Trace() if plan.traced else None)
        self.machine = Machine(program, plan.inputs.get("number", 0))
        self.schedule, self.choices = list(plan.schedule), list(plan.choices)
        self.random = Random(plan.policy.seed) if plan.policy else None
        self.started_by, self.last_taken, self.puts = {}, {}, []
        if any(instruction[0] == "below" for thread in program for instruction in thread):
            self.run.inputs = {"number": self.machine.number}
            for fact in (Term("le", (0, NUMBER)), Term("le", (NUMBER, INPUTS[-1]))):
                self.run.decisions.append(Decision(DecisionKind.ASSUMPTION, 0, "input", 1, 0, fact))

    @property
    def threads(self):
        return list(self.machine.counters)

    def finish(self):
        run, machine, prefix = self.run, self.machine, self.plan.prefix
        self._settle(0)
        asleep = set()
        while enabled := {n for n, thread in enumerate(self.threads) if machine.can_go(thread)}:
            index = len(run.steps)
            if index == len(prefix) - 1:
                asleep = {number for number in enabled if self.plan.asleep >> number & 1}
            if index < len(prefix) and prefix[index] not in enabled:
                run.ending = Ending.DIVERGED
                break
            if index >= len(prefix) and enabled <= asleep:
                run.ending = Ending.SLEEP_BLOCKED
                break
            number = prefix[index] if index < len(prefix) else self._pick(enabled - asleep)
            step = self._describe(number)
            step.enabled, step.asleep = _mask(enabled), _mask(asleep)
            asleep = {n for n in asleep if not conflict(self._describe(n).accesses, step.accesses)}
            self._take(step)
        if run.ending is Ending.COMPLETE and "discarded" in machine.stopped.values():
            run.ending = Ending.DISCARDED
        run.pending = [self._describe(n) for n, t in enumerate(self.threads) if machine.next(t)]

    def _pick(self, candidates):
        while self.schedule:
            name = self.schedule.pop(0)
            for number in candidates:
                if self.run.threads[number] == name:
                    return number
            self.run.guided = False
        if self.random:
            return self.random.choice(sorted(candidates))
        last = self.run.steps[-1].thread if self.run.steps else 0
        return min(candidates, key=lambda number: (number < last, number))

    def _describe(self, number):
        thread = self.threads[number]
        instruction = self.machine.next(thread)
        step = Step(number, self.machine.site(thread), self.machine.accesses(thread))
        if number in self.started_by:
            step.after = (self.started_by[number],)
        step.waits = instruction[0] in ("acquire", "join")
        if instruction[0] in ("acquire", "get") and step.accesses in self.last_taken:
            step.rivals = (self.last_taken[step.accesses],)
        if instruction[0] == "get":
            step.after += tuple(self.puts[:1])
        return step

    def _take(self, step):
        index, thread = len(self.run.steps), self.threads[step.thread]
        kind, *operands = self.machine.next(thread)
        self.run.steps.append(step)
        self.started_by.pop(step.thread, None)
        if kind in ("acquire", "try", "get") and step.accesses[0][2]:
            self.last_taken[step.accesses] = index
        if kind == "put":
            self.puts.append(index)
        elif kind == "get":
            self.puts.pop(0)
        self.machine.execute(thread)
        if kind == "start":
            self.started_by[len(self.run.threads)] = index
            self.run.threads.append(str(operands[0]))
            self._settle(len(self.run.threads) - 1)
        self._settle(step.thread)

    def _settle(self, number):
        """Run a thread up to its next step."""
        run, machine, thread = self.run, self.machine, self.threads[number]
        steps = len(run.steps)
        run.segments.append((len(run.logged), number, steps - 1))
        while not machine.is_step(thread, self.plan.racy):
            site, choice = machine.site(thread), 0
            run.logged += [(*access, site) for access in machine.accesses(thread)]
            match machine.next(thread):
                case ("choose", options):
                    choice = min(self.choices.pop(0), options - 1) if self.choices else 0
                    run.decisions.append(
                        Decision(DecisionKind.CHOICE, steps, site, choice, options)
                    )
                case ("below", bound):
                    test, taken = Term("lt", (NUMBER, bound)), int(machine.number < bound)
                    fact = test if taken else negate(test)
                    run.decisions.append(Decision(DecisionKind.BRANCH, steps, site, taken, 0, fact))
            machine.execute(thread, choice)
            if machine.stopped.get(thread) == "failed":
                run.faults.append(Fault(FailureKind.ASSERTION, f"failed at {site}", site, steps))


def _mask(numbers):
    return sum(1 << number for number in numbers)
