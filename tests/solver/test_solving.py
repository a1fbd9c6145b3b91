"""The solver against brute force, and on queries that need each of its encodings."""

import itertools
import operator
import random
import subprocess
import sys

import pytest

from everypath.model.terms import Term, negate
from everypath.solver import Solver, Status
from everypath.solver.evaluation import satisfied
from everypath.solver.sessions import Session
from everypath.solver.thresholds import nearest_to_zero


def term(name, *operands):
    return Term(name, operands)


X, Y, S, T = term("int", "x"), term("int", "y"), term("str", "s"), term("str", "t")
ARITHMETIC = {name: getattr(operator, name) for name in ("add", "sub", "mul", "floordiv", "mod")}
ARITHMETIC |= {"bitand": operator.and_, "bitor": operator.or_, "bitxor": operator.xor}


@pytest.fixture(scope="module")
def solver():
    return Solver()


def between(low, variable, high):
    return [term("le", low, variable), term("le", variable, high)]


def number(rng, depth):
    """A random term, and the Python function that it stands for."""
    if depth == 0:
        constant = rng.randint(-9, 9)
        return rng.choice(
            [(X, lambda x, y: x), (Y, lambda x, y: y), (constant, lambda x, y: constant)]
        )
    name = rng.choice(list(ARITHMETIC))
    (a, f), (b, g) = number(rng, depth - 1), number(rng, rng.randrange(depth))
    if name in ("floordiv", "mod"):
        b, g = term("bitor", b, 1), lambda x, y, g=g: g(x, y) | 1
    return term(name, a, b), lambda x, y: ARITHMETIC[name](f(x, y), g(x, y))


def text(rng, depth):
    if depth == 0:
        word = rng.choice(["", "a", "ab", "ba"])
        return rng.choice([(S, lambda s, t: s), (T, lambda s, t: t), (word, lambda s, t: word)])
    (a, f), (b, g) = text(rng, depth - 1), text(rng, rng.randrange(depth))
    lead = term("span", a, "aa")
    rest = term("slice", a, lead, term("sub", term("length", a), lead))
    return rng.choice(
        [
            (term("concat", a, b), lambda s, t: f(s, t) + g(s, t)),
            (term("reverse", a), lambda s, t: f(s, t)[::-1]),
            (rest, lambda s, t: f(s, t).lstrip("a")),
        ]
    )


@pytest.mark.parametrize("seed", range(60))
def test_integer_queries_agree_with_brute_force(solver, seed):
    rng = random.Random(seed)
    (expression, function), target = number(rng, 3), rng.randint(-12, 12)
    bounds = between(-9, X, 9) + between(-9, Y, 9)
    found = solver.solve([*bounds, term("eq", expression, target)], {"x": 0, "y": 0})
    answers = [p for p in itertools.product(range(-9, 10), repeat=2) if function(*p) == target]
    assert found.status is (Status.SAT if answers else Status.UNSAT)
    assert not answers or (found.inputs["x"], found.inputs["y"]) in answers


@pytest.mark.parametrize("seed", range(40))
def test_string_queries_agree_with_brute_force(solver, seed):
    rng = random.Random(seed)
    (a, f), (b, g), target = text(rng, 2), text(rng, 1), rng.randint(-1, 3)
    conditions = [term("le", term("length", v), 2) for v in (S, T)]
    conditions += [term("eq", term("span", v, "ac"), term("length", v)) for v in (S, T)]
    wanted = term("all", term("eq", term("find", a, b), target), negate(term("same", a, b)))
    found = solver.solve([*conditions, wanted], {"s": "", "t": ""})
    words = ["".join(w) for n in range(3) for w in itertools.product("abc", repeat=n)]
    pairs = itertools.product(words, repeat=2)
    answers = [p for p in pairs if f(*p).find(g(*p)) == target and f(*p) != g(*p)]
    assert found.status is (Status.SAT if answers else Status.UNSAT)
    assert not answers or (found.inputs["s"], found.inputs["t"]) in answers


def test_inputs_that_the_new_condition_cannot_affect_are_kept(solver):
    found = solver.solve([term("lt", 5, Y), term("eq", X, 3)], {"x": 0, "y": 999, "z": b"z"})
    assert found.inputs == {"x": 3, "y": 999, "z": b"z"}


def test_integers_have_no_largest_value(solver):
    found = solver.solve([term("eq", term("add", X, 1), -(10**5000))], {})
    assert found.inputs["x"] == -(10**5000) - 1


def test_a_sum_of_ten_thousand_steps_is_solved(solver):
    total = X
    for _ in range(10_000):
        total = term("add", total, X)
    assert solver.solve([term("eq", total, 30_003)], {}).inputs == {"x": 3}


def test_a_32_bit_scramble_is_undone(solver):
    word = term("bitxor", X, term("bitand", term("mul", X, 1 << 13), 0xFFFFFFFF))
    word = term("bitxor", word, term("floordiv", word, 1 << 17))
    x = solver.solve([*between(0, X, 0xFFFFFFFF), term("eq", word, 0xDEADBEEF)], {}).inputs["x"]
    x ^= x << 13 & 0xFFFFFFFF
    assert x ^ x >> 17 == 0xDEADBEEF


def test_a_bound_that_the_solver_chose_never_proves_anything(solver):
    both = term("bitand", X, Y)
    conditions = [term("lt", 2**200, X), term("eq", term("bitand", both, term("add", X, 1)), 6)]
    assert solver.solve(conditions, {"x": 2**201, "y": 0}).status is not Status.UNSAT


def test_a_match_far_into_a_string_is_the_first(solver):
    assert solver.solve([term("eq", term("find", S, "aa"), 25)], {}).inputs["s"].find("aa") == 25


def test_a_failure_shrinks_to_small_numbers_and_readable_text(solver):
    conditions = [term("lt", 5000, X), term("lt", Y, X), term("eq", term("find", S, "="), 2)]
    inputs = {"x": 987_654, "y": -4321, "s": "\x00\U0001f600=\x07zz"}
    assert solver.smallest(conditions, inputs) == {"x": 5001, "y": 0, "s": "aa="}


def test_z3_is_not_loaded_until_there_is_a_query():
    program = "import sys, everypath.solver as s; s.Solver(); sys.exit('z3' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_a_limit_on_effort_does_not_outlast_a_restart():
    session = Session()
    with pytest.raises(TimeoutError):
        session.refutes([["(> 1 0)"], ["(misspelt)"]], 1e-6)
    session.hold([term("lt", term("mul", i, X), i) for i in range(2, 30)])
    assert session.check(1)[0] is Status.SAT


def test_too_little_memory_for_z3_is_an_error_and_not_a_crash():
    code = """if True:
        import resource, z3
        from everypath.solver.sessions import Session
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 12_000_000,) * 2)
        Session().check(1)
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr.split()[-1]) == (1, "MemoryError")


def test_comparisons_of_one_integer_get_the_value_nearest_to_zero():
    rng = random.Random(0)
    for _ in range(500):
        conditions = []
        for _ in range(rng.randint(1, 4)):
            line = term("add", term("mul", X, rng.randint(-3, 3)), rng.randint(-20, 20))
            sides = rng.sample([line, rng.choice([X, rng.randint(-9, 9)])], 2)
            condition = term(rng.choice(["eq", "lt", "le"]), *sides)
            conditions.append(rng.choice([condition, negate(condition)]))
        values = sorted(range(40, -41, -1), key=abs)
        fitting = next(({"x": x} for x in values if satisfied(conditions, {"x": x})), None)
        found = nearest_to_zero(conditions)
        assert (found.inputs if found.status is Status.SAT else None) == fitting


@pytest.mark.parametrize("left", [term("mul", X, X), term("mod", X, 3), term("add", X, Y)])
def test_other_comparisons_are_left_to_z3(left):
    assert nearest_to_zero([term("eq", left, 2)]) is None
