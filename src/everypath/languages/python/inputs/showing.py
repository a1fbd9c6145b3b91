"""Inputs as a report shows them: as JSON values, and as Python source.

A *picture* is an input as it was drawn: concrete, and out of the test's reach.
"""

from enum import Enum
from typing import Any

from everypath.model.terms import is_vast


class Instance:
    """The picture of a dataclass or a named tuple."""

    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        self.name = name
        self.fields = fields


def as_json(picture: Any) -> object:
    if isinstance(picture, Instance):
        return {name: as_json(field) for name, field in picture.fields.items()}
    if isinstance(picture, Enum):
        return picture._name_ or picture._value_
    if isinstance(picture, (list, tuple, bytes)):
        return [as_json(item) for item in picture]
    return hex(picture) if is_vast(picture) else picture


def as_source(picture: Any) -> str:
    if isinstance(picture, Instance):
        fields = ", ".join(f"{name}={as_source(field)}" for name, field in picture.fields.items())
        return f"{picture.name}({fields})"
    if isinstance(picture, Enum):
        kind = type(picture).__name__
        if not picture._name_:
            return f"{kind}({picture._value_})"
        return " | ".join(f"{kind}.{name}" for name in picture._name_.split("|"))
    if isinstance(picture, (list, tuple)):
        items = ", ".join(map(as_source, picture))
        if isinstance(picture, list):
            return f"[{items}]"
        return f"({items},)" if len(picture) == 1 else f"({items})"
    return hex(picture) if is_vast(picture) else repr(picture)
