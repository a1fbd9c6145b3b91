"""Pins the proxies inside built-in containers, for C code that will read them."""

from typing import Any

from everypath.languages.python.inputs.lists import settle, stands_for
from everypath.languages.python.inputs.proxies import is_proxy, plain
from everypath.languages.python.interpreter import FROZEN_DICTS


def plain_inside(value: Any, seen: set[int] | None = None) -> Any:
    """The value with no proxy in it. Lists and dicts are changed in place, and keep their identity.

    That is no write: once pinned, a proxy and its concrete value are the same to this run.
    """
    kind = type(value)
    if not issubclass(kind, (list, tuple, dict, slice, *FROZEN_DICTS)):
        return plain(value)
    settle(value)
    seen = set() if seen is None else seen
    if kind is slice:
        return slice(plain(value.start), plain(value.stop), plain(value.step))
    if issubclass(kind, tuple):
        items = [plain_inside(item, seen) for item in tuple.__iter__(value)]
        if all(new is old for new, old in zip(items, tuple.__iter__(value), strict=True)):
            return value
        return tuple.__new__(stands_for(kind), items)
    if issubclass(kind, FROZEN_DICTS):
        pairs = tuple(FROZEN_DICTS[0].items(value))
        pinned = plain_inside(pairs, seen)
        return value if pinned is pairs else FROZEN_DICTS[0].__new__(kind, pinned)
    if id(value) not in seen:
        seen.add(id(value))
        (_pin_list if issubclass(kind, list) else _pin_dict)(value, seen)
    return value


def _pin_list(items: list[Any], seen: set[int]) -> None:
    for index, item in enumerate(list.__iter__(items)):
        if (pinned := plain_inside(item, seen)) is not item:
            list.__setitem__(items, index, pinned)


def _pin_dict(entries: dict[Any, Any], seen: set[int]) -> None:
    pairs = list(dict.items(entries))
    if type(entries) is dict and any(is_proxy(key) for key, _ in pairs):
        entries.clear()
        entries.update((plain(key), item) for key, item in pairs)
    for key, item in pairs:
        if (pinned := plain_inside(item, seen)) is not item:
            dict.__setitem__(entries, key, pinned)
