"""What a run knows about each modelled object, and the steps that use one.

A resource is one location. Its model says when a wait for it is ready, and this file works out the
rest of what the search needs: the footprints, and which steps a wait races with.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, ClassVar, Literal, Self, TypeVar, get_args

from everypath.languages.python.heap.identity import object_number, object_numbers
from everypath.languages.python.heap.stacks import Places
from everypath.languages.python.runtime import current
from everypath.languages.python.runtime.lost_threads import idle, reach
from everypath.languages.python.runtime.operations import Operation, Waitable
from everypath.model.accesses import HELD, Access, Site
from everypath.model.runs import Role
from everypath.model.traces import Action

Table = TypeVar("Table", bound=dict[Any, Any] | list[Any] | set[Any])
Meaning = Literal["hidden", "settled", "plain", "resources", "none"]
_tables: list[Any] = []
_by_meaning: dict[str, list[Any]] = {meaning: [] for meaning in get_args(Meaning)}


def per_run(table: Table, state: Meaning = "hidden") -> Table:
    """A model's own table, which every run finds empty.

    `state` is for a search over states. No two are equal while a hidden table holds anything. A
    plain one holds only numbers and texts that mean the same in every run. So does a settled one,
    but for this run alone, and it hides the state once threads have changed it.
    """
    _tables.append(table)
    _by_meaning[state].append(table)
    return table


def has_hidden_tables() -> bool:
    return any(_by_meaning["hidden"])


def plain_tables(meaning: Meaning = "plain") -> list[object]:
    return [
        (table and sorted(map(repr, table.items() if isinstance(table, dict) else table))) or None
        for table in _by_meaning[meaning]
    ]


def all_in_run() -> "list[tuple[int, Resource]]":
    """Each with the number of its object."""
    return [pair for table in _by_meaning["resources"] if table for pair in table.items()]


def clear_tables() -> None:
    for table in filter(None, _tables):
        table.clear()


class Resource(Waitable):
    """A model takes a step with one of its methods, and then updates the state at once."""

    instances: ClassVar[dict[int, Any]]
    bookkeeping: ClassVar[tuple[str, ...]] = ("number", "_is_effect", "_read", "_written")

    def __init_subclass__(cls) -> None:
        cls.instances = per_run({}, "resources")

    def __init__(self, subject: Any, part: Hashable = "state") -> None:
        """`subject` is the object, or the number that stands for it."""
        number = self.number = subject if type(subject) is int else object_number(subject)
        self.watched = (number,)
        self._is_effect = part is not HELD
        self._read = ((number, part, False),)
        self._written = ((number, part, True),)

    @classmethod
    def of(cls, subject: Any) -> Self:
        """The resource of that object, made as `cls(subject)` when a run first uses it."""
        found: Self | None = cls.instances.get(object_numbers.get(id(subject), 0))
        if found is None:
            if id(subject) in idle and not current.run.is_exiting():
                reach([idle[id(subject)]])
            found = cls.instances[object_number(subject)] = cls(subject)
        return found

    def reading(self) -> Sequence[Access]:
        return self._read

    def writing(self) -> Sequence[Access]:
        return self._written

    def read(self, site: Site) -> None:
        current.run.step(Operation(site, self.reading, (), Action.READ))

    def change(
        self,
        site: Site,
        action: Action = Action.WRITE,
        when: Callable[[], object] | None = None,
        places: Places = None,
    ) -> bool:
        """A step that never waits. It only reads if `when()` is false at its turn; returns that."""
        current.run.step(Operation(site, self._changing, (when,), action), places)
        if changes := when is None or bool(when()):
            self.note_write()
        return changes

    def wait(self, site: Site, action: Action = Action.WAIT, seconds: float | None = None) -> bool:
        """Until it is ready, which this leaves as it is. Returns False if it timed out."""
        if seconds is not None and seconds <= 0:
            self.read(site)
            return self.is_ready()
        return current.run.wait(site, action, self, self.reading, seconds)

    def take(
        self,
        site: Site,
        action: Action = Action.ACQUIRE,
        seconds: float | None = None,
        places: Places = None,
    ) -> bool:
        """Wait until it is ready, in order to change it. Returns False if it timed out."""
        if seconds is not None and seconds <= 0:
            return self.change(site, action, self.is_ready, places)
        footprint = self.writing if seconds is None else partial(self._changing, self.is_ready)
        if is_taken := current.run.wait(site, action, self, footprint, seconds, places):
            self.note_write()
        return is_taken

    def note_write(self) -> None:
        """A later wait races with the last write before which it would not have had to wait."""
        run = current.run
        thread = run.thread
        thread.effects += self._is_effect
        if thread.last_step < 0:
            return
        if self.is_ready():
            self.races_with = (thread.last_step,)
        elif run.plan.guide and not (run.alone or thread.joins_last_step or thread.inside):
            step = run.record.steps[thread.last_step]
            step.role = step.role or Role.ENABLE

    def _changing(self, when: Callable[[], object] | None) -> Sequence[Access]:
        return self._written if when is None or when() else self._read
