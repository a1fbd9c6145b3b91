"""What `check` runs on an object, and what it finds."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Scenario:
    """Calls as a person would write them, such as "add(2)"."""

    first: tuple[str, ...] = ()
    threads: tuple[tuple[str, ...], ...] = ()
    last: tuple[str, ...] = ()
