"""Random AWK programs that end, each with a twin that logs what coverage should count.

A program is made with marks in its text. The twin turns them into calls that log the place of each
statement and decision, so it owes nothing to our parser or counters.
"""

import random
import re

STATEMENT, DECISION, DECIDED, OPEN, CLOSE, FUNCTION = MARKS = "\x01\x02\x03\x04\x05\x06"
LOGGING = """
function logged(event) { print event > "events" }
function decided(place, truth) { logged(place " " truth); return truth }
"""
ATOMS = [
    *"0 1 2 x y n++ --y $1 $NF NR NF length unset a[x] $2 /a/ !/b/ /[}#;]/ !x x/2/1".split(),
    *('""', '"0"', '"}#;\\""', "(x in a)", "x % 2", "$1 ~ /^[ab]/", "$2 == 0", "x y", "RSTART"),
    *("(y > 1)", "(y < 2)", "((getline z) > 0)", "0.1 + y", "match($0, /b/)"),
]
SETTINGS = ['OFS = "-"', 'ORS = "|"', 'CONVFMT = "%.2g"', 'OFMT = "%.1f"', "$2 = y", "delete a[x]"]


def generate(seed):
    """The program, and its twin."""
    marked = _Generator(random.Random(seed)).program()
    plain, twin, starts = "", "", []
    for piece in re.split(f"([{MARKS}])", marked):
        place = f"{plain.count(chr(10)) + 1}.{len(plain) - plain.rfind(chr(10))}"
        if piece == DECISION:
            starts.append(place)
            twin += f" decided(@{len(starts)}@, ("
        elif piece == DECIDED:
            twin = twin.replace(f"@{len(starts)}@", f'"{starts.pop()},{place}"') + ") ? 1 : 0)"
        elif piece in (STATEMENT, FUNCTION):
            twin += f'logged("{place if piece == STATEMENT else "call"}");'
        elif piece in (OPEN, CLOSE):
            twin += "{" if piece == OPEN else "}"
        else:
            plain, twin = plain + piece, twin + piece
    return plain, twin.replace("length)", "length())") + LOGGING  # BusyBox needs the brackets


class _Generator:
    def __init__(self, chance):
        self.chance, self.pick = chance, chance.choice
        self.functions = 0  # each calls only earlier ones
        self.loops = 0

    def program(self):
        items = []
        for number in range(self.chance.randrange(3)):
            body = self.statements(2, ["return", "return @"])
            items.append(f"function f{number}(y){self.gap()}{{{FUNCTION}{body}}}")
            self.functions += 1
        for kind in self.chance.choices(["BEGIN", "END", "rule", "rule"], k=self.pick([1, 2, 4])):
            items.append(self.rule() if kind == "rule" else f"{kind} {{{self.statements(3, [])}}}")
        self.chance.shuffle(items)
        return "\n".join(items) + self.pick(["", "\n", " # end"])

    def rule(self):
        patterns = ", ".join(self.decision(1) for _ in range(self.pick([0, 1, 1, 2])))
        has_action = not patterns or self.chance.random() < 0.8
        return patterns + f"{{{self.statements(3, ['next'])}}}" * has_action

    def gap(self):
        return self.pick(["", " ", " ", "\t", "\n", " # a } comment\n", " \\\n "])

    def statements(self, depth, jumps):
        count = self.pick([0, 1, 1, 2, 2, 3])
        return "".join(self.gap() + self.statement(depth, jumps) for _ in range(count))

    def body(self, depth, jumps, is_closed=False):
        """One that `is_closed` cannot take an `else` that follows it."""
        roll = self.chance.random()
        if roll < 0.5:
            return f"{self.gap()}{{{self.statements(depth - 1, jumps)}}}"
        inner = ";" if roll < 0.55 else self.statement(0 if is_closed else depth - 1, jumps, False)
        return f" {self.gap()}{OPEN}{inner}{CLOSE}"

    def statement(self, depth, jumps, may_be_group=True):
        kind = self.pick("if if else else while for in do group simple simple".split())
        if depth <= 0 or kind == "simple" or (kind == "group" and not may_be_group):
            return STATEMENT + self.simple(jumps) + self.pick([";", "\n", " ;", " # c\n"])
        looping = [*jumps, "break", "continue"]
        if kind == "if":
            text = f"if ({self.decision(2)}){self.body(depth, jumps)}"
        elif kind == "else":
            first = self.body(depth, jumps, True)
            text = f"if({self.decision(2)}){first}{self.gap()}else{self.body(depth, jumps)}"
        elif kind == "while":
            text = f"while ({self.fuelled()}){self.body(depth, looping)}"
        elif kind == "for":
            text = f"for (i = 0;{self.fuelled()}; i++){self.body(depth, looping)}"
        elif kind == "in":
            text = f"for (k in ARGV){self.body(depth, looping)}"
        elif kind == "do":
            text = f"do{self.body(depth, looping, True)} while ({self.fuelled()})\n"
        else:
            text = f"{{{self.statements(depth - 1, jumps)}}}"
        return STATEMENT + text

    def simple(self, jumps):
        usual = ["print @", "print x, @", 'printf "%s\\n", @', "x = @", "a[@]++", "y++", "print"]
        roll = self.chance.random()
        forms = (
            usual
            if roll < 0.75
            else SETTINGS
            if roll < 0.82
            else ["exit", "exit 3", "exit (@) ? 1 : 0"]
        )
        form = self.pick(jumps if jumps and roll > 0.82 and roll < 0.96 else forms)
        if form.startswith("exit (@)"):
            return f"exit {self.decision(0)} ? 1 : 0"
        value = self.expression(2)
        if form.startswith("print") and "||" in value:
            value = f"({value})"  # BusyBox would take it for a pipe
        return form.replace("@", value)

    def fuelled(self):
        self.loops += 1
        rest = self.pick(["1", f"({self.expression(1)})"])
        return f"{DECISION}{DECISION}++fuel{self.loops} % 3{DECIDED} && {rest}{DECIDED}"

    def decision(self, depth):
        return DECISION + self.expression(depth) + DECIDED

    def expression(self, depth):
        kind = self.pick(["atom", "atom", "&&", "||", "?:"]) if depth else "atom"
        if kind == "atom":
            return self.operand(depth)
        first = DECISION + self.operand(depth - 1) + DECIDED
        if kind == "?:":
            return f"{first} ? {self.operand(depth - 1)} : {self.expression(depth - 1)}"
        if kind == "||" and self.chance.random() < 0.3:
            first = f"{DECISION}{first} && {self.operand(0)}{DECIDED}"
        middle = f"{DECISION}{self.operand(0)}{DECIDED} {kind} " * self.pick([0, 0, 1])
        return f"{first} {kind}{self.gap()}{middle}{self.operand(depth - 1)}"

    def operand(self, depth):
        roll = self.chance.random()
        if roll < 0.2 and self.functions:
            return f"f{self.chance.randrange(self.functions)}(y + 1)"
        return f"({self.expression(depth)})" if roll > 0.75 and depth else self.pick(ATOMS)
