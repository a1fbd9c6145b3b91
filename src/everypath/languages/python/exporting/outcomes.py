"""What a trial's process is given, and what it says of its run."""

from dataclasses import dataclass, field

from everypath.languages.python.exporting.drafts import Place

# The files in a trial's folder.
FILE, REQUEST, OUTCOME = "test_exported.py", "request", "outcome"

Line = tuple[str, str]  # a function, and the text of a line in it


@dataclass(slots=True)
class Outcome:
    places: tuple[Place | None, ...] = ()  # where each turn that was given a spot came to it
    error: str = ""  # an exception's class, or "deadlock"; empty if the test passed
    message: str = ""
    stacks: list[list[Line]] = field(default_factory=list)  # of the exception, or of every thread
    spins: bool = False  # in a deadlock: a thread still runs, but gets nowhere
    is_in_set_up: bool = False  # the test did not get as far as its call
    doubt: str = ""  # why it may not have behaved as it would outside the sandbox
    threads: set[str] = field(default_factory=set)
    # How often a thread that was blocked took a lock by itself, which another might have first.
    contended: int = 0
    is_cut: bool = False  # a turn ran into the limit on its steps
    longest_turn: int = 0  # of the others
