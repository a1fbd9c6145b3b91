"""The seam for a search over states, which guides a run from within instead of planning it."""

from collections.abc import Hashable
from typing import NamedTuple, Protocol

from everypath.model.accesses import Site
from everypath.model.runs import LoggedAccess, Role, Run, Step


class State(Protocol):
    """A program's state. Threads and objects are numbered alike in all states with its key."""

    key: bytes
    # By thread: its number in the state, and the lowest such number among its twins.
    ranks: list[int]
    kinds: list[int]

    def location(self, owner: int, part: Hashable, viewer: int | None) -> Hashable:
        """A name for what an access touched. None if no thread can come to it any more.

        With a viewer, it is the same for what any twin of that thread would have touched.
        """


class Intent(NamedTuple):
    """A thread's next step, as far as it is known without working out its footprint."""

    site: Site
    role: Role | None


class Scene(Protocol):
    """A run that is under way."""

    run: Run
    log: list[LoggedAccess]

    def intent(self, thread: int) -> Intent: ...

    def blocked(self) -> list[Step]:
        """What the threads that cannot go on are waiting to do."""

    def adds(self, site: Site) -> bool:
        """Whether all its accesses so far only added a whole number to another."""

    def grows(self, part: Hashable, site: Site) -> bool:
        """Whether this write adds to a container, in an order that has not been seen to matter."""

    def has_names(self, owner: int) -> bool:
        """Whether the object may have parts that are texts, other than its size."""

    def lock_name(self, lock: int) -> str:
        """The same in all runs that made the lock alike. Empty if there is no such name."""

    def state(self) -> State | None:
        """None if some of it cannot be seen."""


class Guide(Protocol):
    # Its keys will be compared with those of other processes.
    is_shared: bool

    def begin(self, scene: Scene) -> None:
        """An executor that has to repeat a run calls this again."""

    def pick(self, ready: int, early: int, *, overdue: bool) -> int | None:
        """The thread for a step beyond the prefix. None ends the run.

        With `overdue`, the last thread has had a long turn.
        """

    def end(self) -> None:
        """The run is over, and its threads have yet to be unwound."""

    def knows(self, lesson: str) -> bool: ...

    def lessons_on(self, topic: str) -> set[str]:
        """Those that start with it, less that."""

    def learn(self, lesson: str) -> None:
        """A shortcut is wrong for this test. If that is news, the search starts again."""


# A lesson that any language may give: this test cannot be searched by states.
UNGUIDABLE = "unguidable"
# Before a site: threads add to one container there, and the search takes the order not to matter.
UNORDERED = "unordered|"
