"""All that decides the text of an exported file."""

from dataclasses import dataclass

from everypath.model.errors import EverypathError
from everypath.model.results import Failure
from everypath.model.targets import Target
from everypath.model.traces import Turn
from everypath.system.secrets.known import known

TURN_LIMIT = 200_000


class CannotForce(EverypathError):
    """No file was found that fails every time."""

    def __init__(self, why: str) -> None:
        masked = known.mask().text(why)
        super().__init__(f"this failure cannot be forced without everypath: {masked}")


@dataclass(frozen=True, slots=True)
class Source:
    """A self-contained test, to be included in the file. Its `name` is that of its function."""

    text: str
    name: str
    title: str = ""  # what the file's heading calls it, if not by that name


@dataclass(frozen=True, slots=True)
class Place:
    """Where a thread stops, as the exported file says it."""

    function: str
    source: str
    step: str | None  # within the line; None for its start
    time: int  # 1 for the first time in its turn that the thread comes here
    where: str  # "bank.py:12"
    line_time: int = 0  # the same count for the start of the line


@dataclass(frozen=True, slots=True)
class Draft:
    failure: Failure
    test: Target | Source
    directory: str
    hash_seed: int
    copies: int
    turns: tuple[Turn, ...] = ()  # each is to stop at the first of its stops
    # One for each turn. Until a trial has found them, it follows the turns' own stops.
    places: tuple[Place | None, ...] | None = None
    turn_limit: int = TURN_LIMIT
    # A thread takes a lock as it wakes, and must be held before the rest of that line.
    is_contended: bool = False
    uses_everypath: bool = False
    draws: tuple[int, ...] = ()
    seed: int | None = None
