"""Expressions over a test's inputs."""

from dataclasses import dataclass
from typing import TypeAlias

Value: TypeAlias = int | bool | str | bytes


@dataclass(frozen=True, slots=True)
class Term:
    operator: str
    operands: tuple["Term | Value", ...]


def negate(condition: Term) -> Term:
    return Term("not", (condition,))
