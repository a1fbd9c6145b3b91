"""Each operation on proxies, compared with the same operation on plain values.

A run makes a promise: every input that satisfies its conditions takes the same forks, and gives
the value that the result's term says. So each run is also checked against the other samples.
"""

import ast
import collections
import decimal
import fractions
import json
import math
import random
import re
import struct

import pytest

from everypath.languages.python.inputs import Inputs, is_proxy, parameters, peek, plain
from everypath.languages.python.inputs.integers import number_of
from everypath.languages.python.inputs.strings import codes_of, term_of
from everypath.model.terms import Term, negate
from everypath.solver import Solver, Status
from everypath.solver.evaluation import evaluate, satisfied

MODULES = {m.__name__: m for m in (collections, decimal, fractions, json, math, re, struct)}

EXPRESSIONS = r"""
x + y - 3, 3 - x, x * y, -x, +x, ~x, abs(x), x ** 3, x - x
x // y, x % y, divmod(x, y)
7 // x, -7 % x, x // -3, x % -3
x & y, x | y, x ^ y
x & 0x5A, x | -6, 3 ^ x, x << 3, x >> 2
1 << x % 9 - 2
x >> y % 5
2 ** (x % 5 - 1), pow(x, 2, 7)
x < y, x <= 2, 3 > x, x >= y, x == y, x != 1, x + 1 == x
x < 1.5, x == 2.0, x > math.inf, x == math.nan, x == None, x != "1"
x < None
x + "a"
x * 0.5, 1.5 - y
x / y
x / 2 > 1, x / 3 == 1 / 3, x / 10 <= 0.1, x / 4 != 0, x / 7 >= -1, x / 3 < 0
int(x / y), math.floor(x / y), math.ceil(x / y), round(x / y)
x / 2 + y, x / 2 == y, y < x / 2, f"{x / 3:.2f}"
min(x, y), max([x, y, 2]), sum([x, y]), sorted([x, y, 1]), max(x, y, key=abs)
round(x), round(x, -1), math.gcd(x, 6), float(x), x.bit_length(), x.real, x.denominator
decimal.Decimal(1) + x, fractions.Fraction(1, 2) * y, x == decimal.Decimal(2)
p & q, p | q, p ^ q, p & True, p + q, -p, p * x, p & x, p == q, int(p), max(p, x)
p is True, p is q, x is p, not p, str(p), f"{p} {p:d}", [1, 2][p], {True: 5}.get(p)
type(x), type(p), type(s), type(b), type(xs), type(x / 2), type(range(x)), x.__class__
isinstance(x, int), isinstance(p, int), isinstance(x, bool), isinstance(s, (bytes, str))
hash(x), hash(s), hash((y, b)), hasattr(x, "__len__"), hasattr(s, "decode")
str(x), repr(y), f"{x}:{y:03d}", "%d/%s" % (x, y), "{}".format(x), hex(x), str([x, s])
str(x)[::-1] == str(x), len(str(x)), int(str(x))
str(x) == "-1", f"a{x}1" == "a101", "01" != str(x), {"n3": 1, "n": 2}.get(f"n{x}")
"%c" % x
"%(a)s" % {"a": x, "b": y}, f"{s!r:>5}", "{:{}}".format(s, y % 4), b"%d" % x, "%s" % s
[5, 6, 7][x]
(5, 6, 7)[x], "abc"[y]
[1, 2, 3][x:y], (1, 2, 3)[x::-1], "abcd"[x:y], range(9)[y % 9]
{1: "a", 2.0: "b", "3": "c"}[x]
{1: "a", -1: "b"}.get(x), {"a": 1, "": 2}.get(s), {(1, "a"): 3}.get((x, s))
collections.Counter([1, 1])[x], collections.defaultdict(list)[y]
x in [1, 2], x in {0, 3}, s in ("a", 1), x in range(-2, 9, 3), x in range(y), s in {"ab": 1}
list(range(x % 5)), list(range(y % 7, x % 3, -2)), len(range(x, y, 2)), bool(range(x))
list(reversed(range(x % 4, y % 9, 2))), [0] * (x % 3), "ab" * (y % 3)
len(s), bool(s), s + t, "<" + s, s == t, s != "a", s == b, s * 2, list(s)
s < t, s >= "a", "b" > s, b <= b"a"
s[x]
s[-1], s[0]
s[x:y], s[1:], s[:-1], s[-2:], s[1:2], s[::-1], s[x:]
s[::2], s[y::-1]
s in t, "a" in s, s in "ab =", "" in s, "ab" in s + t
1 in s
s.startswith(t), s.endswith(t), s.startswith(("a", "b=")), "ab".startswith(s), s.endswith("")
s.startswith("a", x), s.endswith(t, x, y), s.removeprefix(t), s.removesuffix("a")
s.startswith(1)
s.find(t), s.rfind(t), s.find("a", x), s.find(t, x, y), s.rfind(t, x, y), "a=b".find(s)
s.index("a"), s.rindex(t)
s.split("="), s.split("=", 1), s.rsplit("a", 1), s.split(sep="a", maxsplit=x)
s.split(t)
s.split(), s.split(None, 1), s.rsplit(None, 1)
s.splitlines(), s.splitlines(True), b.splitlines()
s.partition("="), s.rpartition("a")
s.replace("a", t), s.replace("a", "", 1), s.count("a"), s.count(t), s.replace(t, "-")
s.strip(), s.lstrip(), s.rstrip(), s.strip("a="), b.strip(), s.strip(t)
s.lower(), s.upper(), s.casefold(), b.upper(), str.lower(t)
s.title(), s.zfill(3), b.hex(), s.isidentifier()
s.isdigit(), s.isspace(), s.isascii(), s.isdecimal(), b.isalpha(), b.isupper()
s.isalpha(), s.islower(), s.isupper(), [c.isalnum() for c in t]
",".join([s, t]), s.join("xy"), "".join(c for c in s), "".join(sorted(s))
",".join([s, x])
int(s)
int(b)
int(s, 16)
list(map(int, s.split("="))), list(map(str.upper, [s])), sorted([s, t], key=len)
ord(s)
chr(x + 97)
s.encode(), bytes(t, "utf-8")
s.encode("ascii")
b.decode(), b.decode("latin-1"), str(b, "ascii")
b[x], list(b), b[1:], b + b"!", 97 in b, b"a" in b, b.find(b"a"), b.split(b"a"), b.find(97)
x in b
bytes([x, 1]), bytes(b), bytearray(b), bytes(y % 3)
int.from_bytes(b, "little"), int.from_bytes(b, "big", signed=True)
x.to_bytes(2, "little")
x.to_bytes(1, "big", signed=True)
struct.unpack(">H", b), struct.Struct("<bB").unpack(b)
struct.unpack_from("b", b, x)
struct.pack("<hB", x, y), struct.pack("f", x)
json.JSONEncoder().item_separator.join([s]), re.compile("a+").findall(s)
re.compile("a").sub(lambda m: f"{x}", "bab"), str(ValueError(s)), repr(KeyError(x))
re.match("a+(=)?", s).groups(), re.fullmatch(r"\d*|a.", s) is None, re.search("=a*$", s).span()
re.search(r"\ba", s) is None, re.search("(?m)^a", s) is None, re.match("(?i:A)(?!=)", s)[0]
re.search(r"(?<=a)(?P<v>\W{1,2}?)", s).groupdict()["v"], re.search(r"a\Z|\B", s).end()
re.findall(r"\w+", s), re.findall("(a)|(=)", s), re.split(r"(\s)|=", s)
re.split("a*", s, maxsplit=1)
re.sub("a|", t, s), re.subn("[^a]", lambda m: m[0] * 2, s, count=1), re.sub("(a)", r"<\1>", s)
re.match(r"(a)\1", s) is None, re.compile("a").search(s, 1) is None, re.match(rb"\w", b).group()
re.match("(?:a?){2,}+=", s, re.S) is None, [m.start() for m in re.finditer("^a|a$", s)]
re.match("a", b), re.match(r"(?a:\w)\w", s).group(0, 0), type(re.match("", s))
collections.deque([x], y % 3).maxlen, collections.deque(maxlen=x).maxlen, pow(2, x % 5, 7)
len(xs), bool(xs), xs + [1], [1] + xs, xs == [0], [0] == xs, sum(xs), 1 in xs, x in xs
xs[x], xs[:y], max(xs), sorted(xs), str(xs), xs.count(1), [*xs], bytes(xs)
""".strip().splitlines()

SAMPLES = 16
QUERIES = 1
NUMBERS = [0, 0, 1, 1, 2, 3, -1, -2, -3, 4, 7, 10, 121, 255, 256, -129, 70_000]
LETTERS = "aaab== \n\r12-_A\u00e9\u00b2\u0663\u01c5\U00030000"
SIGNATURE = {"x": int, "y": int, "p": bool, "q": bool, "s": str, "t": str, "b": bytes}
SIGNATURE["xs"] = list[int]


def everything(x: int, y: int, p: bool, q: bool, s: str, t: str, b: bytes, xs: list[int]):
    pass


EVERYTHING = parameters(everything)


def sample(rng):
    def text(most):
        return "".join(rng.choices(rng.choice([LETTERS, "a=", "12-_ "]), k=rng.randint(0, most)))

    values = {name: rng.choice(NUMBERS) for name in ("x", "y", "xs[0]", "xs[1]")}
    values |= {"p": rng.random() < 0.5, "q": rng.random() < 0.5, "len(xs)": rng.randint(0, 2)}
    return values | {"s": text(4), "t": text(2), "b": text(2).encode()[:3]}


def as_terms(value):
    """The same structure, with a (type, term) in place of each proxy."""
    if isinstance(value, (tuple, list)):
        return [as_terms(item) for item in value]
    kind = type(peek(value))
    if is_proxy(value) and kind in (int, bool):
        return kind, number_of(value)
    if kind in (str, bytes):
        return kind, term_of(value)
    return kind, plain(value)


def under(structure, values):
    if isinstance(structure, list):
        return [under(item, values) for item in structure]
    kind, term = structure
    return kind, evaluate([term], values)[0] if isinstance(term, Term) else term


def as_concrete(value):
    if isinstance(value, (tuple, list)):
        return [as_concrete(item) for item in value]
    value = peek(value)
    return type(value), codes_of(value) if isinstance(value, (str, bytes)) else value


def leaves(structure):
    return [x for s in structure for x in leaves(s)] if isinstance(structure, list) else [structure]


def run(harness, function, values, symbolic):
    host = harness.Host()
    inputs = Inputs(host, values, symbolic)
    try:
        result = function(**inputs.arguments(EVERYTHING))
    except Exception as error:
        inputs.close()
        return host, (type(error), type(error)), (type(error), str(error))
    terms = as_terms(result)
    inputs.close()
    return host, terms, as_concrete(result)


def parts(line):
    """A line's expressions one by one, so that the forks of one hide nothing in another."""
    tree = ast.parse(line, mode="eval").body
    return [ast.unparse(node) for node in (tree.elts if isinstance(tree, ast.Tuple) else [tree])]


@pytest.mark.parametrize("line", EXPRESSIONS)
def test_a_run_predicts_every_input_that_meets_its_conditions(harness, line):
    rng = random.Random(line)
    for expression in parts(line):
        symbolic = harness.compile(expression, **MODULES)
        plainly = eval(f"lambda {', '.join(SIGNATURE)}: {expression}", dict(MODULES))
        samples = [sample(rng) for _ in range(SAMPLES)]
        runs = [run(harness, symbolic, values, True) for values in samples]
        truths = [run(harness, plainly, values, False) for values in samples]
        for values, (host, terms, concrete), truth in zip(samples, runs, truths, strict=True):
            assert concrete == truth[2], (expression, values)
            assert satisfied(host.conditions, values), (expression, values)
            for other, again, (_, expected, _) in zip(samples, runs, truths, strict=True):
                if satisfied(host.conditions, other):
                    assert under(terms, other) == expected, (expression, values, other)
                    assert again[0].decisions == host.decisions, (expression, values, other)


@pytest.mark.parametrize("line", EXPRESSIONS)
def test_the_solver_agrees_with_python(harness, solver, line):
    rng = random.Random(line)
    for expression in parts(line) * QUERIES:
        values = sample(rng)
        host, terms, concrete = run(harness, harness.compile(expression, **MODULES), values, True)
        claims = [*host.conditions]
        for (kind, term), (_, value) in zip(leaves(terms), leaves(concrete), strict=True):
            if isinstance(term, Term):
                claims.append(
                    Term("eq", (term, +value)) if issubclass(kind, int) else same(term, value)
                )
        fixed = [fixing(name, value) for name, value in values.items()]
        claim = Term("all", tuple(claims))
        assert solver.solve([*fixed, claim], values).status is Status.SAT, (expression, values)
        denial = solver.solve([*fixed, negate(claim)], values)
        assert denial.status is Status.UNSAT, (expression, values)


def same(term, text):
    return Term("same", (term, text))


def fixing(name, value):
    variable = Term(type(value).__name__, (name,))
    if type(value) is bool:
        return variable if value else negate(variable)
    return Term("eq", (variable, value)) if type(value) is int else same(variable, codes_of(value))


@pytest.fixture(scope="module")
def solver():
    return Solver()
