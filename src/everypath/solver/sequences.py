"""A sequence in SMT-LIB: a length, and a function from index to code.

Searching and comparing need facts about every index. Those *rules* are stated for the first few
indices only. That can admit false models but never loses a true one, and it is exact while the
sequences are no longer than that. It keeps queries in arithmetic, and covers all of Unicode,
where z3's own strings stop at U+2FFFF.
"""

from dataclasses import dataclass
from typing import Final

from everypath.model.terms import in_ranges
from everypath.solver.scripts import Script, conjunction

_FILLER: Final = ord("a")
_MAX_ORIGINS: Final = 6
# A class such as the letters has hundreds of ranges. A sketch of it leaves out the codes from
# _FAMILIAR up, which few queries need.
_MANY_RANGES: Final = 100
_FAMILIAR: Final = 0x100


@dataclass(frozen=True, slots=True)
class Origin:
    """Index `i` of a view shows position `offset + i` of a variable, or `offset - i`."""

    variable: str
    offset: str
    backwards: bool = False


@dataclass(frozen=True, slots=True)
class View:
    length: str
    codes: str
    origins: tuple[Origin, ...] = ()
    text: str | None = None  # of a constant


@dataclass(frozen=True, slots=True)
class Rule:
    """A fact that holds at every index, and says nothing from `extent` on."""

    name: str
    extent: str
    origins: tuple[Origin, ...]


class Sequences:
    def __init__(self, script: Script, sketches: bool) -> None:
        self._script = script
        self._sketches = sketches
        # When this is true, variables hold only familiar codes.
        self.familiar = script.declare("Bool")
        # For each class that was sketched: the unknown that stands for the rest, and its ranges.
        self.sketched: list[tuple[str, str]] = []
        self.rules: list[Rule] = []
        self.reads: list[tuple[View, str]] = []

    def variable(self, kind: str) -> View:
        s = self._script
        length, raw = s.declare(), s.declare(indexed=True)
        s.require(s.le(0, length))
        s.require(s.numbers.domain(length))
        code = f"({raw} i)"
        valid = s.between(0, code, 255)
        if kind == "str":
            wide = f"(or {s.between(0, code, 0xD7FF)} {s.between(0xE000, code, 0x10FFFF)})"
            valid = f"(ite {self.familiar} {s.between(0, code, _FAMILIAR - 1)} {wide})"
        codes = s.define(f"(ite {valid} {code} {s.numbers.constant(_FILLER)})", indexed=True)
        return View(length, codes, (Origin(codes, s.zero),))

    def constant(self, text: str) -> View:
        s = self._script

        def lookup(start: int, end: int) -> str:
            if end - start == 1:
                return s.numbers.constant(ord(text[start]))
            middle = (start + end) // 2
            return f"(ite {s.lt('i', middle)} {lookup(start, middle)} {lookup(middle, end)})"

        codes = s.define(lookup(0, len(text)) if text else s.zero, indexed=True)
        return View(s.numbers.constant(len(text)), codes, text=text)

    def unit(self, code: str) -> View:
        return View(self._script.numbers.constant(1), self._script.define(code, indexed=True))

    def concat(self, a: View, b: View) -> View:
        s = self._script
        body = f"(ite {s.lt('i', a.length)} ({a.codes} i) ({b.codes} {s.sub('i', a.length)}))"
        origins = a.origins + self._moved(b, s.sub(s.zero, a.length))
        length = s.define(s.add(a.length, b.length))
        return View(length, s.define(body, indexed=True), origins[:_MAX_ORIGINS])

    def slice(self, view: View, start: str, length: str) -> View:
        codes = self._script.define(f"({view.codes} {self._script.add(start, 'i')})", indexed=True)
        return View(length, codes, self._moved(view, start))

    def reverse(self, view: View) -> View:
        s = self._script
        last = s.sub(view.length, 1)
        origins = [Origin(o.variable, o.offset, not o.backwards) for o in self._moved(view, last)]
        codes = s.define(f"({view.codes} {s.sub(last, 'i')})", indexed=True)
        return View(view.length, codes, tuple(origins))

    def shift(self, view: View, low: str, high: str, amount: str) -> View:
        s = self._script
        code = f"({view.codes} i)"
        body = f"(ite {s.between(low, code, high)} {s.add(code, amount)} {code})"
        return View(view.length, s.define(body, indexed=True), view.origins)

    def code(self, view: View, index: str) -> str:
        self.reads.append((view, index))
        return f"({view.codes} {index})"

    def same(self, a: View, b: View) -> str:
        s = self._script
        if a.text is not None:
            a, b = b, a
        return f"(and {s.eq(a.length, b.length)} {self._occurs(a, b, s.zero)})"

    def find(self, view: View, part: View) -> str:
        s = self._script
        found, last = s.declare(), s.sub(view.length, part.length)
        missing = s.eq(found, -1)
        s.require(
            f"(or {missing} (and {s.between(0, found, last)} {self._occurs(view, part, found)}))"
        )
        if part.text is None:
            differs = self._differs(view, part, "i", f"({s.declare(indexed=True)} i)")
        else:
            codes = [f"({view.codes} {s.add('i', k)})" for k in range(len(part.text))]
            differs = f"(not {self._spell(codes, part.text)})"
        self._rule(s.define(f"(ite {missing} {s.add(last, 1)} {found})"), differs, view.origins)
        return found

    def membership(self, ranges: str) -> str:
        """A function that says whether a code lies in the ranges."""
        s = self._script

        def lookup(start: int, end: int) -> str:
            if end == start:
                return "false"
            if end - start == 2:
                return s.between(ord(ranges[start]), "i", ord(ranges[start + 1]))
            middle = (start + end) // 4 * 2
            below = s.lt("i", ord(ranges[middle]))
            return f"(ite {below} {lookup(start, middle)} {lookup(middle, end)})"

        if self._sketches and len(ranges) > 2 * _MANY_RANGES:
            end = 2 * sum(ord(first) < _FAMILIAR for first in ranges[::2])
            rest = s.declare("Bool", indexed=True)
            self.sketched.append((rest, ranges))
            body = f"(ite {s.lt('i', _FAMILIAR)} {lookup(0, end)} ({rest} i))"
        else:
            body = lookup(0, len(ranges))
        return s.define(body, "Bool", indexed=True)

    def filled_in(self, text: str) -> list[str]:
        """What the sketches leave out about the characters of a text."""
        facts = []
        for letter in sorted(set(text)):
            for rest, ranges in self.sketched if ord(letter) >= _FAMILIAR else ():
                fact = f"({rest} {self._script.numbers.constant(ord(letter))})"
                facts.append(fact if in_ranges(letter, ranges) else f"(not {fact})")
        return facts

    def span(self, view: View, member: str) -> str:
        s = self._script
        count = s.declare()
        s.require(s.between(0, count, view.length))
        s.require(f"(or {s.eq(count, view.length)} (not ({member} {self.code(view, count)})))")
        self._rule(count, f"({member} ({view.codes} i))", view.origins)
        return count

    def state_at_reads(self) -> None:
        """State each rule wherever a condition looks, which often settles any length at once."""
        s = self._script
        positions = {
            (origin.variable, origin.offset): None
            for view, index in self.reads
            for origin in self._moved(view, index)
        }
        for rule in self.rules:
            for origin in rule.origins:
                for variable, position in positions:
                    if variable == origin.variable:
                        ends = (origin.offset, position)
                        index = s.sub(*ends) if origin.backwards else s.sub(*ends[::-1])
                        s.require(f"({rule.name} {index})")

    def _occurs(self, view: View, part: View, start: str) -> str:
        s = self._script
        if part.text is not None:
            codes = [self.code(view, s.add(start, k)) for k in range(len(part.text))]
            return self._spell(codes, part.text)
        occurs, witness = s.declare("Bool"), s.declare()
        self.reads += [(view, s.add(start, witness)), (part, witness)]
        s.require(f"(or {occurs} {self._differs(view, part, start, witness)})")
        self._rule(
            s.define(f"(ite {occurs} {part.length} {s.zero})"),
            s.eq(f"({view.codes} {s.add(start, 'i')})", f"({part.codes} i)"),
            self._moved(view, start) + part.origins,
        )
        return occurs

    def _differs(self, view: View, part: View, start: str, index: str) -> str:
        s = self._script
        equal = s.eq(f"({view.codes} {s.add(start, index)})", f"({part.codes} {index})")
        return f"(and {s.le(0, index)} {s.lt(index, part.length)} (not {equal}))"

    def _spell(self, codes: list[str], text: str) -> str:
        return conjunction([self._script.eq(c, ord(t)) for c, t in zip(codes, text, strict=True)])

    def _rule(self, extent: str, fact: str, origins: tuple[Origin, ...]) -> None:
        s = self._script
        name = s.define(
            f"(=> (and {s.le(0, 'i')} {s.lt('i', extent)}) {fact})", "Bool", indexed=True
        )
        self.rules.append(Rule(name, extent, origins))

    def _moved(self, view: View, start: str) -> tuple[Origin, ...]:
        """The origins of the part of `view` from `start` on."""
        s = self._script
        return tuple(
            Origin(o.variable, (s.sub if o.backwards else s.add)(o.offset, start), o.backwards)
            for o in view.origins
        )
