"""The seam between the temporal debugger and a language: states, and the steps between them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from everypath.model.sources import Source, SourceError


@dataclass(frozen=True, slots=True)
class Phrase:
    """Part of a typed line, which the language reads: an atom of a formula, a name or a value."""

    text: str
    line: str
    offset: int

    def error(self, problem: str, at: int = 0) -> SourceError:
        return SourceError(Source("", self.line), 1, self.offset + at + 1, problem)


class Stride(NamedTuple):
    """A step, for people."""

    process: str
    name: str  # "mutex0:5"
    label: str  # "<mutex0: 5>"
    text: str
    path: str = ""  # where it is, in a language whose steps are not nodes
    line: int = 0


@dataclass(frozen=True, slots=True, eq=False)
class State:
    key: Hashable  # equal where neither the program nor an atom can tell two states apart
    stride: Stride | None  # the step that led here
    truths: tuple[bool, ...]  # of the atoms
    inside: Any  # the language's own


@dataclass(frozen=True, slots=True)
class Picture:
    variables: dict[str, object]  # JSON values
    texts: dict[str, str]  # the same, as the language writes them
    places: tuple[tuple[str, str], ...]  # each process, and what it does next
    ending: str = ""  # a failure, a deadlock or the end, in words


class Refined(Exception):
    """The program turns out to have more steps than this space has. Ask for the space again."""


class Space(Protocol):
    """The states that can be reached from one, with the truth of some atoms in each."""

    start: State
    is_saved: bool  # it has a case's schedule
    limits: dict[str, None]  # why it may lack some states

    def successors(self, state: State) -> Sequence[State]: ...

    def scheduled(self, state: State) -> State | None:
        """The successor by the case's schedule, or else the one that a plain run would take."""

    def check_atoms(self) -> None:
        """After a search that found nothing: raise if an atom never had a value."""


class Machine(Protocol):
    # States are found by running the program again, so a search should visit few.
    is_costly: bool
    max_states: int  # that a command should visit, unless it is told otherwise
    has_choice_of_start: bool  # whether `let` can change anything

    def origin(self) -> State: ...

    def space(self, start: State, atoms: Sequence[Phrase]) -> Space: ...

    def next(self, start: State, process: Phrase) -> Sequence[State]:
        """The states after one step of it."""

    def picture(self, state: State) -> Picture: ...

    def let(self, name: Phrase, value: Phrase) -> None:
        """Change the origin."""

    def words(self) -> list[str]:
        """The names of processes and variables, for completion."""

    def close(self) -> None: ...
