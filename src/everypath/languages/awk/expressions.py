"""Parses AWK's expressions, by recursive descent."""

from typing import Final, Literal

from everypath.languages.awk.tokens import Tokens
from everypath.languages.awk.tree import Expression

# Only these may have a space before their arguments.
_BUILT_IN: Final = frozenset(
    "atan2 close cos exp fflush gsub index int length log match rand sin split sprintf sqrt srand "
    "sub substr system tolower toupper and asort asorti bindtextdomain compl dcgettext dcngettext "
    "gensub isarray lshift mkbool mktime or patsplit rshift strftime strtonum systime typeof "
    "xor".split()
)
REDIRECTIONS: Final = frozenset((">", ">>", "|", "|&"))
_ASSIGNMENTS: Final = frozenset("= += -= *= /= %= ^= **=".split())
_BINARY: Final = frozenset("+ - * / % ^ ** < <= > >= == != ~ !~ in | |&".split())
_PREFIXES: Final = frozenset("! - + ++ -- $".split())
_CONCATENATED: Final = frozenset("name number string getline ( $ ! @ ++ --".split())


def expression(tokens: Tokens, *, printed: bool = False) -> Expression:
    """In what is `printed`, a `>` or `|` outside brackets is a redirection, and ends it."""
    tokens.descend()
    parts = [_chain(tokens, "||", printed)]
    while tokens.accept("?"):
        tokens.skip("\n")
        parts.append(expression(tokens))
        tokens.expect(":")
        tokens.skip("\n")
        parts.append(_chain(tokens, "||", printed))
    tokens.ascend()
    return _joined("?:", parts)


def expression_list(tokens: Tokens, *, printed: bool = False) -> list[Expression]:
    found = [expression(tokens, printed=printed)]
    while tokens.accept(","):
        tokens.skip("\n")
        found.append(expression(tokens, printed=printed))
    return found


def _chain(tokens: Tokens, operator: Literal["||", "&&"], printed: bool) -> Expression:
    parts = []
    while True:
        is_outer = operator == "||"
        parts.append(_chain(tokens, "&&", printed) if is_outer else _operation(tokens, printed))
        if not tokens.accept(operator):
            return _joined(operator, parts)
        tokens.skip("\n")


def _joined(kind: Literal["||", "&&", "?:"], parts: list[Expression]) -> Expression:
    if len(parts) == 1:
        return parts[0]
    return Expression(kind, parts[0].start, parts[-1].end, tuple(parts))


def _operation(tokens: Tokens, printed: bool) -> Expression:
    start = tokens.start
    parts: list[Expression] = []
    while True:
        is_assignable = _operand(tokens, parts, printed)
        kind = tokens.kind
        if kind in _ASSIGNMENTS:
            if not is_assignable:
                raise tokens.error(f"only a variable or a field can stand before '{kind}'")
            # As in the awks' own grammars, `a || b = c && d` assigns all of `c && d` to b.
            tokens.advance()
            parts.append(expression(tokens, printed=printed))
            break
        if printed and kind in REDIRECTIONS:
            break
        if kind in _BINARY:
            tokens.advance()
            if kind in ("|", "|&") and tokens.kind != "getline":
                raise tokens.expected("'getline'")
            if kind == "in" and tokens.kind != "name":
                raise tokens.expected("the name of an array")
        elif kind not in _CONCATENATED:
            break
    return Expression("operation", start, tokens.last_end, tuple(parts))


def _operand(tokens: Tokens, parts: list[Expression], printed: bool) -> bool:
    """Returns whether it can be assigned to. The variable of a `getline` is the next operand."""
    is_field = False
    while tokens.kind in _PREFIXES:
        is_field |= tokens.kind == "$"
        tokens.advance()
    is_assignable = _primary(tokens, parts, printed) or is_field
    while is_assignable and tokens.kind in ("++", "--"):
        tokens.advance()
        is_assignable = is_field  # `$i++ = 1` is accepted by some
    return is_assignable


def _primary(tokens: Tokens, parts: list[Expression], printed: bool) -> bool:
    start, kind = tokens.start, tokens.kind
    if kind == "name":
        return _named(tokens, parts)
    if kind in ("number", "string", "getline"):
        tokens.advance()
    elif kind in ("/", "/="):
        tokens.take_regex()
    elif tokens.accept("("):
        inside = expression_list(tokens)
        tokens.expect(")")
        if len(inside) > 1 and tokens.kind != "in" and not printed:
            raise tokens.text.error(start, "a list in brackets must be followed by 'in'")
        parts += inside
        return len(inside) == 1
    elif tokens.accept("@"):
        _after_at_sign(tokens, parts)
    else:
        raise tokens.expected("an expression")
    return False


def _named(tokens: Tokens, parts: list[Expression]) -> bool:
    name = tokens.expect("name")
    if tokens.kind == "(" and (tokens.start == tokens.last_end or name in _BUILT_IN):
        parts += _arguments(tokens)
        return False
    while tokens.accept("["):
        parts += expression_list(tokens)
        tokens.expect("]")
    return True


def _after_at_sign(tokens: Tokens, parts: list[Expression]) -> None:
    """gawk's `@/regex/` and `@name(...)`, and GoAWK's `@"field"` and `@name`."""
    if tokens.kind in ("/", "/="):
        tokens.take_regex()
    elif tokens.accept("name"):
        if tokens.kind == "(":
            parts += _arguments(tokens)
    elif not tokens.accept("string"):
        raise tokens.expected("a name, a string or a regular expression")


def _arguments(tokens: Tokens) -> list[Expression]:
    tokens.expect("(")
    arguments = [] if tokens.kind == ")" else expression_list(tokens)
    tokens.expect(")")
    return arguments
