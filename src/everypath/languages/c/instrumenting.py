"""Writes the probes of probes.h into one function. Statements are parsed, expressions are not."""

import re
from enum import IntEnum
from itertools import pairwise
from typing import Final

from everypath.languages.c.declarations import Definition, declared_name, is_declaration
from everypath.languages.c.tokens import Tokens, UnreadableError
from everypath.model.locate.recordings import Function, Kind, Place
from everypath.model.sources import MAX_NESTING

_ASSIGNMENTS: Final = frozenset("= += -= *= /= %= &= |= ^= <<= >>=".split())
_STEPS: Final = ("++", "--")
_PRINTS: Final = re.compile(r"print|put[sc]|write")
# Where one of these is, an operand may have to stay a constant, or may not be evaluated.
_CONSTANT_CONTEXTS: Final = frozenset(
    "static extern typedef constexpr sizeof enum struct union case { _Generic _Static_assert"
    " static_assert __builtin_choose_expr __builtin_constant_p __asm__ asm".split()
)
_OPERANDS: Final = {
    "&&": ("&& EVERYPATH_WAY({})", "the left side of && was true"),
    "||": ("|| !EVERYPATH_WAY({})", "the left side of || was false"),
    "?": ("&& EVERYPATH_WAY({})", "the condition before ? was true"),
}


class Depth(IntEnum):
    """How much to trace. A function that does not compile at one depth is tried at the next."""

    NOTHING = 0
    LINES = 1
    VALUES = 2


class Instrumenter:
    """Gathers a function's places, and the code to put before, after or in place of its tokens."""

    def __init__(self, tokens: Tokens, function: Function, first: int, depth: Depth) -> None:
        self.places: dict[int, Place] = {}
        self.before: dict[int, str] = {}
        self.after: dict[int, str] = {}
        self.dropped: set[int] = set()
        self.serves = False  # it is a main that forks for each test
        self._tokens, self._texts = tokens, tokens.texts
        self._function, self._first = function, first
        self._sees = depth is Depth.VALUES
        self._line = function.line
        self._owner = first

    def run(self, definition: Definition) -> None:
        self._file = self._tokens.origins[definition.name][0]
        self._is_void = definition.is_void
        self._is_main = self._function.name == "main" and not definition.is_void
        body, end = definition.body, self._tokens.partners[definition.body]
        call = self._place(Kind.CALL, " ".join(self._texts[definition.start : body]))
        self._place(Kind.RETURN)
        names = [self._texts[name] for name in definition.parameters[:2]]
        if self._sees and self._function.name == "main" and len(names) != 1:
            self.serves = True
            self._append(
                body, f"EVERYPATH_SERVE({', '.join(names)})" if names else "everypath_serve(0);"
            )
        self._append(body, f"EVERYPATH_CALL({call})")
        for name in definition.parameters:
            self._see(body, Kind.ARGUMENT, self._texts[name])
        self._append(body, "{")
        self._block(body, 0)
        # C89 leaves the status of a main that just ends to chance, and probes would change it.
        self._prepend(end, "} return 0;" if self._is_main else "}")

    def _block(self, opening: int, nesting: int) -> int:
        index, end = opening + 1, self._tokens.partners[opening]
        while index < end:
            index = self._statement(index, end, nesting + 1)
        return end + 1

    def _body(self, start: int, end: int, nesting: int) -> int:
        self._prepend(start, "{")
        following = self._statement(start, end, nesting + 1)
        self._append(following - 1, "}")
        return following

    def _statement(self, start: int, end: int, nesting: int) -> int:
        """Returns the index of the token after it."""
        if nesting > MAX_NESTING:
            raise UnreadableError
        start = self._past_labels(start, end)
        word = self._texts[start]
        if start == end or word == ";":
            return min(start + 1, end)
        if word == "{":
            return self._block(start, nesting)
        if word == "if":
            while True:
                start = self._body(self._condition(start), end, nesting)
                if self._texts[start] != "else":
                    return start
                start += 1
                if self._texts[start] != "if":
                    return self._body(start, end, nesting)
        if word == "while":
            return self._body(self._condition(start), end, nesting)
        if word == "do":
            return self._condition(self._body(start + 1, end, nesting)) + 1
        if word == "for":
            return self._body(self._for(start), end, nesting)
        if word == "switch":
            self._start(start, self._closing(start + 1))
            return self._body(self._tokens.after(start + 1), end, nesting)
        semicolon = self._tokens.find(";", start, end)
        self._simple(start, semicolon)
        return semicolon + 1

    def _past_labels(self, start: int, end: int) -> int:
        while start < end and (self._texts[start] == "case" or self._texts[start + 1] == ":"):
            colon = self._tokens.find(":", start, end)
            for _ in range(self._texts[start:colon].count("?")):
                colon = self._tokens.find(":", colon + 1, end)
            self._append(colon, ";")
            start = colon + 1
        return start

    def _condition(self, keyword: int) -> int:
        closing = self._closing(keyword + 1)
        self._test(keyword + 2, closing)
        return closing + 1

    def _test(self, start: int, end: int) -> None:
        self._prepend(start, f"EVERYPATH_TEST({self._own(start, end)},")
        self._place(Kind.WAY, "the condition was true")
        self._place(Kind.WAY, "the condition was false")
        self._operands(start, end)
        self._append(end - 1, ")")

    def _for(self, keyword: int) -> int:
        closing = self._closing(keyword + 1)
        parts = self._tokens.split(keyword + 2, closing, ";")
        if len(parts) != 3:
            raise UnreadableError
        first, condition, step = parts
        self._start(keyword, first[1])
        if first[0] < first[1] and not is_declaration(self._tokens, *first):
            self._expression(*first)
        if condition[0] < condition[1]:
            self._test(*condition)
        if step[0] < step[1]:
            self._prepend(step[0], f"EVERYPATH_AT({self._own(*step)}),")
            self._expression(*step)
        return closing + 1

    def _simple(self, start: int, semicolon: int) -> None:
        texts = self._texts
        if is_declaration(self._tokens, start, semicolon):
            if "=" in texts[start:semicolon] and texts[start] != "typedef":
                self._declaration(start, semicolon)
            return
        self._start(start, semicolon)
        self._operands(start, semicolon)
        if texts[start] == "return":
            self._return(start, semicolon)
        elif texts[start] not in ("goto", "break", "continue"):
            self._expression(start, semicolon)
            calls = (texts[i] for i in range(start, semicolon) if texts[i + 1] == "(")
            if any(map(_PRINTS.search, calls)):
                self._append(semicolon, f"EVERYPATH_OUTPUT({self._place(Kind.OUTPUT)})")

    def _declaration(self, start: int, semicolon: int) -> None:
        self._start(start, semicolon)
        if "[" not in self._texts[start : self._texts.index("=", start)]:
            self._operands(start, semicolon)
        for first, last in self._tokens.split(start, semicolon, ","):
            name = declared_name(self._tokens, first, last)
            if name is not None and self._texts[name + 1] == "=":
                self._see(semicolon, Kind.STORE, self._texts[name])

    def _return(self, keyword: int, semicolon: int) -> None:
        value = self._texts[keyword + 1 : semicolon]
        if not value and self._is_main:
            self._append(keyword, "0")
        if not value or self._is_void or not self._sees:
            return
        place = self._place(Kind.RESULT)
        if not any(text.isidentifier() and text != "void" for text in value):
            # A null pointer constant must stay one, and constants can be said twice.
            self._prepend(keyword, f"EVERYPATH_SEE({place}, {' '.join(value)});")
        else:
            self.dropped.add(keyword)
            self._append(keyword, f"EVERYPATH_RETURN({place},")
            self._append(semicolon - 1, ")")

    def _expression(self, start: int, end: int) -> None:
        """Its value is thrown away, so each assignment in it can be wrapped in one that is void."""
        texts = self._texts
        if not self._sees or any(texts[i] == "?" for i in self._before_assignment(start, end)):
            return
        if (")", "{") in pairwise(texts[start:end]):
            return  # a compound literal would live only as long as the probe's block
        parts = self._tokens.split(start, end, ",")
        if len(parts) > 1 and "?" in texts[start:end]:
            return
        for first, last in parts:
            target_end = self._tokens.after([first, *self._before_assignment(first, last)][-1])
            moved = ""
            if target_end < last:
                target = texts[first:target_end]
            elif texts[first] in _STEPS:
                target = texts[first + 1 : last]
            elif texts[last - 1] in _STEPS and self._is_postfix(first, last - 1):
                target, moved = texts[first : last - 1], texts[last - 1]
                self.dropped.add(last - 1)
            else:
                continue
            self._prepend(
                first, f"EVERYPATH_SEE({self._place(Kind.STORE, ''.join(target))},{moved}"
            )
            self._append(last - 1, ")")

    def _before_assignment(self, start: int, end: int) -> list[int]:
        outer = self._tokens.outer(start, end)
        stop = next((n for n, i in enumerate(outer) if self._texts[i] in _ASSIGNMENTS), None)
        return outer[:stop]

    def _is_postfix(self, start: int, end: int) -> bool:
        """Whether `x++` can be written `++x`, whose value is the new one."""
        outer = [self._texts[index] for index in self._tokens.outer(start, end)]
        is_cast = outer[0] == "(" and len(outer) > 1 and outer[1] not in (".", "->", "[")
        return not is_cast and all(t.isidentifier() or t in ("(", "[", ".", "->") for t in outer)

    def _operands(self, start: int, end: int) -> None:
        if not self._sees or not _CONSTANT_CONTEXTS.isdisjoint(self._texts[start:end]):
            return
        for index in range(start + 1, end):
            text, previous = self._texts[index], self._texts[index - 1]
            follows_operand = previous[-1].isalnum() or previous[-1] in ")]_'\""
            if text in _OPERANDS and follows_operand and self._texts[index + 1] != ":":
                code, meaning = _OPERANDS[text]
                self._prepend(index, code.format(self._place(Kind.WAY, meaning)))

    def _start(self, start: int, end: int) -> None:
        self._prepend(start, f"EVERYPATH_AT({self._own(start, end)});")

    def _see(self, token: int, kind: Kind, name: str) -> None:
        if self._sees:
            self._append(token, f"EVERYPATH_SEE({self._place(kind, name)}, {name});")

    def _own(self, start: int, end: int) -> int:
        file, line = self._tokens.origins[start]
        if file == self._file:
            self._line = line
        self._owner = self._first + len(self.places)
        return self._place(Kind.LINE, " ".join(self._texts[start:end]))

    def _place(self, kind: Kind, text: str = "") -> int:
        number = self._first + len(self.places)
        self.places[number] = Place(kind, self._function, self._line, text, self._owner)
        return number

    def _closing(self, opening: int) -> int:
        if self._texts[opening] != "(" or opening not in self._tokens.partners:
            raise UnreadableError
        return self._tokens.partners[opening]

    def _prepend(self, token: int, code: str) -> None:
        self.before[token] = f"{self.before.get(token, '')} {code} "

    def _append(self, token: int, code: str) -> None:
        self.after[token] = f"{self.after.get(token, '')} {code} "
