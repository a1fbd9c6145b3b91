"""What a scenario's calls may use. This text is compiled with hooks, and exported."""

from collections.abc import Iterable, Mapping

called: list[int] = []


def function_1(*_args: object, **_kwargs: object) -> int:
    called.append(1)
    return 1


def function_2(*_args: object, **_kwargs: object) -> int:
    called.append(2)
    return 2


def times_called() -> tuple[int, int]:
    return called.count(1), called.count(2)


def items_of(iterator: Iterable[object]) -> list[object]:
    items = []
    for item in iterator:
        items.append(item)
        if len(items) == 100:  # it may have no end
            break
    return items


def entries_of(mapping: Mapping[object, object]) -> list[object]:
    return items_of(mapping.items())


class Like:
    """Equal to what goes by this name, and has these fields."""

    def __init__(self, name: str, fields: Mapping[str, object] = {}) -> None:
        self.name, self.fields = name, fields

    def __eq__(self, other: object) -> bool:
        names = type(other).__name__, getattr(other, "__name__", ""), repr(other), str(other)
        is_named = self.name in names or (self.name == "{}" and other in ({}, set()))
        return is_named and all(v == getattr(other, k, None) for k, v in self.fields.items())
