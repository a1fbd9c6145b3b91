"""Parses AWK's statements. What any awk accepts is accepted, and left for yours to judge."""

from typing import Final

from everypath.languages.awk.expressions import REDIRECTIONS, expression, expression_list
from everypath.languages.awk.tokens import Tokens
from everypath.languages.awk.tree import (
    Arm,
    Body,
    Case,
    Expression,
    Group,
    If,
    Loop,
    Simple,
    Statement,
    Switch,
)

_TERMINATORS: Final = ("\n", ";", "}", "end")
_STREAMS: Final = (b'"/dev/stdout"', b'"/dev/stderr"', b'"/dev/null"')
_JUMPS: Final = ("break", "continue", "next", "nextfile")
_LABELS: Final = ("case", "default")


def braced(tokens: Tokens) -> Body:
    start = tokens.start
    tokens.expect("{")
    statements = _statements(tokens, start)
    tokens.advance()
    return Body(start, tokens.last_end, True, statements)


def _statements(tokens: Tokens, brace: int, labels: tuple[str, ...] = ()) -> tuple[Statement, ...]:
    found: list[Statement] = []
    while True:
        tokens.skip("\n", ";")
        if tokens.kind == "end":
            raise tokens.text.error(brace, "this '{' is never closed")
        if tokens.kind == "}" or tokens.value in labels:
            return tuple(found)
        found.append(_statement(tokens))


def _body(tokens: Tokens) -> Body:
    tokens.skip("\n")
    start = tokens.start
    if tokens.kind == "{":
        return braced(tokens)
    if tokens.accept(";"):
        return Body(start, tokens.last_end, False, ())
    statement = _statement(tokens)
    return Body(start, statement.end, False, (statement,))


def _statement(tokens: Tokens) -> Statement:
    tokens.descend()
    if tokens.value == "switch" and _is_switch(tokens):
        statement: Statement = _switch(tokens)
    else:
        statement = _COMPOUND.get(tokens.kind, _simple)(tokens)
    tokens.ascend()
    return statement


def _simple(tokens: Tokens) -> Statement:
    start = tokens.start
    keyword, expressions = _unterminated(tokens, _TERMINATORS)
    stop = tokens.start
    if tokens.kind not in _TERMINATORS:
        raise tokens.expected("';' or the end of the line")
    tokens.accept(";")
    return Simple(start, tokens.last_end, stop, keyword, tuple(expressions))


def _unterminated(tokens: Tokens, followers: tuple[str, ...]) -> tuple[str, list[Expression]]:
    keyword = tokens.kind
    if keyword not in (*_JUMPS, "exit", "return", "delete", "print", "printf"):
        return "", [expression(tokens)]
    tokens.advance()
    if keyword in _JUMPS or (tokens.kind in followers and keyword != "delete"):
        return keyword, []
    if keyword not in ("print", "printf"):
        return keyword, [expression(tokens)]
    found = [] if tokens.kind in REDIRECTIONS else expression_list(tokens, printed=True)
    if tokens.kind in REDIRECTIONS:
        tokens.advance()
        found.append(target := expression(tokens))
        tokens.may_write |= tokens.text.data[target.start : target.end] not in _STREAMS
    return keyword, found


def _condition(tokens: Tokens) -> Expression:
    """Passes over the keyword before it too."""
    tokens.advance()
    tokens.expect("(")
    condition = expression(tokens)
    tokens.expect(")")
    return condition


def _if(tokens: Tokens) -> Statement:
    arms, otherwise = [], None
    while otherwise is None:
        arms.append(Arm(tokens.start, _condition(tokens), _body(tokens)))
        mark = tokens.mark()
        tokens.skip("\n", ";")
        if not tokens.accept("else"):
            tokens.rewind(mark)
            break
        tokens.skip("\n")
        if tokens.kind != "if":
            otherwise = _body(tokens)
    end = (otherwise or arms[-1].body).end
    return If(arms[0].start, end, arms[0].body.start, tuple(arms), otherwise)


def _while(tokens: Tokens) -> Statement:
    start, condition, body = tokens.start, _condition(tokens), _body(tokens)
    return Loop(start, body.end, body.start, "while", condition, (), body)


def _do(tokens: Tokens) -> Statement:
    start = tokens.start
    tokens.advance()
    body = _body(tokens)
    tokens.skip("\n", ";")
    if tokens.kind != "while":
        raise tokens.expected("'while'")
    condition, stop = _condition(tokens), tokens.start
    tokens.accept(";")
    return Loop(start, tokens.last_end, stop, "do", condition, (), body)


def _for(tokens: Tokens) -> Statement:
    start = tokens.start
    tokens.advance()
    tokens.expect("(")
    mark = tokens.mark()
    may_iterate = tokens.accept("name") and tokens.kind == "in"
    tokens.rewind(mark)
    clauses = _clause(tokens, ";")
    if may_iterate and tokens.accept(")"):
        body = _body(tokens)
        return Loop(start, body.end, body.start, "for-in", None, tuple(clauses), body)
    tokens.expect(";")
    tokens.skip("\n")
    condition = None if tokens.kind == ";" else expression(tokens)
    tokens.expect(";")
    tokens.skip("\n")
    clauses += _clause(tokens, ")")
    tokens.expect(")")
    body = _body(tokens)
    return Loop(start, body.end, body.start, "for", condition, tuple(clauses), body)


def _clause(tokens: Tokens, follower: str) -> list[Simple]:
    if tokens.kind in (*_JUMPS, "exit", "return"):
        raise tokens.expected("an expression")
    if tokens.kind == follower:
        return []
    start = tokens.start
    keyword, expressions = _unterminated(tokens, (follower,))
    return [Simple(start, tokens.last_end, tokens.start, keyword, tuple(expressions))]


def _group(tokens: Tokens) -> Statement:
    body = braced(tokens)
    tokens.accept(";")
    return Group(body.start, body.end, tokens.start, body)


def _is_switch(tokens: Tokens) -> bool:
    """Outside gawk, `switch` may be the name of a variable or a function."""
    mark = tokens.mark()
    tokens.advance()
    found = False
    if tokens.accept("(") and tokens.kind != ")":
        expression_list(tokens)
        tokens.expect(")")
        tokens.skip("\n")
        found = tokens.kind == "{"
    tokens.rewind(mark)
    return found


def _switch(tokens: Tokens) -> Statement:
    start, subject = tokens.start, _condition(tokens)
    tokens.skip("\n")
    brace = tokens.start
    tokens.expect("{")
    tokens.skip("\n")
    cases = []
    while not tokens.accept("}"):
        if tokens.value not in _LABELS:
            raise tokens.expected("'case' or 'default'")
        label, is_default = tokens.start, tokens.expect("name") == "default"
        if not is_default:
            expression(tokens)
        colon = tokens.start
        tokens.expect(":")
        cases.append(Case(label, colon, is_default, _statements(tokens, brace, _LABELS)))
    return Switch(start, tokens.last_end, brace, subject, tuple(cases))


_COMPOUND: Final = {"if": _if, "while": _while, "do": _do, "for": _for, "{": _group}
