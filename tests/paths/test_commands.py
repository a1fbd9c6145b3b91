"""`everypath paths` on the examples, and on bad input."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import z3

from everypath.flow.paths import PathError
from everypath.model.flow.graphs import Visit
from everypath.tasks import paths

MUTEX = ["mutex0.pet", "mutex1.pet"]
ONE_ENTERS = "(mutex0: 0) (mutex1: 0) <mutex1: 5> <mutex0: 5> <mutex1: 2> <mutex0: 2> [mutex1: 3] "
ONE_ENTERS += "[mutex0: 1]"
BOTH_ENTER = "mutex0:0 mutex1:0 mutex1:5 mutex0:5 mutex0:2 mutex1:2 mutex0:3 MUTEX1:3"
ARITHMETIC = Path(__file__).parents[2] / "examples/paths/arithmetic.py"


def test_nodes_are_numbered_with_each_body_before_its_condition(shell):
    [process] = shell.json("paths", "graph", "mutex0.pet")[1]["processes"]
    texts = ["begin", "no-op", "turn = 1", "critical section", "turn := 1", "true", "end"]
    assert [node["text"] for node in process["nodes"]] == texts
    assert [edge["to"] for edge in process["nodes"][2]["edges"]] == [1, 3]


def test_the_two_paths_of_the_wrong_protocol(shell):
    assert shell.json("paths", "condition", *MUTEX, "--path", ONE_ENTERS) == (
        0,
        {
            "condition": "turn = 1",
            "smtlib": "(= turn 1)",
            "satisfiable": True,
            "witness": {"turn": 1},
        },
    )
    assert (
        "turn <> 1 and turn <> 0"
        in shell.run("paths", "condition", *MUTEX, "--path", BOTH_ENTER)[1]
    )


@pytest.mark.parametrize(
    ("condition", "simplest"),
    [
        ("(x + 2) - 3 > y", "x > y + 1"),
        ("x * 0 = y", "y = 0"),
        ("(x / 2) * 2 = x", "x = (x / 2) * 2"),
        ("x = 5 and y > x and x * z < y", "x = 5 and y > 5 and y > 5 * z"),
        ("not (x < 1 or x > 9) and x <> 9 and 2 * x > 4", "x > 2 and x < 9"),
        ("x < 5 or x = 5", "x <= 5"),
        ("a < b and b < c and a < c", "a < b and b < c"),
        ("x + y = 3 and x - y = 1", "x = 2 and y = 1"),
        ("x * y > 7 and (a > b or b > c or c >= a)", "x * y > 7"),
        ("x * y > 7 and a > b and b > c and c > a", "false"),
        ("(q + 1) * y - y = 6", "q * y = 6"),
        ("x * x >= 0", "true"),
        ("-7 / 2 = q and -7 mod 2 = r", "q = -3 and r = -1"),
        ("x div y = 0 or true", "y <> 0"),
    ],
)
def test_a_condition_is_written_as_a_person_would(shell, condition, simplest):
    shell.write("p.pet", f"begin wait {condition} end")
    assert shell.json("paths", "condition", "p.pet", "--path", "p:1")[1]["condition"] == simplest


def test_a_path_that_cannot_run_names_the_step(shell):
    shell.write("p.pet", "begin wait y > 0; y := y - y; x := 1 / y; x := 2 end")
    _, text = shell.run("paths", "condition", "p.pet", "--path", "p:1 p:2 p:3 p:4")
    assert "at step 3, the divisor y is zero" in text


def test_shared_subterms_are_named_so_that_a_long_condition_stays_short(shell):
    shell.write("p.pet", "begin while y > 0 do begin x := x + y; y := x * y + 1 end end")
    _, found = shell.json("paths", "condition", "p.pet", "--path", "p:3 p:1 p:2 " * 60)
    assert " where t1 = " in found["condition"]
    assert len(found["condition"]) < 10_000 > len(found["smtlib"])


def test_a_path_is_edited_step_by_step(shell):
    path = paths.Path.parse(paths.open_program(MUTEX), "mutex0:2 mutex0:3 mutex0:4 mutex1:2")
    assert path.choices("mutex1") == [Visit("mutex1", 1), Visit("mutex1", 3)]
    path = path.extend(Visit("mutex1", 1))
    assert paths.condition(path).infeasible_at == 3
    assert paths.condition(path.swap(2)).witness == {"turn": 0}
    assert paths.condition(path.pop()).satisfiable
    with pytest.raises(PathError, match="both mutex0's"):
        path.swap(0)
    narrowed = paths.add_process(path.pop(), "watch", "begin wait turn > 6 end")
    assert paths.condition(narrowed.insert(0, Visit("watch", 1))).witness == {"turn": 7}
    simulated = paths.add_process(path.swap(2), "start", "begin turn := 0 end")
    assert paths.condition(simulated.insert(0, Visit("start", 1))).term is True


def test_neighbours_are_the_other_turns_and_every_other_order(shell):
    _, found = shell.json("paths", "neighbours", *MUTEX, "--path", ONE_ENTERS)
    orders = {tuple(n["path"]) for n in found["neighbours"] if n["relation"] == "interleaving"}
    turns = [n["condition"] for n in found["neighbours"] if n["relation"] == "prefix"]
    assert (len(orders), found["omitted"]) == (69, 0)
    assert turns == ["turn <> 0 and turn <> 1", "turn = 0", "false", "false"]
    _, text = shell.run("paths", "neighbours", *MUTEX, "--path", ONE_ENTERS, "--limit", 2)
    assert "69 further away" in text


def test_the_examples_get_the_results_in_their_headers(shell):
    assert shell.run("paths", "prove", "divide.pet")[0] == 0
    status, proof = shell.json("paths", "prove", "divide_wrong.pet")
    [state] = [each["counterexample"] for each in proof["obligations"] if each["counterexample"]]
    assert (status, proof["verdict"], state["r"]) == (1, "refuted", state["y"])
    assert (
        "4 tests, 1 infeasible"
        in shell.run("paths", "tests", "triangle.pet", "--criterion=path")[1]
    )


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("{ y > 0 } x := x / y", 0),
        ("x := x / y", 1),
        ("x := 0; { x = 1 } x := 2", 1),
        ("{ n > 0 } { n > 1 } while n > 1 do n := n - 1", 1),
        ("{ n >= 0 } while n > 0 do n := n - 1 { n = 0 }", 0),
        ("{ true } if y <> 0 then q := x / y { y = 0 or q = x / y }", 0),
        ("while n > 0 do begin { n > 0 } n := n - 1 end { n <= 0 }", 0),
    ],
)
def test_what_a_proof_demands(shell, body, status):
    shell.write("p.pet", f"begin {body} end")
    assert shell.run("paths", "prove", "p.pet")[0] == status


def test_a_python_function_is_proved_from_its_asserts(shell):
    assert shell.run("paths", "prove", f"{ARITHMETIC}::sum_below")[0] == 0
    shell.write("wrong.py", ARITHMETIC.read_text().replace("range(n)", "range(n + 1)"))
    assert shell.run("paths", "prove", "wrong.py::sum_below")[0] == 1


def test_an_inner_loop_knows_where_the_outer_one_stands(shell):
    shell.write(
        "f.py",
        """
        def f(n):
            assert n > 0
            total = 0
            for i in range(n):
                assert total == 3 * i
                for j in range(3):
                    assert total == 3 * i + j
                    total += 1
            assert total == 3 * n
            return i // total
        """,
    )
    assert shell.run("paths", "prove", "f.py::f")[0] == 0


def test_a_goal_deep_in_a_loop_is_reached_and_one_behind_it_is_shown_infeasible(shell):
    shell.write(
        "f.py",
        """
        def f(n, flag: bool):
            i = 0
            while i < n:
                i += 1
                if i == 40 and flag:
                    return -1
            if i < n:
                return -2
            for _ in range(10):
                i += 1
        """,
    )
    _, found = shell.json("paths", "tests", "f.py::f")
    assert {"n": 40, "flag": True} in [test["inputs"] for test in found["tests"]]
    assert [gap["what"] for gap in found["infeasible"]] == ["<f: 7> i < n is true"]
    _, found = shell.json("paths", "tests", "f.py::f", "--criterion", "path")
    assert [test["inputs"]["n"] for test in found["tests"]] == [2, 1, 0]


def test_a_long_chain_of_elif_is_not_too_deep(shell):
    arms = "".join(f"    elif x == {n}:\n        y = {n}\n" for n in range(1, 250))
    shell.write("f.py", f"def f(x):\n    if x == 0:\n        y = 0\n{arms}    return y")
    _, found = shell.json("paths", "prove", "f.py::f")
    (refuted,) = [each for each in found["obligations"] if each["verdict"] != "proved"]
    assert refuted["claim"] == "y has a value" and refuted["counterexample"]["x"] not in range(250)


def test_generated_tests_pass_under_pytest(shell):
    shell.write(
        "code/odd.py",
        """
        def test_it(a, /, b, *, c: bool = False):
            if a > b:
                d = a // (b - 2)
            elif c:
                return -a % 3, c
            return d
        """,
    )
    shell.run("paths", "tests", "code/odd.py::test_it", "--pytest", "tests/test_odd.py")
    done = subprocess.run([sys.executable, "-m", "pytest", "-q", "tests"], capture_output=True)
    assert b"2 passed, 1 xfailed" in done.stdout
    status, text = shell.run("paths", "tests", "code/odd.py::test_it", "--pytest", "code/odd.py")
    assert (status, "did not write it" in text) == (2, True)


def test_a_label_stays_text_in_dot(shell):
    shell.write("p.pet", r'begin (* "]; <b>&lt; \N *) end')
    _, dot = shell.run("paths", "graph", "p.pet", "--format", "dot")
    assert r'label="1: (* \"]; <b>&amp;lt; \\N *)"]' in dot
    # Free-threaded Python has no Graphviz wheel.
    _, svg = shell.run("paths", "graph", "p.pet", "--format", "svg")
    assert ("&lt;b&gt;&amp;lt;" if find_spec("pygraphviz") else "everypath[ui]") in svg


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("mutex0:2 mutex0:4", "step 2 of the path, mutex0:4, cannot follow <mutex0: 2>"),
        ("mutex0:2 mutex0:4", "[mutex0: 1] no-op or [mutex0: 3] critical section"),
        ("mutex0:6 mutex0:0", "has ended"),
        ("mutex2:0", "The processes are mutex0, mutex1"),
        ("mutex0:7", "mutex0 has 0 to 6"),
        ("mutex0:0 five", "step 2 of the path, 'five', is not"),
        ("mutex0:0 " * 20_001, "more than 20,000 steps"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_path_is_explained(shell, path, message):
    status, text = shell.run("paths", "condition", *MUTEX, "--path", path)
    assert (status, message in text) == (2, True), text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("print(x)", "f.py:2:5: paths cannot follow this statement"),
        ("x = abs(x)", "f.py:2:9: paths cannot follow a call"),
        ("x = x / 2", "Use //"),
        ("x = LIMIT", "LIMIT is not a parameter or a local variable"),
        ("x = [x]", "f.py:2:9"),
        ("while x: x -= 1", "f.py:2:11: this loop has no invariant"),
        ("x = (", "f.py:2:9"),
        ("x = " + "-" * 500 + "x", "200 levels"),
    ],
    ids=lambda value: value[:20],
)
def test_python_that_cannot_be_followed_is_refused_with_its_line(shell, line, message):
    shell.write("f.py", f"def f(x):\n    {line}\n")
    status, found = shell.json("paths", "prove", "f.py::f")
    assert (status, message in found["error"]) == (2, True), found


def test_other_commands_load_none_of_this():
    code = "import sys, everypath.cli.paths, everypath.cli.debug; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "everypath.cli.paths" in loaded
    assert not {"z3", "lark", "everypath.model.debug.requests", "everypath.flow"} & set(
        loaded.split()
    )


def test_a_variable_with_no_value_is_not_an_input(shell):
    shell.write("late.py", "def late(n):\n    if n > 0:\n        r = 1\n    return r\n")
    tests = shell.json("paths", "tests", "late.py::late")[1]["tests"]
    assert [test["inputs"] for test in tests] == [{"n": 1}, {"n": 0}]
    obligations = shell.json("paths", "prove", "late.py::late")[1]["obligations"]
    assert [o["counterexample"] for o in obligations if o["verdict"] == "refuted"] == [{"n": 0}]


@pytest.mark.parametrize("command", [("paths", "condition", "p.pet"), ("debug",)])
def test_wrong_usage_gives_the_same_document_as_bad_input(project, command):
    done = project.run(*command, "--json")
    assert done.returncode == 2
    assert list(json.loads(done.stdout)) == ["error"]


def test_a_variable_named_like_a_built_in_is_renamed_for_z3(shell):
    names = ["distinct", "ite", "abs", "xor", "as", "let"]
    shell.write("p.pet", f"begin wait {' + '.join(names)} = 1 end")
    text = shell.json("paths", "condition", "p.pet", "--path", "p:1")[1]["smtlib"]
    symbols = [f"{name}!" for name in names[:-1]] + ["|let|"]
    declarations = "".join(f"(declare-const {symbol} Int)" for symbol in symbols)
    [formula] = z3.parse_smt2_string(f"{declarations}(assert {text})")
    assert len(z3.z3util.get_vars(formula)) == len(names)
