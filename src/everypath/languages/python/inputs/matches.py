"""Models of the methods of `re.Pattern`, and the match objects whose groups stay symbolic."""

import re
from collections.abc import Callable
from itertools import islice
from typing import Any, Final

from everypath.languages.python.inputs.decisions import current
from everypath.languages.python.inputs.patterns import Steps, follow, has, steps_of
from everypath.languages.python.inputs.proxies import Proxy, is_proxy, peek, plain
from everypath.languages.python.inputs.strings import alike, cut, is_string, joined, size

# What each takes after the pattern. The functions of `re` also take `flags`, last.
PARAMETERS: Final = {
    **dict.fromkeys(("match", "fullmatch", "search", "findall", "finditer"), ("string",)),
    **dict.fromkeys(("sub", "subn"), ("repl", "string", "count")),
    "split": ("string", "maxsplit"),
}


class SymbolicMatch(Proxy, stands_for=re.Match):
    __slots__ = ("string",)

    def __init__(self, concrete: re.Match[Any], text: Any) -> None:
        self.concrete_ = concrete
        self.string = text
        self.run_ = current()
        self.recheck_ = None

    def pin_(self) -> None:
        plain(self.string)

    def __getattr__(self, name: str) -> Any:
        if name in ("start", "end", "span", "regs", "lastindex", "lastgroup", "re", "pos"):
            return getattr(self.concrete_, name)
        return super().__getattr__(name)

    def __getitem__(self, group: Any) -> Any:
        return _group(self, plain(group), None)

    def group(self, *groups: Any) -> Any:
        return (
            tuple(self[g] for g in groups) if len(groups) > 1 else self[groups[0] if groups else 0]
        )

    def groups(self, default: Any = None) -> tuple[Any, ...]:
        return tuple(_group(self, i + 1, default) for i in range(self.concrete_.re.groups))

    def groupdict(self, default: Any = None) -> dict[str, Any]:
        return {name: _group(self, name, default) for name in self.concrete_.re.groupindex}


def by_function(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """`re.match(...)` and its kin, or NotImplemented."""
    given = _named(("pattern", *PARAMETERS[name], "flags"), args, kwargs)
    if given is None or "pattern" not in given or not is_proxy(given.get("string")):
        return NotImplemented
    source, flags = plain(given.pop("pattern")), plain(given.pop("flags", 0))
    with current().host.unobserved():
        pattern = re.compile(source, flags)
    return by_method(pattern, name, (), given)


def by_method(
    pattern: re.Pattern[Any], name: str, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """`pattern.match(...)` and its kin, or NotImplemented."""
    given = _named(PARAMETERS[name], args, kwargs) or {}
    text = given.get("string")
    if not (is_proxy(text) and is_string(text) and alike(text, pattern.pattern)):
        return NotImplemented
    steps = steps_of(pattern)
    if steps is None:
        return NotImplemented
    if name in ("match", "fullmatch", "search"):
        return _first(pattern, steps, name, text)
    most = plain(given.get("count", given.get("maxsplit", 0)))
    replace = _replacer(text, given.get("repl")) if name.startswith("sub") else peek
    if replace is None or type(most) is not int or most < 0:
        return NotImplemented
    start = 0
    follow(steps, text, [0])
    while has(text, start):
        start += 1
        follow(steps, text, [start])
    found = [SymbolicMatch(m, text) for m in islice(pattern.finditer(peek(text)), most or None)]
    return _gathered(name, text, found, replace)


def _first(pattern: re.Pattern[Any], steps: Steps, name: str, text: Any) -> SymbolicMatch | None:
    found = getattr(pattern, name)(peek(text))
    start = 0
    ends = follow(steps, text, [0])
    if name == "fullmatch":
        for end in ends:
            has(text, end)
    anchored = steps[:1] == [("start", 0)]
    while name == "search" and not (anchored or (found and found.start() == start)):
        if not has(text, start):
            break
        start += 1
        follow(steps, text, [start])
    return SymbolicMatch(found, text) if found else None


def _gathered(name: str, text: Any, found: list[Any], replace: Callable[[Any], Any]) -> Any:
    empty = peek(text)[:0]
    if name == "finditer":
        return iter(found)
    if name == "findall":
        rows = [match.groups(empty) or (match[0],) for match in found]
        return [row if len(row) > 1 else row[0] for row in rows]
    pieces, done = [], 0
    for match in found:
        pieces.append(cut(text, done, match.start()))
        pieces += match.groups() if name == "split" else [replace(match)]
        done = match.end()
    pieces.append(cut(text, done, size(text)))
    if name == "split":
        return pieces
    result = joined(empty, [piece for piece in pieces if piece is not None])
    return result if name == "sub" else (result, len(found))


def _replacer(text: Any, template: Any) -> Callable[[Any], Any] | None:
    if callable(template):
        return template  # type: ignore[no-any-return]
    if not alike(text, template) or ("\\" if isinstance(template, str) else b"\\") in template:
        return None
    return lambda match: template


def _named(
    names: tuple[str, ...], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> dict[str, Any] | None:
    if len(args) > len(names) or not set(kwargs) <= set(names[len(args) :]):
        return None
    return dict(zip(names, args, strict=False)) | kwargs


def _group(match: SymbolicMatch, group: Any, default: Any) -> Any:
    start, end = match.concrete_.span(group)
    return default if start < 0 else cut(match.string, start, end)
