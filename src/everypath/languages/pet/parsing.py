"""PET text to a syntax tree, or to an error that says what was expected, and where."""

from collections.abc import Iterator
from functools import cache
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Any, Final, TypeAlias

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from everypath.model.sources import MAX_NESTING, TOO_DEEP, Source, SourceError, Span, read_bytes

Syntax: TypeAlias = Tree[Token] | Token

_BEFORE_BODY: Final = ("THEN", "ELSE", "DO")
_BEFORE_STATEMENT: Final = (*_BEFORE_BODY, "BEGIN", "SEMICOLON", "RBRACE", "NO_OP")
_STATEMENTS: Final = ("NAME", "IF", "WHILE", "WAIT", "ASSERT")
_NESTING: Final = {"BEGIN": 1, "LPAR": 1, "END": -1, "RPAR": -1}
# What is worth naming when it could come next. Operators nearly always could.
_WANTED: Final = {
    "NUMBER": "an expression",
    "WAIT": "a statement",
    "BECOMES": "`:=`",
    "THEN": "`then`",
    "DO": "`do`",
    "RPAR": "`)`",
    "RBRACE": "`}`",
    "BEGIN": "`begin`",
    "PROCESS": "`process`",
    "COMMA": "`,`",
    "SEMICOLON": "`;`",
    "END": "`end`",
}


def read(path: str) -> Source:
    return Source(path, TextIOWrapper(BytesIO(read_bytes(path)), "utf-8-sig", "replace").read())


def parse(source: Source, start: str = "file") -> Syntax:
    parser: Any = _grammar().parse_interactive(start=start)
    previous = Token("", "", 0, 1, 1, 1, 1, 0)
    try:
        for token in _tokens(source):
            if token.type == "ELSE" and previous.type == "SEMICOLON":
                raise error_at(source, previous, "there must be no `;` before `else`")
            parser.feed_token(token)
            previous = token
        tree: Syntax = parser.feed_eof(previous)
    except UnexpectedCharacters as error:
        problem = f"{error.char!r} has no meaning in PET"
        if error.char in "\0\ufffd":
            problem = "this is not UTF-8 text. Save the file as UTF-8"
        raise SourceError(source, error.line, error.column, problem) from None
    except UnexpectedToken as error:
        raise _unexpected(source, error.token, previous, parser.accepts()) from None
    return tree


def span_of(syntax: Syntax) -> Span:
    at = syntax if isinstance(syntax, Token) else syntax.meta
    return Span(at.line or 1, at.column or 1, at.end_line or 1, at.end_column or 1)


def text_of(source: Source, syntax: Syntax) -> str:
    at = syntax if isinstance(syntax, Token) else syntax.meta
    lines = source.text[at.start_pos : at.end_pos].split("\n")
    return " ".join(word for line in lines for word in line.partition("//")[0].split())


def error_at(source: Source, syntax: Syntax, problem: str) -> SourceError:
    span = span_of(syntax)
    return SourceError(source, span.line, span.column, problem)


@cache
def _grammar() -> Lark:
    return Lark(
        Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8"),
        parser="lalr",
        lexer="basic",
        start=["file", "expression"],
        propagate_positions=True,
    )


def _tokens(source: Source) -> Iterator[Token]:
    """`(* text *)` is a no-op where a statement may start, and a comment anywhere else."""
    depth, previous, margin = 0, "", 0
    line = line_margin = 0
    lone_body: Token | None = None
    for token in _grammar().lex(source.text):
        if token.type == "NO_OP" and not token[2:].endswith("*)"):
            raise error_at(source, token, "this `(*` has no `*)`")
        if token.type == "NO_OP" and not (depth and previous in _BEFORE_STATEMENT):
            continue
        if token.line != line:
            line, line_margin = token.line or 0, token.column or 0
            # A no-op needs no `;`, so only the layout says whether a body ends with it.
            is_next = token.type in (*_STATEMENTS, "NO_OP", "LBRACE") and line_margin <= margin
            if lone_body and is_next:
                yield Token.new_borrow_pos("SEMICOLON", ";", lone_body)
                lone_body = None
        if token.type in ("IF", "WHILE", "ELSE"):
            margin = line_margin
        is_in_body = previous in _BEFORE_BODY or lone_body
        lone_body = token if token.type == "NO_OP" and is_in_body else None
        depth += _NESTING.get(token.type, 0)
        if depth > MAX_NESTING:
            raise error_at(source, token, TOO_DEEP)
        previous = token.type
        yield token


def _unexpected(source: Source, token: Token, previous: Token, accepted: set[str]) -> SourceError:
    if "WAIT" in accepted:
        accepted -= {"BEGIN", "SEMICOLON"}
    wanted = [words for kind, words in _WANTED.items() if kind in accepted]
    if not wanted:
        wanted = [
            "a name" if "NAME" in accepted else "an operator" if "SIGN" in accepted else "`=`"
        ]
    expected = " or ".join(wanted)
    if token.type == "$END":
        problem = f"expected {expected}, but the text ends"
        return SourceError(source, previous.end_line or 1, previous.end_column or 1, problem)
    problem = f"expected {expected}, not `{token[:30]}`"
    if token.type == previous.type == "EQUALS":
        problem = "PET compares with `=`, not `==`"
    elif token.type in ("EQUALS", "RELATION") and "AND" in accepted:
        problem = "comparisons cannot be chained. Join them with `and`"
    elif token.type == "BEGIN" and "$END" in accepted:
        problem = "in a file of several processes, each starts with `process NAME`"
    elif "$END" in accepted and "SIGN" not in accepted:
        problem = f"the process has ended, so `{token[:30]}` cannot come here"
    return error_at(source, token, problem)
