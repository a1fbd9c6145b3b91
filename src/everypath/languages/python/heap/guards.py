"""Tells a model when other code uses an object that it has claimed.

Hooks look here only when an object has no number, and the model takes those numbers away. So other
objects pay nothing.
"""

from collections.abc import Callable
from typing import Any, Protocol


class Guard(Protocol):
    def give_up(self) -> None:
        """Other code is about to use what only the model may."""

    def before_reading(self, name: str) -> None:
        """Other code is about to read this attribute of the claimed object."""


# By id: the claimed objects, and the objects inside them.
claimed: dict[int, Guard] = {}
inside: dict[int, Guard] = {}
# By the id of a model: what to call before a step on a lock, or with None before one on data.
of_steps: dict[int, Callable[[Any, bool], None]] = {}


def before_step(lock: Any = None, *, is_release: bool = False) -> None:
    for check in of_steps.values():
        check(lock, is_release)
