"""The PET executor. Each node is a step, and each variable with no start value is an input.

A wait may depend on several variables and on the inputs, so it is not modelled as blocking. It can
always be tried, and a process that finds it false stalls for good; so does one whose loop goes
round without changing anything. If at the end a stalled process could go on, the run is discarded,
since the run in which it tried later is made too. If none could, that is a deadlock. Every step is
then always enabled, which is all that the reduction needs.
"""

from time import monotonic
from typing import Final

from everypath.languages.pet.coverage import Probes
from everypath.languages.pet.cutoffs import Cutoffs
from everypath.languages.pet.instructions import Instruction, instructions
from everypath.languages.pet.memory import Memory
from everypath.languages.pet.processes import Halt, Process, is_waiting
from everypath.languages.pet.strategy import SchedulingStrategy
from everypath.languages.pet.tracing import Tracer
from everypath.model.accesses import conflict
from everypath.model.flow.graphs import NodeKind, Program
from everypath.model.limits import Limit, LimitKind
from everypath.model.options import Options
from everypath.model.plans import Plan
from everypath.model.runs import Ending, FailureKind, Fault, Run, Step

# The thread that starts the processes, so that none of them is preempted by another going first.
STARTER: Final = "0"
# Rounds of `while true` beside other processes, or else the first run could take all the time.
MAX_ROUNDS: Final = 25
MAX_SAMPLED_ROUNDS: Final = 250


class PetExecutor:
    def __init__(self, program: Program, options: Options) -> None:
        self.program = program
        self.options = options
        self.code = {name: instructions(graph) for name, graph in program.graphs.items()}
        nodes = [node for graph in program.graphs.values() for node in graph.nodes]
        self.has_loops = any(node.body is not None for node in nodes)
        self.probes = Probes(program) if options.covers else None

    def run(self, plan: Plan) -> Run:
        return _Execution(self, plan).finish()

    def isolate(self) -> bool:
        return False

    def close(self) -> None:
        pass


class _Execution:
    def __init__(self, executor: PetExecutor, plan: Plan) -> None:
        program = executor.program
        self._options = executor.options
        self._plan = plan
        self._first = int(len(program.graphs) > 1)
        self._run = Run(threads=[STARTER] * self._first + list(program.graphs))
        self._processes = [
            Process(number, graph, executor.code[graph.name])
            for number, graph in enumerate(program.graphs.values(), self._first)
        ]
        self._current = self._processes[0]
        self._memory = Memory(program, plan, self._run, lambda: self._current)
        self._strategy = SchedulingStrategy(plan, self._run)
        self._tracer: Tracer | None = None
        if plan.traced:
            self._tracer = Tracer(program, self._run, self._memory.values, plan.variables)
        self._probes = executor.probes
        self._reached = set(self._probes.at_start if self._probes else ())
        self._asleep = 0
        self._cutoffs: Cutoffs | None = None
        if executor.has_loops:
            first_nodes = [process.next.node.number for process in self._processes]
            self._cutoffs = Cutoffs(first_nodes, self._memory.terms)
        # Only the tree makes the run that stands in for a discarded one. Others try again.
        self._retries = bool(plan.schedule or plan.policy)

    def finish(self) -> Run:
        run = self._run
        if self._first:
            run.steps.append(Step(0, "start", (), enabled=1))
            if self._strategy.schedule[-1:] == [STARTER]:
                self._strategy.schedule.pop()
        try:
            run.ending = self._take_steps()
        except OverflowError as error:
            run.ending = self._cut(LimitKind.UNMODELLED, str(error))
        run.reached = frozenset(self._reached)
        run.guided &= not self._strategy.schedule
        run.pending = [self._step_of(p) for p in self._processes if not p.halt]
        if self._tracer:
            self._tracer.close()
        return run

    def _take_steps(self) -> Ending:
        run, plan, options = self._run, self._plan, self._options
        deadline = monotonic() + plan.seconds
        while active := [process for process in self._processes if not process.halt]:
            index = len(run.steps)
            if index >= options.max_steps:
                most = f"{options.max_steps:,} steps of --max-steps"
                return self._cut(LimitKind.STEPS, f"a run did not end within the {most}")
            if monotonic() > deadline:
                return self._cut(LimitKind.TIME, "time ran out in the middle of a run")
            if options.max_preemptions is not None and not self._current.halt:
                self._current.stall(self._memory)  # the inputs decide whether a switch is free
            stalled = _mask([p for p in active if p.seems_stalled(self._memory.values)])
            if index == len(plan.prefix) - 1:
                self._asleep = plan.asleep & _mask(active)
            if (chosen := self._choose(active, stalled)) is None:
                return Ending.DIVERGED if index < len(plan.prefix) else Ending.SLEEP_BLOCKED
            step = self._step_of(chosen)
            step.enabled, step.asleep, step.early = _mask(active), self._asleep, stalled
            run.steps.append(step)
            for process in active if self._asleep else ():
                if conflict(process.next.accesses, step.accesses):
                    self._asleep &= ~(1 << process.number)
            self._current, chosen.has_moved = chosen, True
            self._execute(chosen, chosen.next)
            is_last = not options.keep_going or (plan.traced and not self._strategy.schedule)
            if run.faults and is_last:
                return Ending.COMPLETE
        return self._judge_end()

    def _choose(self, active: list[Process], stalled: int) -> Process | None:
        prefix, index = self._plan.prefix, len(self._run.steps)
        if index < len(prefix):
            return next((process for process in active if process.number == prefix[index]), None)
        if guided := self._strategy.guided(active):
            return guided
        awake = [process for process in active if not self._asleep >> process.number & 1]
        moving = [process for process in awake if not stalled >> process.number & 1]
        return self._strategy.pick(moving or awake) if awake else None

    def _step_of(self, process: Process) -> Step:
        after = (0,) if self._first and not process.has_moved else ()
        return Step(process.number, process.next.site, process.next.accesses, after=after)

    def _execute(self, process: Process, instruction: Instruction) -> None:
        memory, node = self._memory, instruction.node
        guard = memory.broken_guard(instruction)
        holds = not guard and memory.holds(instruction)
        if self._tracer:
            self._tracer.read(process)
        if self._probes:
            ways = (None,) if guard else (None, bool(holds))
            self._reached.update(self._probes.of(process.graph, node, way) for way in ways)
        if guard:
            self._fail(process, FailureKind.EXCEPTION, f"{guard.error}: {guard.problem}")
        elif not holds and node.kind is NodeKind.ASSERT:
            self._fail(process, FailureKind.ASSERTION, f"AssertionError: {node.text}")
        elif not holds and node.kind is NodeKind.WAIT:
            process.halt = Halt.STALLED
        else:
            if node.body is not None:
                process.idle_since.add(node.number)
            if instruction.target and memory.assign(instruction):
                for woken in self._processes if self._retries else [process]:
                    woken.wake()
            if instruction.target and self._tracer:
                self._tracer.write(process)
            process.advance(holds)
        if self._cutoffs:
            written = memory.terms[instruction.target] if instruction.target and holds else None
            index = process.number - self._first
            self._cutoffs.record(index, instruction, process.next.node.number, written)
            if process.next.node.body is not None and not process.halt:
                self._come_to_loop(process, self._cutoffs.is_cut_off(index))

    def _come_to_loop(self, process: Process, is_cut_off: bool) -> None:
        process.rounds += process.next.is_endless
        most = MAX_SAMPLED_ROUNDS if self._retries else MAX_ROUNDS
        if process.next.node.number in process.idle_since:
            process.halt = Halt.STALLED
        elif self._strategy.schedule:
            return
        elif is_cut_off:
            process.halt = Halt.PARKED
            if self._options.max_preemptions is not None:
                # The shorter run may need more preemptions.
                self._cut(LimitKind.UNMODELLED, "an endless loop was stopped where states repeat")
        elif self._first and process.rounds >= most:
            process.halt = Halt.PARKED
            self._cut(LimitKind.UNMODELLED, f"an endless loop was stopped after {most} rounds")

    def _fail(self, process: Process, kind: FailureKind, message: str) -> None:
        process.halt = Halt.FAILED
        signature = f"{message} in {process.graph.name} at {process.next.node.number}"
        self._run.faults.append(Fault(kind, message, signature, len(self._run.steps)))
        if self._tracer:
            self._tracer.fail(process, message)

    def _judge_end(self) -> Ending:
        if any(process.halt is Halt.FAILED for process in self._processes):
            return Ending.COMPLETE
        waiting, is_idling = [], False
        for halt, ending in ((Halt.STALLED, Ending.DISCARDED), (Halt.PARKED, Ending.COMPLETE)):
            for process in [process for process in self._processes if process.halt is halt]:
                self._current = process
                if not (stall := process.stall(self._memory)):
                    return ending
                waiting.append(process)
                is_idling |= not is_waiting(stall)
        waiting.sort(key=lambda process: process.number)
        if waiting and not is_idling:
            who = "a process waits" if len(waiting) == 1 else f"{len(waiting)} processes wait"
            sites = " ".join(process.next.site for process in waiting)
            steps = len(self._run.steps)
            self._run.faults.append(
                Fault(FailureKind.DEADLOCK, f"deadlock: {who} for ever", sites, steps)
            )
            if self._tracer:
                self._tracer.deadlock(waiting)
        return Ending.COMPLETE

    def _cut(self, kind: LimitKind, message: str) -> Ending:
        self._run.limits.append(
            Limit(kind, f"{message} (at {self._current.place})", cuts_short=True)
        )
        return Ending.TRUNCATED


def _mask(processes: list[Process]) -> int:
    return sum(1 << process.number for process in processes)
