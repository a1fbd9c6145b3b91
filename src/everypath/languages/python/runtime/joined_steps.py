"""Lets a thread stay asleep whose next step is several operations joined into one.

All but the first of those are known only from another run, in which the step was taken. Objects and
keys differ from run to run, so each is named by the order in which it first appears in the steps.
Two runs agree on that as far as they share their steps. Anything that appears later is "new", and
may be any other new thing.
"""

from collections.abc import Hashable, Sequence

from everypath.languages.python.runtime.operations import Operation
from everypath.model.accesses import WHOLE, Access, PortableAccess
from everypath.model.runs import JoinedFootprint, Run


class JoinedSteps:
    def __init__(self, run: Run) -> None:
        self._run = run
        # By step: what was joined to it, and whether each part is the same in every run.
        self.joined: dict[int, list[tuple[Access, bool]]] = {}
        self._objects: dict[int, int] = {}
        self._locations: dict[tuple[int, Hashable], int] = {}
        # By step: how many objects and locations had appeared before it.
        self._known_before: list[tuple[int, int]] = []

    def join(self, operation: Operation) -> None:
        """An attribute's name and a list's index are stable. A key may be an address or a path."""
        steps, accesses = self._run.steps, operation.accesses()
        steps[-1].accesses += accesses
        is_list = bool(operation.arguments) and type(operation.arguments[0]) is list
        self.joined.setdefault(len(steps) - 1, []).extend(
            (access, part in operation.site if type(part) is str else is_list and type(part) is int)
            for access in accesses
            for part in [access[1]]
        )

    def describe(self, first: int) -> None:
        """Give the steps from `first` on their footprints, but for those that made a decision."""
        steps = self._run.steps
        deciding = {decision.steps - 1 for decision in self._run.decisions}
        for index, joined in self.joined.items():
            if index >= first and index not in deciding:
                self._name_all()
                accesses = tuple({self._portable(*each): None for each in joined})
                steps[index].joined = (*self._known_before[index], accesses)

    def may_conflict(self, footprint: JoinedFootprint, accesses: Sequence[Access]) -> bool:
        """`accesses` are those of this run's last step."""
        self._name_all()
        objects, locations, joined = footprint
        return any(
            (writes or other_writes)
            and min(self._objects[owner], objects) == min(other, objects)
            and (
                part is WHOLE
                or min(self._locations[owner, part], locations) == min(location, locations)
                or (location < 0 and name in (None, part))
            )
            for owner, part, writes in accesses
            for other, location, name, other_writes in joined
        )

    def _portable(self, access: Access, is_stable: bool) -> PortableAccess:
        owner, part, writes = access
        if is_stable and isinstance(part, str | int):
            return self._objects[owner], -1, part, writes
        location = -1 if part is WHOLE else self._locations[owner, part]
        return self._objects[owner], location, None, writes

    def _name_all(self) -> None:
        objects, locations = self._objects, self._locations
        for step in self._run.steps[len(self._known_before) :]:
            self._known_before.append((len(objects), len(locations)))
            for owner, part, _ in step.accesses:
                objects.setdefault(owner, len(objects))
                locations.setdefault((owner, part), len(locations))
