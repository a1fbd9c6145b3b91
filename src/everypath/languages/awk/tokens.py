"""AWK's tokens, read one at a time, because only the parser knows when a `/` opens a regex."""

import os
import re
from typing import Final

from everypath.languages.awk.texts import Text
from everypath.model.sources import MAX_NESTING, TOO_DEEP, SourceError

# `func`, `switch`, `case`, `default`, `BEGINFILE` and `ENDFILE` are plain names to some awks, so
# the parser knows them by where they stand.
_KEYWORDS: Final = frozenset(
    "BEGIN END function if else while for do break continue next nextfile exit return delete in "
    "getline print printf".split()
)
# These start a process. `@` may load an extension, or call `system` indirectly.
_WRITING: Final = frozenset(("|", "|&", "system", "@"))
_TOKEN: Final = re.compile(
    r"""
    (?: [ \t\r\f\v]++ | \\[ \t\r]*+\n )*+ (?: \#[^\n]*+ )?+
    (?: (?P<name> [A-Za-z_]\w*+ (?: ::[A-Za-z_]\w*+ )? )
      | (?P<number> 0[xX][0-9a-fA-F.]++ (?: [pP][-+]?\d++ )?
                  | (?: \d++\.?\d*+ | \.\d++ ) (?: [eE][-+]?\d++ )? )
      | (?P<string> " (?: [^"\\\n]++ | \\\r?. )*+ " )
      | (?P<symbol> \*\*=? | && | \|[|&] | \+\+ | -- | >> | !~ | [-+*/%^<>=!]=?
                  | [\n{}()\[\];,?:~$@|] )
      | (?P<end> \Z )
      | (?P<stray> . )
    )""",
    re.VERBOSE | re.ASCII | re.DOTALL,
)
# To gawk and mawk, a slash within [ ] does not end a regex. The others have no such rule.
_REGEXES: Final = (
    re.compile(
        r"/(?:[^/\\\[\n]++|\\\r?.|\[\^?+\]?+(?:\[:\w++:\]|\\\r?.|[^\]\\\n])*+\])*+/", re.DOTALL
    ),
    re.compile(r"/(?:[^/\\\n]++|\\\r?.)*+/", re.DOTALL),
)
_SPOKEN: Final = {
    "\n": "the end of the line",
    "end": "the end of the program",
    "name": "a name",
    "string": "a string",
}


class Tokens:
    """A cursor. `kind` is "name", "number", "string", "end", or else the token itself."""

    def __init__(self, text: Text) -> None:
        self.text = text
        self._characters = text.data.decode("latin-1")  # so that an index is a byte offset
        self._depth = 0
        self.kind = self.value = ""
        self.start = self.end = 0
        self.last_end = 0  # of the token before this one
        self.strings: set[str] = set()
        self.may_write = False
        self.advance()

    def advance(self) -> None:
        found = _TOKEN.match(self._characters, self.end)
        assert found is not None and found.lastgroup is not None
        kind = found.lastgroup
        self.last_end = self.end
        self.start, self.end = found.span(kind)
        self.value = found[kind]
        self.kind = self.value if kind == "symbol" or self.value in _KEYWORDS else kind
        self.may_write |= self.value in _WRITING or self.value.startswith('"/inet')
        if kind == "string":
            self.strings.add(os.fsdecode(self.text.data[self.start + 1 : self.end - 1]))
        if kind == "stray":
            raise self.error(self._complaint())

    def accept(self, kind: str) -> bool:
        if self.kind != kind:
            return False
        self.advance()
        return True

    def expect(self, kind: str) -> str:
        value = self.value
        if not self.accept(kind):
            raise self.expected(_SPOKEN.get(kind, f"'{kind}'"))
        return value

    def skip(self, *kinds: str) -> None:
        while self.kind in kinds:
            self.advance()

    def take_regex(self) -> None:
        """Pass over the regex that this `/` or `/=` opens."""
        for pattern in _REGEXES:
            if found := pattern.match(self._characters, self.start):
                self.end = found.end()
                self.advance()
                return
        raise self.error("this regular expression is not closed on its line")

    def mark(self) -> int:
        return self.last_end

    def rewind(self, mark: int) -> None:
        self.end = mark
        self.advance()

    def descend(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise self.error(TOO_DEEP)

    def ascend(self) -> None:
        self._depth -= 1

    def error(self, problem: str) -> SourceError:
        return self.text.error(self.start, problem)

    def expected(self, what: str) -> SourceError:
        is_shown = self.kind == "name" or self.kind not in _SPOKEN
        found = f"'{self.value[:40]}'" if is_shown else _SPOKEN[self.kind]
        return self.error(f"expected {what}, but found {found}")

    def _complaint(self) -> str:
        if self.value == '"':
            return "this string is not closed on its line"
        if self.value == "\\":
            return "a backslash here must be the last character on its line"
        character = self.text.data[self.start : self.start + 4].decode(errors="replace")[0]
        if character == "\ufeff":
            return "this is a byte order mark, which awk does not accept: save the file without it"
        return f"{character!r} has no meaning in AWK outside a string, regex or comment"
