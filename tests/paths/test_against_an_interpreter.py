"""Conditions, proofs, tests and `explore` on random programs, against plain execution."""

import os
import sys
from itertools import pairwise
from random import Random

import pytest
import z3

from everypath.flow.paths import Path
from everypath.languages.pet.executor import PetExecutor
from everypath.languages.pet.programs import program_of
from everypath.languages.python.graphs import functions
from everypath.model.flow.graphs import Visit
from everypath.model.flow.paths import Criterion
from everypath.model.options import Options
from everypath.model.sources import Source
from everypath.search.engine import search
from everypath.solver.computing import Valuation
from everypath.solver.printing import smtlib, written
from everypath.tasks import paths

from .oracle import programs as oracle

SCALE = int(os.environ.get("EVERYPATH_TEST_SCALE", "1"))
KINDS = [":=", ":=", ":=", "if", "if", "while", "wait", "assert"]
STATES = oracle.states()


def read(text):
    return program_of([Source("p.pet", text)])


def random_steps(random, graphs, state):
    """From any node. It mostly goes where this state takes it, so that many such paths can run."""
    places, steps = {name: random.choice(list(nodes)) for name, nodes in graphs.items()}, []
    while places and len(steps) < 12:
        name = random.choice(list(places))
        steps.append(Visit(name, places[name]))
        node = graphs[name][places.pop(name)]
        try:
            following, state = oracle.execute(node, state)
        except (oracle.Blocked, AssertionError, ZeroDivisionError):
            following = node[1][0]
        following = following if random.random() < 0.9 else random.choice(node[1])
        places |= {name: following} if following else {}
    return tuple(steps)


@pytest.mark.parametrize("linear", [True, False])
def test_a_condition_holds_for_exactly_the_states_that_can_follow_the_path(linear):
    for seed in range(70 * SCALE):
        random = Random(seed)
        blocks = {name: oracle.statements(random, 3, KINDS, 2, linear) for name in "pq"}
        graphs = {name: oracle.graph(block) for name, block in blocks.items()}
        steps = random_steps(random, graphs, random.choice(STATES))
        found = paths.condition(Path(read(oracle.pet_program(blocks)), steps))
        for state in STATES:
            assert Valuation(state)(found.term) == oracle.can_follow(graphs, steps, state), seed
        assert found.satisfiable is not None or not linear
        if found.satisfiable:
            assert oracle.can_follow(graphs, steps, random.choice(STATES) | found.witness), seed
        elif found.satisfiable is False:
            possible = steps[: found.infeasible_at]
            assert paths.condition(Path(read(oracle.pet_program(blocks)), possible)).term, seed


def simplified(text):
    return paths.condition(Path(read(f"begin wait {text} end"), (Visit("p", 1),))).term


def test_a_simplified_condition_means_the_same_in_both_of_its_spellings():
    variables = {name: z3.Int(name) for name in oracle.VARIABLES}
    for seed in range(80 * SCALE):
        random = Random(seed)
        condition = oracle.condition(random, 3, seed % 2, size=2)
        term = simplified(oracle.text(condition))
        text = written(term, "pet")
        body = text.body
        for name, definition in reversed(text.names):
            body = body.replace(name, f"({definition})")
        again = read(f"begin wait {body} end").graphs["p"].nodes[1].test
        [formula] = z3.parse_smt2_string(f"(assert {smtlib(term)})", decls=variables)
        for index, state in enumerate(random.sample(STATES, 40)):
            holds = oracle.can_follow({"p": oracle.graph([("wait", condition)])}, [("p", 1)], state)
            assert Valuation(state)(again) == holds, seed
            if index < 5:
                pairs = [(variables[name], z3.IntVal(n)) for name, n in state.items()]
                assert z3.is_true(z3.simplify(z3.substitute(formula, *pairs))) == holds, seed


def run_to_end(nodes, state):
    """The nodes taken, and whether the run failed."""
    taken = [0]
    try:
        while taken[-1] is not None and len(taken) < 60 and max(map(abs, state.values())) < 10**50:
            following, state = oracle.execute(nodes[taken[-1]], state)
            taken.append(following)
    except (AssertionError, ZeroDivisionError):
        return taken, True
    return taken, False


def test_a_proof_of_a_program_with_no_loop_is_refuted_just_when_a_run_fails():
    box = " and ".join(f"-2 <= {name} and {name} <= 2" for name in oracle.VARIABLES)
    for seed in range(25 * SCALE):
        block = oracle.statements(Random(seed), 2, [":=", ":=", "if", "if", "assert"], 1)
        proof = paths.prove(read(oracle.pet(block).replace("begin", f"begin {{ {box} }}", 1)))
        fails = any(run_to_end(oracle.graph(block), state)[1] for state in STATES)
        assert proof.verdict == ("refuted" if fails else "proved"), seed
        for obligation in proof.obligations:
            if obligation.verdict == "refuted":
                assert run_to_end(oracle.graph(block), obligation.counterexample)[1], seed


@pytest.mark.parametrize(
    ("criterion", "as_if_large"), [*((each, False) for each in Criterion), (Criterion.BRANCH, True)]
)
def test_generated_tests_take_their_paths_and_no_run_takes_an_infeasible_one(
    criterion, as_if_large, monkeypatch
):
    if as_if_large:
        monkeypatch.setattr("everypath.flow.covering._MANY_GOALS", 0)
        monkeypatch.setattr("everypath.flow.walks._LONG", 0)
    for seed in range(12 * SCALE):
        random = Random(seed)
        block = oracle.statements(random, 2, [":=", ":=", "if", "if", "assert"], 2, linear=True)
        block.insert(1, ("while", ("<", "z", 2), [(":=", "z", ("+", "z", 1))]))
        block.insert(1, ("assert", (">", "z", -3)))
        nodes = oracle.graph(block)
        found = paths.tests(read(oracle.pet(block)), criterion, 2)
        for test in found.tests:
            steps = test.steps[:-1] if test.error else test.steps
            assert oracle.can_follow({"p": nodes}, steps, STATES[0] | test.inputs), seed
        runs = {tuple(run_to_end(nodes, state)[0]) for state in oracle.states(-3, 3)}
        taken = [tuple(step.node for step in test.steps) for test in found.tests]
        if criterion is Criterion.PATH:
            for gap in found.infeasible:
                path = tuple(step.node for step in gap.steps)
                assert "succeeds" in gap.what or all(run[: len(path)] != path for run in runs), seed
        else:
            edges = {edge for run in runs for edge in pairwise(run)}
            covered = {edge for run in taken for edge in pairwise(run)}
            assert {(a, b) for a, b in edges if len(nodes[a][1]) == 2} <= covered, seed


def lines_run(function, inputs):
    lines = []

    def trace(frame, event, _):
        lines.extend([frame.f_lineno] * (event == "line"))
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        return lines, function(**inputs)
    except (AssertionError, ZeroDivisionError) as error:
        return lines, type(error).__name__
    finally:
        sys.settrace(before)


def test_generated_tests_take_their_paths_through_real_python():
    for seed in range(15 * SCALE):
        block = oracle.statements(Random(seed), 2, [":=", ":=", "if", "while"], 1, seed % 3)
        text = "\n".join(["def f(x, y, z):", *oracle.python(block), "    return x, y or z, x < z"])
        program, space = functions.program_of(Source("f.py", text), "f"), {}
        exec(text, space)
        for test in paths.tests(program, Criterion.BRANCH, 2).tests:
            lines, result = lines_run(space["f"], test.inputs)
            assert result == (test.error or test.result), seed
            nodes = [program.node(step) for step in test.steps]
            wanted = [n.span.line for n in nodes if n.text not in ("begin", "end")]
            assert list(dict.fromkeys(lines)) == list(dict.fromkeys(wanted)), seed


@pytest.mark.parametrize(
    ("condition", "ifs", "tests"),
    [("x > {0}", 600, 2), ("x + {0} * y > {0}", 520, 2), ("x == {0}", 60, 60)],
)
def test_a_long_row_of_ifs_is_covered_by_the_fewest_tests(condition, ifs, tests):
    row = [f"    if {condition.format(n)}:\n        taken += 1" for n in range(ifs)]
    text = "\n".join(["def f(x, y):", "    taken = 0", *row, "    return taken"])
    space = {}
    exec(text, space)
    found = paths.tests(functions.program_of(Source("f.py", text), "f"), Criterion.BRANCH, 2)
    assert (len(found.tests), found.infeasible, found.unknown) == (tests, (), ())
    runs = [lines_run(space["f"], test.inputs) for test in found.tests]
    assert [result for _, result in runs] == [test.result for test in found.tests]
    edges = {edge for lines, _ in runs for edge in pairwise(lines)}
    assert all({(n, n + 1), (n, n + 2)} <= edges for n in range(3, 3 + 2 * ifs, 2))


def small_process(random):
    def test():
        return random.choice(["=", "<>", "<="]), random.choice("xyz"), random.randint(0, 1)

    def statement():
        kind = random.choice([":=", ":=", ":=", ":=", "wait", "assert"])
        if kind == ":=":
            return kind, random.choice("xy"), random.choice([0, 1, "z", ("-", 1, "x")])
        return kind, (random.choice(["and", "or", "or"]), test(), test())

    return [statement() for _ in range(random.randint(1, 3))]


def test_explore_fails_just_when_some_input_and_schedule_does():
    for seed in range(120 * SCALE):
        random = Random(seed)
        blocks = {name: small_process(random) for name in "pqr"[: 2 + seed % 2]}
        graphs = {name: oracle.graph(block) for name, block in blocks.items()}
        kinds = {k for z in range(-1, 3) for k in oracle.faults(graphs, {"x": 0, "y": 0, "z": z})}
        text = oracle.pet_program(blocks, {"x": 0, "y": 0})
        options = Options(exhaustive=True, keep_going=seed % 4 < 2)
        result = search(PetExecutor(read(text), options), options, "p.pet")
        found = {failure.kind for failure in result.failures}
        assert result.verdict == ("fail" if kinds else "pass"), seed
        assert found == kinds if options.keep_going else found <= kinds, seed


@pytest.mark.parametrize("endless", [False, True])
def test_explore_finds_what_lies_behind_a_loop(endless):
    exhausted = 0
    for seed in range(24 * SCALE):
        random = Random(seed)
        blocks = {name: small_process(random) for name in "pq"}
        for block in blocks.values():
            test = random.choice(["and", "or"]), ("=", "x", random.randint(0, 1)), ("<>", "y", "z")
            body = random.choice([[], [(":=", "y", 1)], [("assert", ("<=", "x", 0))]])
            if endless:
                block[:] = [("while", oracle.FOR_EVER, block[:2] + small_process(random)[:1])]
            else:
                block.insert(random.randint(0, len(block)), ("while", test, body))
        graphs = {name: oracle.graph(block) for name, block in blocks.items()}
        kinds = {k for z in range(-1, 3) for k in oracle.faults(graphs, {"x": 0, "y": 0, "z": z})}
        text = oracle.pet_program(blocks, {"x": 0, "y": 0})
        bound = None if endless or seed % 2 else 9
        options = Options(exhaustive=True, keep_going=True, max_preemptions=bound, max_runs=80)
        result = search(PetExecutor(read(text), options), options, "p.pet")
        found = {failure.kind for failure in result.failures}
        assert found <= kinds, seed
        if not result.limits:
            assert kinds <= found, seed
            exhausted += 1
    assert exhausted > 8 * SCALE


def test_what_a_proof_did_not_reach_no_schedule_reaches():
    proved = 0
    for seed in range(60 * SCALE):
        random = Random(seed)
        blocks = {}
        for name in "pq":
            block, body = ([s for s in small_process(random) if s[0] != "assert"] for _ in "ab")
            test = random.choice(["=", "<>"]), random.choice("xy"), random.randint(0, 1)
            branch = random.choice([("while", test, body[:1]), ("if", test, body[:1], [])])
            block.insert(random.randint(0, len(block)), branch)
            blocks[name] = [("while", oracle.FOR_EVER, block)] if seed % 5 == 0 else block
        start = {"x": 0, "y": 0, "z": seed % 2}
        program = read(oracle.pet_program(blocks, start))
        options = Options(exhaustive=True, covers=True, max_runs=60)
        executor = PetExecutor(program, options)
        if (result := search(executor, options, "p.pet")).verdict == "pass":
            proved += 1
            ways = [
                (name, node.number, way)
                for name, graph in program.graphs.items()
                for node in graph.nodes[1:-1]
                for way in ((None, True, False) if node.kind == "condition" else (None,))
                if executor.probes.of(graph, node, way) in result.reached
            ]
            graphs = {name: oracle.graph(block) for name, block in blocks.items()}
            true = {w for w in oracle.reachable(graphs, start) if w[1] < len(graphs[w[0]]) - 1}
            assert set(ways) == true, seed
    assert proved > 15 * SCALE
