"""Preprocessed C as tokens, each with the file and line that it came from."""

import re
from dataclasses import dataclass
from typing import Final

_TOKEN: Final = re.compile(
    rb"""(?P<newline>\n)
    | ^\#[ ](?:line[ ])?(?P<line>\d+)[ ]"(?P<file>(?:[^"\\\n]|\\.)*)".*
    | ^[ \t]*\#.*
    | (?P<token>
        (?:u8|[uUL])?(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')
        | \.?\d(?:[eEpP][+-]|[\w.]|'\w)*
        | [\w$\\\x80-\xff]+
        | \.\.\.|<<=|>>=|->|\+\+|--|<<|>>|&&|\|\||[-+*/%&|^<>=!]=|\S
    )""",
    re.VERBOSE | re.MULTILINE,
)
_CLOSERS: Final = {"(": ")", "[": "]", "{": "}"}

ATTRIBUTES: Final = frozenset(
    "__attribute__ __attribute __asm__ __asm asm __declspec _Alignas alignas __typeof__ __typeof"
    " typeof typeof_unqual _Atomic _BitInt _Static_assert static_assert sizeof".split()
)
SPECIFIERS: Final = frozenset(
    "auto char const double enum extern float inline int long register restrict short signed"
    " static struct typedef union unsigned void volatile constexpr _Bool _Complex _Noreturn"
    " _Thread_local __thread __auto_type __const __inline __inline__ __int128 __restrict"
    " __restrict__ __signed__ __volatile__ __label__".split()
) | (ATTRIBUTES - {"sizeof"})


class UnreadableError(Exception):
    """The tokens are not in a shape that we know. The compiler may know better."""


@dataclass(frozen=True, slots=True)
class Tokens:
    """In parallel lists, as a file's headers bring tens of thousands."""

    texts: list[str]
    spans: list[tuple[int, int]]
    origins: list[tuple[bytes, int]]
    partners: dict[int, int]  # from each opening bracket to the one that closes it

    def after(self, index: int) -> int:
        """The index of the next token, past a whole bracket if this one opens it."""
        return self.partners.get(index, index) + 1

    def outer(self, start: int, end: int) -> list[int]:
        """The tokens in this range that are in no bracket. An opening one stands for its pair."""
        found = []
        while start < end:
            found.append(start)
            start = self.after(start)
        return found

    def split(self, start: int, end: int, separator: str) -> list[tuple[int, int]]:
        cuts = [index for index in self.outer(start, end) if self.texts[index] == separator]
        return list(zip([start, *(cut + 1 for cut in cuts)], [*cuts, end], strict=True))

    def find(self, text: str, start: int, end: int) -> int:
        while start < end:
            if self.texts[start] == text:
                return start
            start = self.after(start)
        raise UnreadableError

    def is_name(self, index: int) -> bool:
        text = self.texts[index]
        return text.isidentifier() and text not in SPECIFIERS and text not in ATTRIBUTES


def tokenise(data: bytes) -> Tokens:
    tokens = Tokens([], [], [], {})
    file, line = b"", 1
    opened: list[int] = []
    for match in _TOKEN.finditer(data):
        if match.lastgroup == "token":
            text = match[0].decode(errors="replace")
            if text in _CLOSERS:
                opened.append(len(tokens.texts))
            elif opened and text == _CLOSERS[tokens.texts[opened[-1]]]:
                tokens.partners[opened.pop()] = len(tokens.texts)
            tokens.texts.append(text)
            tokens.spans.append(match.span())
            tokens.origins.append((file, line))
        elif match.lastgroup == "newline":
            line += 1
        elif match.lastgroup == "file":
            # The name is a C string, whose escapes are Python's too.
            file = match["file"].decode("unicode_escape").encode("latin-1")
            line = int(match["line"]) - 1
    return tokens
