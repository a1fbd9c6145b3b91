"""Finds where a process of an endless program may stop, with no reachable state lost.

After McMillan's cut-off events (1992). The steps that happen before a step lead, by themselves, to
some state. If those before an earlier step of the same process led to the same one, whatever can
follow the later step can follow the earlier, by a shorter run. This depends only on happens-before,
so it gives the same answer in all the schedules that the reduction takes for one.
"""

from bisect import bisect_left
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from everypath.languages.pet.instructions import Instruction
from everypath.model.terms import Operand

# For each process, how many of its steps happen before.
_Clock: TypeAlias = tuple[int, ...]


class _Write(NamedTuple):
    process: int
    clock: _Clock
    value: Operand


class Cutoffs:
    def __init__(self, first_nodes: list[int], values: Mapping[str, Operand]) -> None:
        origin = (0,) * len(first_nodes)
        self._clocks = [origin for _ in first_nodes]
        self._nodes = [[node] for node in first_nodes]  # where each stood after each of its steps
        self._writes = {name: [_Write(0, origin, value)] for name, value in values.items()}
        self._touched = dict.fromkeys(values, origin)  # all accesses to a variable so far
        self._seen = [{self._state(origin)} for _ in first_nodes]

    def record(self, process: int, step: Instruction, node: int, value: Operand | None) -> None:
        """The process took this step and now stands at that node. `value` is what it wrote."""
        causes = [self._writes[name][-1].clock for name in step.reads]
        causes += [self._touched[step.target]] if step.target else []
        counts = list(map(max, self._clocks[process], *causes) if causes else self._clocks[process])
        counts[process] += 1
        clock = self._clocks[process] = tuple(counts)
        self._nodes[process].append(node)
        for _, name, _ in step.accesses:
            self._touched[str(name)] = tuple(map(max, self._touched[str(name)], clock))
        if value is not None:
            self._writes[step.target].append(_Write(process, clock, value))

    def is_cut_off(self, process: int) -> bool:
        """Of its last step."""
        seen, state = self._seen[process], self._state(self._clocks[process])
        is_repeat = state in seen
        seen.add(state)
        return is_repeat

    def _state(self, clock: _Clock) -> tuple[Operand, ...]:
        def is_later(write: _Write) -> bool:
            return write.clock[write.process] > clock[write.process]

        values = [ws[bisect_left(ws, True, key=is_later) - 1].value for ws in self._writes.values()]
        return *(nodes[count] for nodes, count in zip(self._nodes, clock, strict=True)), *values
