"""Records a run of a PET program for people."""

from collections.abc import Mapping
from dataclasses import replace

from everypath.languages.pet.processes import Process
from everypath.model.flow.graphs import NodeKind, Program
from everypath.model.runs import Run
from everypath.model.traces import Action, Raised, Trace, TraceEvent, Wait


class Tracer:
    def __init__(
        self, program: Program, run: Run, values: Mapping[str, int], with_variables: bool
    ) -> None:
        self._with_variables = with_variables
        self._writes: dict[str, int] = {}
        self._trace = run.trace = Trace(threads=list(program.graphs))
        self._run = run
        self._values = values
        self._columns = {name: index for index, name in enumerate(program.graphs)}
        self._locations = {name: index for index, name in enumerate(program.variables)}

    def read(self, process: Process) -> None:
        for name in process.next.reads:
            self._note(process, Action.READ, name)

    def write(self, process: Process) -> None:
        self._note(process, Action.WRITE, process.next.target)

    def fail(self, process: Process, message: str) -> None:
        frame = process.frame
        place = f'  File "{frame.path}", line {frame.line}, in {frame.function}'
        values = tuple((name, str(self._values[name])) for name in process.next.reads)
        text = f"{place}\n    {frame.source}\n{message}"
        self._trace.raised = Raised(self._columns[frame.function], (frame,), text, values)

    def deadlock(self, waiting: list[Process]) -> None:
        for process in waiting:
            node = process.next.node
            is_wait = node.kind is NodeKind.WAIT
            subject = node.text[len("wait") :].strip() if is_wait else f"the end of {node.text}"
            wait = Wait(self._columns[process.graph.name], subject, (process.frame,))
            self._trace.waits.append(wait)

    def close(self) -> None:
        self._trace.inputs = dict(self._run.inputs)
        self._trace.input_texts = {name: str(value) for name, value in self._run.inputs.items()}

    def _note(self, process: Process, action: Action, name: str) -> None:
        column, step = self._columns[process.graph.name], len(self._run.steps) - 1
        value, location = str(self._values[name]), self._locations[name]
        event = TraceEvent(column, action, name, value, (process.frame,), step, location)
        if action is Action.WRITE:
            self._writes[name] = len(self._trace.events)
        else:
            event = replace(event, saw=self._writes.get(name))
        if self._with_variables:
            variables = tuple((each, str(number)) for each, number in self._values.items())
            event = replace(event, variables=variables)
        self._trace.events.append(event)
