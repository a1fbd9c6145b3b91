"""Makes `repr` tell a lock's state in the run. The real lock, which it looks at, is never taken."""

import re
from collections.abc import Iterable
from gc import get_referents
from typing import Any

from everypath.languages.python.heap import kinds
from everypath.languages.python.heap.flags import live
from everypath.languages.python.memory import footprints, granularity, set_order
from everypath.languages.python.memory.accesses import observe
from everypath.languages.python.memory.native_calls import STORING
from everypath.languages.python.memory.registry import declare, models
from everypath.languages.python.sync.locks import Lock
from everypath.languages.python.sync.thread_ids import ident_of
from everypath.model.accesses import Site

_TEXT = re.compile(r"<(?:un)?locked (\S+ object)( owner=\d+ count=\d+)? at (0x[0-9a-f]+)>")


@models("*", "<text>")
def with_true_locks(site: Site, text: Any, /, values: Iterable[Any]) -> Any:
    """`text` is what C code made of the values."""
    if type(text) is not str or not live.on:
        return text
    if "{" in text:
        set_order.note_text(values)
    if "<" in text and live.watching:
        _note_nested(site, values)
    if "locked " not in text:
        return text
    locks = _among(values, kinds.LOCK)
    for match in reversed(list(_TEXT.finditer(text))):
        if lock := locks.get(int(match[3], 16)):
            text = text[: match.start()] + _text_of(lock, match, site) + text[match.end() :]
    return text


def showing_locks(model: Any) -> Any:
    """The model of a callable that makes a text of its object or its arguments."""

    def showing(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        values = getattr(function, "__self__", None), *args, *kwargs.values()
        return with_true_locks(site, model(site, function, *args, **kwargs), values)

    return showing


def _text_of(lock: Any, match: re.Match[str], site: Site) -> str:
    state = Lock.of(lock)
    if live.watching:
        observe(site, lambda _: state.reading(), lock)
    owner = f" owner={ident_of(state.owner) if state.owner else 0} count={state.depth}"
    held = "unlocked" if state.look() else "locked"
    return f"<{held} {match[1]}{owner if match[2] else ''} at {match[3]}>"


def _note_nested(site: Site, values: Iterable[Any]) -> None:
    """Other uses of a container leave its streams and futures alone, so their reads come late."""
    holders = [each for each in values if kinds.traits_of(each).kind <= kinds.DEQUE]
    for value in _among(holders, kinds.OPAQUE).values():
        traits = kinds.traits_of(value)
        has_text = traits.is_native("__repr__") and traits.member("__repr__") is not object.__repr__
        if has_text and not footprints.shows_state(traits):
            granularity.doubt(site + "<shown>", footprints.advancing_in(value), value)


def _among(values: Iterable[Any], kind: int) -> dict[int, Any]:
    found: dict[int, Any] = {}
    pending = list(values)
    while pending:
        value = pending.pop()
        if id(value) not in found and kinds.TUPLE <= kinds.traits_of(value).kind <= kinds.DEQUE:
            pending += get_referents(value)
        found[id(value)] = value
    return {key: value for key, value in found.items() if kinds.traits_of(value).kind == kind}


declare("<lock>", {"*": showing_locks(STORING)})
