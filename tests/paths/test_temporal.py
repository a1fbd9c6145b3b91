"""The temporal debugger on PET."""

import os
import pty
import subprocess
import sys
from random import Random

import pytest

from everypath.languages.pet.machine import PetMachine
from everypath.languages.pet.programs import program_of
from everypath.model.debug.machines import Phrase
from everypath.model.sources import Source
from everypath.temporal.options import SEARCHES, Settings
from everypath.temporal.stacks import TemporalStack

from .oracle import formulas, programs

SCALE = int(os.environ.get("EVERYPATH_TEST_SCALE", "1"))
MUTEX = ["mutex0.pet", "mutex1.pet"]


def debug(shell, *commands, files=MUTEX):
    return shell.json("debug", *files, *(f"-c{command}" for command in commands))[1]


def random_process(random):
    def test():
        return random.choice(["=", "<>"]), random.choice("xy"), random.randint(0, 1)

    def assignment():
        return ":=", random.choice("xy"), random.choice([0, 1, ("-", 1, "x")])

    kinds = [assignment(), assignment(), ("wait", test()), ("while", test(), [assignment()])]
    return random.sample(kinds, random.randint(1, 2))


def every_answer(stack, text):
    answers, finding = [], stack.step(Phrase(text, text, 0))
    while finding.outcome == "found":
        answers.append(tuple(stride.name for stride in stack.steps[-1].strides))
        finding = stack.other()
    assert not stack.steps
    return answers, finding.outcome


@pytest.mark.parametrize("search", SEARCHES)
def test_steps_are_the_sequences_that_satisfy_the_definitions(search):
    for seed in range(60 * SCALE):
        random = Random(seed)
        blocks = {name: random_process(random) for name in "pq"}
        graphs = {name: programs.graph(block) for name, block in blocks.items()}
        formula = formulas.formula(random, 3, {name: len(g) - 1 for name, g in graphs.items()})
        least, most, start = random.choice([0, 0, 2]), 5, {"x": 0, "y": 0}
        true = {
            tuple(state.step for state in states[1:]): states[-1].key
            for states in formulas.sequences(formulas.State(graphs, start), most + 2)
            if len(states) > least and formulas.holds(formula, states)
        }
        wanted = {steps: end for steps, end in true.items() if len(steps) <= most}
        program = program_of([Source("p.pet", programs.pet_program(blocks, start))])
        stack = TemporalStack(PetMachine(program, None))
        for same_end in (False, True):
            stack.settings = Settings(least, most, search, same_end)
            answers, outcome = every_answer(stack, formulas.text(formula))
            assert len(set(answers)) == len(answers), seed
            assert {wanted[answer] for answer in answers} == set(wanted.values()), seed
            if not same_end:
                assert len(answers) == len(set(wanted.values())), seed
                assert outcome != "none" or set(true.values()) == set(wanted.values()), seed
            elif search in ("all", "stateless"):
                assert set(answers) == set(wanted), seed
            assert search in ("dfs", "all") or answers == sorted(answers, key=len), seed


def test_the_worked_example(shell):
    first, second = "step mutex1 at 0 U mutex0 at 3", "step F mutex1 at 3"
    assert [step["path"] for step in debug(shell, first, second)["stack"]] == [
        ["mutex0:5", "mutex0:2", "mutex0:3"],
        ["mutex0:4", "mutex1:5", "mutex1:2", "mutex1:3"],
    ]
    more = [first, second, "set same-end on", "set search all", *["other"] * 9]
    assert "[mutex1: 1]" in shell.run("debug", *MUTEX, *(f"-c{command}" for command in more))[1]
    both = "step F (mutex0 at 3 and mutex1 at 3)"
    assert debug(shell, both) == {
        "stack": [],
        "found": False,
        "outcome": "none",
        "state": {"turn": 0},
    }
    assert debug(shell, both, "let turn = 2", both)["stack"][0]["state"] == {"turn": 2}


def test_other_resumes_after_later_steps_were_pushed_and_popped(shell):
    step = "step F turn = 1"
    direct = debug(shell, step, "other", "other")
    assert (
        debug(shell, step, "other", "next mutex1", "step F turn = 0", "pop", "pop", "other")
        == direct
    )
    assert debug(shell, "next mutex0", "other") == {
        "stack": [],
        "found": False,
        "outcome": "none",
        "state": {"turn": 0},
    }


def test_repeats_gives_the_same_steps_for_each_way_of_matching(shell):
    options = ["set min 1", "set max 1", "set same-end on", "step F turn = 0", "other", "other"]
    assert not debug(shell, *options)["found"]
    assert debug(shell, "set repeats on", *options)["found"]


def test_a_miss_says_whether_a_bound_was_hit(shell):
    shell.write("count.pet", "begin while true do x := x + 1 end")
    step, files = "step F x = 600", ["count.pet"]
    assert debug(shell, step, files=files)["outcome"] == "max"
    assert debug(shell, "set states 50", step, files=files)["outcome"] == "states"
    assert debug(shell, "set max 1200", step, files=files)["found"]
    assert (
        debug(shell, "set search all", "set same-end on", "set max 20", "step F deadlock")[
            "outcome"
        ]
        == "none"
    )


@pytest.mark.parametrize(
    ("formula", "length"),
    [
        ("F (X + 1) * 2 = 4 and X X = 1", 1),
        ("not U = 2 U U = 2", 2),
        ("X X true -> false", 0),
        ("F failed", 3),
        ("F 2 / X = 2", 1),
    ],
)
def test_how_formulas_are_read(shell, formula, length):
    shell.write("my-file.pet", "begin X := 1; U := 2; assert false end")
    found = debug(shell, f"step my-file at 0 and ({formula})", files=["my-file.pet"])
    assert len(found["stack"][0]["path"]) == length


def test_a_case_starts_from_its_inputs_and_follows_its_schedule(shell, project):
    case = project.json("explore", "lost_update.pet")[1][0]["failures"][0]["case"]
    [step] = debug(shell, "step F failed", files=[case])["stack"]
    assert step["path"][:2] == ["left:1", "right:1"]
    assert step["state"]["n"] == 42


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("step F mutex2 at 1", "column 8: there is no such process. They are mutex0, mutex1"),
        ("step F mutex0 at 7", "from 0 to 6"),
        ("step G tern = 1", "column 8: there is no variable tern"),
        ("step F (turn = 1", "never closed"),
        ("step turn = 1 U", "but the formula ends"),
        ("step F turn = = 1", "column 15"),
        ("step f turn = 1", "capitals"),
        ("step F turn / 0 = 1", "division by zero"),
        ("step " + "X " * 5000 + "true", "more than 100 operators"),
        ("step " + "(" * 5000 + "true" + ")" * 5000, "more than 100 operators"),
        ("step", "expected `step FORMULA`"),
        ("let turn = 1 / 0", "division by zero"),
        ("let tern = 1", "no variable tern"),
        ("set max many", "whole number"),
        ("set depth 1", "no such option"),
        ("pop", "the stack is empty"),
        ("jump", "no such command"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_command_is_explained(shell, command, message):
    status, text = shell.run("debug", *MUTEX, "-c", command)
    assert (status, message in text) == (2, True), text


def test_the_prompt_completes_remembers_and_outlives_an_error(shell, tmp_path):
    ours, theirs = pty.openpty()
    environment = os.environ | {"XDG_STATE_HOME": str(tmp_path), "TERM": "xterm"}
    command = [sys.executable, "-m", "everypath", "debug", *MUTEX]
    with subprocess.Popen(
        command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment
    ) as run:
        os.close(theirs)
        screens = []
        for keys in ("jump\r", "ne\tmutex1\r", "\x10\r", "help\r", "quit\r"):
            screens.append(b"")
            while b"(debug) " not in screens[-1].rpartition(b"\n")[2] or b"\n" not in screens[-1]:
                screens[-1] += os.read(ours, 4096)
            os.write(ours, keys.encode())
        assert run.wait(60) == 0
    os.close(ours)
    assert b"no such command" in screens[1]
    assert b"<mutex1: 2>" in screens[3]
    assert b"same-end" in screens[4]
    assert "mutex1" in (tmp_path / "everypath/history").read_text()


def test_a_process_that_spins_for_ever_is_deadlocked_as_explore_says(shell):
    shell.write("p.pet", "var x = 1; begin while x = 1 do (* spin *) end")
    assert debug(shell, "step F deadlock", files=["p.pet"])["found"]
    assert "spins at <p: 2>" in shell.run("debug", "p.pet", "-c", "state")[1]
    shell.write("p.pet", "begin while true do (* idle *) end")
    assert debug(shell, "step F deadlock", files=["p.pet"])["outcome"] == "none"


def test_a_case_says_when_the_code_has_changed_under_it(shell):
    def warnings(a, b):
        shell.write("p.pet", f"var x = 0; process a begin {a} end process b begin {b} end")
        return [row for row in shell.run("debug", case, "-cstate")[1].split("\n") if "Warn" in row]

    shell.write("p.pet", "var x = 0; process a begin x := 1 end process b begin assert x = 0 end")
    case = shell.json("explore", "p.pet")[1]["results"][0]["failures"][0]["case"]
    assert warnings("x := 1", "assert x = 0") == []
    assert warnings("x := 0; x := 1", "x := x; assert x = 0") == []
    assert "the case no longer fails" in warnings("x := 0", "assert x = 0")[0]
    assert "fails in another way: ZeroDivisionError" in warnings("x := 1", "x := 1 / (x - 1)")[0]
    assert "orderings could not be followed" in warnings("", "assert x = 0")[0]
