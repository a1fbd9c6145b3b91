"""Parses a file of AWK: POSIX, the common extensions, and gawk's syntax."""

import os
import sys
from typing import Final

from everypath.languages.awk.expressions import expression
from everypath.languages.awk.statements import braced
from everypath.languages.awk.texts import Text
from everypath.languages.awk.tokens import Tokens
from everypath.languages.awk.tree import Directive, Function, Item, Program, Rule
from everypath.model.sources import MAX_NESTING

_DIRECTIVES: Final = ("include", "load", "namespace")
_FRAMES: Final = 1000 + 10 * MAX_NESTING  # a level of nesting takes up to nine


def parse(text: Text) -> Program:
    """Raises SourceError, with the position, for anything else."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES))
    tokens = Tokens(text)
    items: list[Item] = []
    while True:
        tokens.skip("\n", ";")
        if tokens.kind == "end":
            return Program(text, tuple(items), frozenset(tokens.strings), tokens.may_write)
        items.append(_item(tokens))


def _item(tokens: Tokens) -> Item:
    start, word, mark = tokens.start, tokens.value, tokens.mark()
    if word in ("BEGIN", "END", "BEGINFILE", "ENDFILE", "function", "func", "@"):
        tokens.advance()
        if word == "function" or (word == "func" and tokens.kind == "name"):
            return _function(tokens, start)
        if word in ("BEGIN", "END") or (word.endswith("FILE") and tokens.kind == "{"):
            body = braced(tokens)
            return Rule(word, start, body.end, (), body)
        if word == "@" and tokens.value in _DIRECTIVES:
            return _directive(tokens)
        tokens.rewind(mark)
    return _rule(tokens)


def _function(tokens: Tokens, start: int) -> Function:
    name = tokens.expect("name")
    tokens.expect("(")
    parameters = [] if tokens.kind == ")" else [tokens.expect("name")]
    while tokens.accept(","):
        tokens.skip("\n")
        parameters.append(tokens.expect("name"))
    tokens.expect(")")
    tokens.skip("\n")
    body = braced(tokens)
    return Function(name, start, body.end, tuple(parameters), body)


def _directive(tokens: Tokens) -> Directive:
    name = tokens.expect("name")
    start, end = tokens.start, tokens.end
    tokens.expect("string")
    return Directive(name, start, end, os.fsdecode(tokens.text.data[start + 1 : end - 1]))


def _rule(tokens: Tokens) -> Rule:
    start = tokens.start
    patterns = [] if tokens.kind == "{" else [expression(tokens)]
    if tokens.accept(","):
        tokens.skip("\n")
        patterns.append(expression(tokens))
    if tokens.kind not in ("{", "\n", ";", "end"):
        raise tokens.expected("'{' or the end of the line")
    body = braced(tokens) if tokens.kind == "{" else None
    return Rule("", start, tokens.last_end, tuple(patterns), body)
