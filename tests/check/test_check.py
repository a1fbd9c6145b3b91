"""`everypath check`, as a person uses it."""

import ast
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import everypath

PROGRAMS = Path(__file__).parents[1] / "programs"


def labels(file):
    classes = [n for n in ast.parse((PROGRAMS / file).read_text()).body if type(n) is ast.ClassDef]
    return {each.name: text.split("\n") for each in classes if (text := ast.get_docstring(each))}


@pytest.fixture
def classes(project):
    for file in ("classes.py", "more_classes.py"):
        shutil.copy(PROGRAMS / file, project.path)
    return project


@pytest.mark.parametrize("file", ["classes.py", "more_classes.py"])
def test_each_class_gets_its_verdict_with_a_smallest_scenario(classes, file):
    expected = labels(file)
    targets = [f"{file}::{name}" for name in expected]
    _, results = classes.json("check", *targets, "--time", 60)
    found = {
        name: " ".join([result["verdict"], *{each["kind"] for each in result["failures"]}])
        for name, result in zip(expected, results, strict=True)
    }
    assert found == {name: lines[0] for name, lines in expected.items()}
    for lines, result in zip(expected.values(), results, strict=True):
        if "|" in "".join(lines[1:2]):
            first, threads, last = result["failures"][0]["scenario"].values()
            assert len(first) + sum(map(len, threads)) + len(last) == lines[1].count("(")


def test_a_queue_is_proved_without_running_most_scenarios(project):
    methods = "--method put --method get --method qsize".split()
    status, [result] = project.json("check", "queue.Queue(2)", *methods, "--time", 60)
    assert (status, result["verdict"], result["skipped"]) == (0, "pass", [])
    assert result["calls"] == ["put(1)", "put(2)", "put(3)", "get()", "qsize()"]
    assert result["runs"] < result["scenarios"]


def test_invented_arguments_do_no_harm_and_each_method_left_out_has_a_reason(classes):
    precious = classes.write("precious/file", "")
    _, [result] = classes.json("check", "more_classes.py::Harmful", "--calls", 1, "--time", 60)
    assert precious.exists() and not (classes.path / "a").exists()
    reasons = {each["method"]: each["reason"] for each in result["skipped"]}
    expected = {
        "run": "starts a process",
        "die": "os._exit",
        "spin": "does not end",
        "later": "async",
        "query": "AttributeError",
        "parse": "each call of it raised",
    }
    assert result["verdict"] == "incomplete" and reasons.keys() == expected.keys()
    source = (classes.path / "more_classes.py").read_text().splitlines()
    unreached = {source[each["line"] - 1].strip() for each in result["unreached"]}
    assert "os._exit(3)" in unreached and "return int(text)" not in unreached
    assert all(part in reasons[method] for method, part in expected.items())


def test_a_case_replays_and_exports_and_both_pass_once_the_class_is_fixed(project):
    path = project.example("inventory.py")
    _, [result] = project.json("check", "inventory.py::Inventory", "--html", "report.html")
    [failure] = result["failures"]
    assert result["matrix"][-1] == {"first": "take", "second": "take", "failure": 0}
    assert failure["gil"] is True
    assert "Inventory.take is not atomic" in (project.path / "report.html").read_text()
    assert project.run("export", failure["case"], "-o", "test_it.py").returncode == 0

    def statuses():
        exported = subprocess.run([sys.executable, "test_it.py"], capture_output=True)
        return project.run("replay", failure["case"]).returncode, exported.returncode

    assert statuses() == (1, 1)
    fixed = path.read_text().replace("threading.Lock", "threading.RLock")
    take = "    def take(self, item):\n        with self._lock:\n"
    take += "            return self._take(item)\n\n"
    path.write_text(fixed.replace("    def take(", take + "    def _take("))
    assert statuses() == (0, 0)


def test_from_python_a_closure_is_checked_and_its_failure_replays(project):
    class Counter:
        count = 0

        def add(self):
            self.count += 1
            return self.count

        def other(self):
            raise NotImplementedError

    result = everypath.check(lambda: Counter(), ["add"], calls=1)
    [failure] = result.failures
    assert (failure.kind, failure.scenario.threads) == ("nonlinearizable", (("add()",),) * 2)
    with pytest.raises(AssertionError, match="no serial order"):
        everypath.replay(failure.case)
    with pytest.raises(ValueError, match="invented arguments"):
        everypath.check(Counter, outside=True)

    stored = json.loads(Path(failure.case).read_text())
    for call, refusal in [("add(lambda: 1)", "damaged"), ("add(print('hi'))", "run as code")]:
        stored["scenario"]["first"] = [call]
        stored["target"] |= {"path": "queue.Queue", "name": ""}
        project.write("foreign.json", json.dumps(stored))
        with pytest.raises(everypath.EverypathError, match=refusal):
            everypath.replay("foreign.json")


def test_a_wrong_target_is_an_error_that_names_the_cause(classes):
    expected = {
        "classes.py": "name a class in it",
        "classes.py::Countr": "Did you mean Counter?",
        "nowhere.Thing": "there is no module nowhere",
        "queue.Queue(lambda: 1)": "is no literal",
        "functools.partial": "Give its arguments",
        "classes.py::Counter": "has no method or property ad. Did you mean add?",
    }
    status, results = classes.json("check", *expected, "--method", "ad", "-j", 2)
    assert status == 2
    assert [part in r["message"] for part, r in zip(expected.values(), results, strict=True)] == [
        True
    ] * 6
