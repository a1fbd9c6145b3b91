"""What `worker at 14` and `worker in transfer` mean for a stack."""

import os
from collections.abc import Sequence

from everypath.model.debug.requests import Place


def shown(stack: Sequence[Place]) -> Place | None:
    """A step inside a library belongs to the user's line that called it."""
    return next((place for place in stack if place.is_own), stack[0] if stack else None)


def is_at(stack: Sequence[Place], file: str, line: int) -> bool:
    inside = (p for p in stack if (f"/{p.path}".endswith(os.sep + file) if file else p.is_own))
    return (place := next(inside, None)) is not None and place.line == line


def is_called(qualified: str, name: str) -> bool:
    return f".{qualified}".replace(".<locals>", "").endswith(f".{name}")
