"""Finds function definitions and declared names in C, with no table of type names."""

from collections.abc import Iterator
from dataclasses import dataclass

from everypath.languages.c.tokens import ATTRIBUTES, SPECIFIERS, Tokens


@dataclass(frozen=True, slots=True)
class Definition:
    """Indexes of tokens."""

    start: int
    name: int
    parameters: tuple[int, ...]  # their names
    body: int  # its opening brace
    is_void: bool


@dataclass(frozen=True, slots=True)
class Declaration:
    start: int
    end: int  # its semicolon


def top_level(tokens: Tokens) -> Iterator[Definition | Declaration]:
    texts = tokens.texts
    start = 0
    waiting: list[Declaration] = []  # these may turn out to be a K&R header and its parameters
    for index in tokens.outer(0, len(texts)):
        if texts[index] == ";":
            waiting.append(Declaration(start, index))
            start = index + 1
        elif texts[index] == "{" and index in tokens.partners:
            if index == start:
                while waiting and not _is_old_header(tokens, start, index):
                    start = waiting.pop().start
            if definition := _definition(tokens, start, index):
                yield from waiting
                yield definition
                waiting, start = [], tokens.after(index)
    yield from waiting


def is_declaration(tokens: Tokens, start: int, end: int) -> bool:
    """`a b` and `a * b = c` are no expressions, and `a * b` would be one that does nothing."""
    texts = tokens.texts
    if texts[start] == "__extension__" and start + 1 < end:
        start += 1
    if texts[start] in SPECIFIERS:
        return True
    if not tokens.is_name(start) or start + 1 == end or texts[start] in ("return", "goto"):
        return False
    if texts[start + 1] == "(":  # as in `T (*f)(int)`
        following = tokens.after(start + 1)
        return texts[start + 2] == "*" and following < end and texts[following] in "(["
    return texts[start + 1] == "*" or texts[start + 1].isidentifier()


def declared_name(tokens: Tokens, start: int, end: int) -> int | None:
    """The name in one declarator, with or without its type before it."""
    name = None
    for index in tokens.outer(start, end):
        text = tokens.texts[index]
        if text in ("=", "["):
            break
        if text == "(" and tokens.texts[index - 1] not in ATTRIBUTES:
            is_pointer = tokens.texts[index + 1] == "*"
            return declared_name(tokens, index + 1, tokens.partners[index]) if is_pointer else name
        if tokens.is_name(index):
            name = index
    return name


def _definition(tokens: Tokens, start: int, body: int) -> Definition | None:
    texts = tokens.texts
    header = tokens.outer(start, body)
    if not header or any(texts[index] == "=" for index in header):
        return None
    last = header[-1]
    is_attributed = texts[last] == "(" and texts[last - 1] in ATTRIBUTES
    if texts[last] not in "([;" or (
        is_attributed and {"struct", "union", "enum"} & {*texts[start:body]}
    ):
        return None
    if (found := _signature(tokens, start, body)) is None:
        return None
    name, bracket = found
    parts = tokens.split(bracket + 1, tokens.partners[bracket], ",")
    names = (declared_name(tokens, *part) for part in parts)
    returned = texts[start:name]
    is_void = "void" in returned and "*" not in returned
    return Definition(start, name, tuple(each for each in names if each is not None), body, is_void)


def _signature(tokens: Tokens, start: int, end: int) -> tuple[int, int] | None:
    """A function's name, and the bracket that opens its parameters."""
    for index in tokens.outer(start, end):
        if tokens.texts[index] != "(" or index not in tokens.partners:
            continue
        closing = tokens.partners[index]
        if tokens.texts[index - 1] in ATTRIBUTES:
            continue
        if tokens.texts[index + 1] == "*":  # it returns a pointer to a function or an array
            return _signature(tokens, index + 1, closing)
        if closing == index + 2 and closing + 1 in tokens.partners and closing + 1 < end:
            return index + 1, closing + 1  # as in `int (name)(void)`
        if index > start and tokens.is_name(index - 1):
            return index - 1, index
    return None


def _is_old_header(tokens: Tokens, start: int, end: int) -> bool:
    """As in `f(a, b) int a;`, where a declaration follows a bare list of names."""
    if (found := _signature(tokens, start, end)) is None:
        return False
    closing = tokens.partners[found[1]]
    listed = range(found[1] + 1, closing)
    is_bare = bool(listed) and all(tokens.is_name(i) or tokens.texts[i] == "," for i in listed)
    following = next((text for text in tokens.texts[closing:end] if text != ")"), "")
    return is_bare and following.isidentifier() and following not in ATTRIBUTES
