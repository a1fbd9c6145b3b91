"""The answers to the page's questions, with no server and no browser."""

import itertools
import random
from contextlib import closing
from urllib.parse import urlencode

import pytest

import everypath
from everypath.model.errors import CaseError, EverypathError
from everypath.report.graphs import to_dot, to_svg
from everypath.web.cases import Cases
from everypath.web.debugging import Debugger
from everypath.web.programs import Programs
from everypath.web.questions import Question


def question(**fields):
    return Question.parse(urlencode(fields, doseq=True))


@pytest.fixture
def mutexes(examples):
    return [str(examples / "pet" / name) for name in ("mutex0.pet", "mutex1.pet")]


def test_a_step_moves_only_past_steps_of_other_processes(mutexes):
    steps = "mutex0:0 mutex1:0 mutex1:5 mutex0:5 mutex0:2".split()
    for start, end in itertools.product(range(6), repeat=2):
        moved = list(steps)
        if max(start, end) < len(steps):
            moved.insert(end, moved.pop(start))
        asked = question(path=" ".join(steps), edit="move", to=end, **{"from": start})
        by_process = [sorted(order, key=lambda step: step[:6]) for order in (steps, moved)]
        if max(start, end) < len(steps) and by_process[0] == by_process[1]:
            assert Programs(mutexes).path(asked)["steps"] == moved
        else:
            with pytest.raises(EverypathError):
                Programs(mutexes).path(asked)


@pytest.mark.parametrize("rest", ["mutex0:3 mutex0:4", "mutex0:3 ???", "nobody:1", "???"])
def test_a_path_that_no_longer_fits_is_cut_at_its_first_wrong_step(mutexes, rest):
    view = Programs(mutexes).path(question(path=f"mutex0:0 mutex0:5 {rest}"))
    assert view["steps"] == ["mutex0:0", "mutex0:5"]
    assert view["problem"].startswith("The path was cut short: step 3 of the path")


def test_a_witness_keeps_every_digit(mutexes):
    edits = {"file:big.pet": f"begin wait n = {10**30 + 1} end"}
    assert Programs(mutexes).path(question(path="big:1", **edits))["witness"] == f"n = {10**30 + 1}"


@pytest.mark.parametrize(
    "target",
    ["pet/peterson.pet", "pet/polite.pet", "pet/divide.pet", "paths/arithmetic.py::sum_below"],
)
def test_each_edge_is_drawn_between_its_nodes_and_no_nodes_overlap(examples, target):
    pytest.importorskip("pygraphviz")
    programs = Programs([str(examples / target)])
    view, program = programs.program(question()), programs.open(question())
    for process, graph in zip(view["processes"], program.graphs.values(), strict=True):
        nodes, edges = process["drawing"]["nodes"], process["drawing"]["edges"]

        def touches(node, at, size=(6, 6)):
            sides = zip(node["at"], at, node["size"], size, strict=True)
            return all(abs(a - b) < (c + d) / 2 for a, b, c, d in sides)

        wanted = [(node.number, edge.target) for node in graph.nodes for edge in node.exits]
        assert sorted((edge["from"], edge["to"]) for edge in edges) == sorted(wanted)
        for edge in edges:
            assert touches(nodes[edge["from"]], edge["curve"][0])
            assert touches(nodes[edge["to"]], edge["tip"])
            if len(exits := graph.nodes[edge["from"]].exits) == 2:
                assert exits[edge["rows"][0] == "false"].target == edge["to"]
        assert not any(touches(a, b["at"], b["size"]) for a, b in itertools.combinations(nodes, 2))
        assert all(f"{graph.name}:{n}" in view["sources"][0]["html"] for n in range(len(nodes)))


def test_the_long_edges_of_many_returns_end_at_connectors(project):
    pytest.importorskip("pygraphviz")
    returns = "".join(f"    if x == {n}:\n        return {n}\n" for n in range(60))
    project.write("many.py", f"def f(x):\n{returns}")
    [process] = Programs(["many.py::f"]).program(question())["processes"]
    edges = process["drawing"]["edges"]
    assert len(edges) == 1 + 3 * 60
    assert {edge["to"] for edge in edges if edge["connector"]} == {121}
    assert max(abs(edge["tip"][1] - edge["curve"][0][1]) for edge in edges) < 1_500


def test_an_svg_has_the_limits_of_the_page(project):
    pytest.importorskip("pygraphviz")

    def program(returns):
        body = "".join(f"    if x == {n}:\n        return {n}\n" for n in range(returns))
        project.write("many.py", f"def f(x):\n{body}")
        return Programs(["many.py::f"]).open(question())

    svg = to_svg(program(60))
    assert svg.count('class="edge"') == 1 + 3 * 60
    assert svg.count(">to 121<") > 40
    assert "connector" not in to_svg(program(3)) + to_dot(program(60))
    with pytest.raises(EverypathError, match="1,002 nodes are over the limit of 1,000"):
        to_svg(program(500))


def test_a_test_with_no_flow_graph_is_shown_and_another_function_is_refused(project):
    project.write(
        "test_a.py",
        "def test_a(): print()\ndef b(): print()\nclass TestC:\n def test_c(self): pass",
    )
    for name in ("test_a", "TestC::test_c"):
        view = Programs([f"test_a.py::{name}"]).program(question())
        assert view["graphless"].startswith("This test has no flow graph: ")
    with pytest.raises(EverypathError, match=r"test_a\.py:2:10: paths cannot follow"):
        Programs(["test_a.py::b"]).program(question())


def test_a_stack_is_the_same_whether_it_was_kept_or_made_again(mutexes):
    chance, kept = random.Random(1), Debugger(mutexes)
    commands = ["step F mutex1 at 3", "step F false", "step F turn = 1", "next mutex0", "other"]
    commands += ["pop", "set same-end=on", "set search=dfs", "let turn = 2"]
    history = [[]]
    for _ in range(60):
        before, command = chance.choice(history[-3:]), chance.choice(commands)
        if command in ("other", "pop") and not kept.stack(question(do=before))["stack"]:
            continue
        view = kept.stack(question(do=before, command=command))
        history.append(list(view["commands"]))
        assert Debugger(mutexes).stack(question(do=history[-1]))["stack"] == view["stack"]
    assert max(map(len, history)) > 10


def test_a_case_that_was_mended_shows_its_run_and_one_that_is_gone_says_so(project):
    file = project.example("test_leap_year.py")
    path = everypath.explore(file.name).failures[0].case
    file.write_text(file.read_text().replace("<= 366", "<= 999").replace("1 <=", "0 <="))
    with closing(Cases(path)) as cases:
        entry = cases.case(question())
    assert (entry["word"], entry["stories"]["failing"]["word"]) == ("PASS", "PASS")
    assert entry["can_debug"]
    with pytest.raises(CaseError, match=r"gone\.json: the case cannot be read"):
        Cases("gone.json").case(question())
