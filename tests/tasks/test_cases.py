"""Saving and opening cases."""

import json
import math
import shutil
import timeit
from dataclasses import replace
from pathlib import Path

import pytest

from everypath.model.errors import CaseError
from everypath.model.options import Options, Strategy
from everypath.model.plans import Plan
from everypath.model.targets import Target
from everypath.search.failures.anchors import Anchor, SavedFailure
from everypath.search.storage import cases
from everypath.tasks.replay import replay

# Saved by earlier releases. Never regenerate them: users have files like them.
VERSION_1 = Path(__file__).with_name("version_1")
LITMUS = Path(__file__).parents[1] / "programs" / "litmus"


@pytest.fixture
def case(project):
    project.write("test_x.py", "")
    return cases.Case(
        Target("python", "test_x.py", "TestX::test_é", ("--fast",), ("vendor",)),
        Options(slack=math.inf, atomic=("logging",), strategy=Strategy.PCT, max_runs=5),
        SavedFailure(
            Plan(
                schedule=("0", "0.1"),
                choices=(1,),
                inputs={
                    "n": -(10**30),
                    "m": -(7**6000),
                    "on": True,
                    "text": "\ud800é",
                    "data": b"\xff",
                },
                racy=frozenset({"a", "b"}),
                seed=7,
            ),
            "signature",
            "AssertionError",
            (0, 1),
            (Anchor("0.1", "f", "x += 1", "read", 1),),
            ("AssertionError", "f: assert x"),
        ),
        str(project.path),
        42,
    )


def test_a_case_comes_back_as_it_was_saved(case):
    loaded = cases.load(cases.save(case))
    assert loaded == case
    assert loaded.failure.plan.inputs["on"] is True


def test_the_same_run_gets_the_same_name_and_another_run_another(case):
    first = cases.save(case)
    assert cases.save(case) == first
    failure = replace(case.failure, plan=replace(case.failure.plan, seed=8))
    other = cases.save(replace(case, failure=failure))
    assert sorted(first.parent.iterdir()) == sorted([first, other]) and other != first


def test_absolute_paths_inside_the_project_are_saved_as_relative(case, project):
    target = replace(case.target, path=str(project.path / "test_x.py"))
    assert cases.load(cases.save(replace(case, target=target))).target.path == "test_x.py"


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "[1, 2]", "not a case"),
        (lambda text: '{"version": 1}', "not a case"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "has version 3"),
        (lambda text: text.replace('"version": 2', '"version": 1, "model": 99'), "has model 99"),
        (lambda text: text.replace('"version": 2', '"version": 1'), "has no 'plan'"),
        (lambda text: text.replace('"occurrence"', '"count"'), "has no 'occurrence'"),
        (lambda text: text.replace('"0.1"', "0.1"), "damaged"),
        (lambda text: text.replace('"ff"', '"zz"'), "damaged"),
        (lambda text: text.replace('"fifo"', '"lifo"'), "damaged: tasks must be"),
        (lambda text: text.replace("[1]", "[-1]"), "-1 cannot be the number of"),
        (lambda text: text.replace("vendor", r"a\u0000"), "holds a null character"),
        (lambda text: text.replace("--fast", r"\ud800"), "damaged"),
    ],
)
def test_a_bad_file_is_refused_with_the_reason(case, edit, message):
    path = cases.save(case)
    path.write_text(edit(path.read_text()))
    with pytest.raises(CaseError, match=message):
        cases.load(path)


@pytest.mark.parametrize("version", [1, 2])
def test_a_case_of_each_version_still_replays(project, version):
    path = VERSION_1.with_name(f"version_{version}") / "case.json"
    shutil.copy(VERSION_1 / "bank.py", project.path)
    assert json.loads(path.read_text())["version"] == version
    status, [result] = project.json("replay", path)
    assert (status, result["failures"][0]["inputs"]) == (1, {"amount": 51})


@pytest.mark.parametrize("path", sorted(VERSION_1.glob("*/*.json")), ids=lambda path: path.stem)
def test_a_case_of_version_1_leads_to_its_failure(project, path, request):
    saved = cases.load(path)
    if saved.target.language == "java":
        request.getfixturevalue("jdk")
    shutil.copytree(LITMUS, project.path, dirs_exist_ok=True)
    shutil.copytree(path.parent, project.path, dirs_exist_ok=True)
    result = replay(path.name)
    assert result.same_failure
    if path.parent.name == "grown":  # its program never changes, so neither does the line
        assert result.failures[0].signature == saved.failure.signature


def test_a_case_of_version_1_outlives_an_edit(project):
    source = (VERSION_1 / "bank.py").read_text()
    project.write("bank.py", "import threading\n" + source.replace("balance", "funds"))
    result = replay(shutil.copy(VERSION_1 / "case.json", project.path))
    assert result.same_failure and result.failures[0].signature == "AssertionError at bank.py:25"


@pytest.mark.parametrize("command", ["replay", "debug"])
def test_a_case_cannot_carry_a_program_in_its_arguments(project, command):
    document = json.loads((VERSION_1 / "case.json").read_text())
    program = ["-n1", "-r1", "open('carried', 'w')"]
    document["target"] |= {"path": timeit.__file__, "name": "main", "arguments": program}
    document["directory"] = str(project.path)
    done = project.run(command, project.write("case.json", json.dumps(document)))
    assert done.returncode == 2
    assert "hands text of its own to timeit" in done.stdout + done.stderr
    assert not (project.path / "carried").exists()
