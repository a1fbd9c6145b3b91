"""The PET language: how it is read, and `explore` and `replay` on it."""

from pathlib import Path

import pytest

from everypath.languages.pet.executor import PetExecutor
from everypath.languages.pet.programs import program_of
from everypath.model.options import Options, Strategy
from everypath.model.sources import Source, SourceError
from everypath.search.engine import search


def read(text):
    return program_of([Source("p.pet", text)])


def exits(text):
    return [[edge.target for edge in node.exits] for node in read(text).graphs["p"].nodes]


def explore(text, **flags):
    options = Options(**flags)
    return search(PetExecutor(read(text), options), options, "p.pet")


def test_the_examples_get_the_verdicts_in_their_headers(shell, project):
    assert project.json("explore", "peterson.pet")[1][0]["verdict"] == "pass"
    [failure] = project.json("explore", "lost_update.pet")[1][0]["failures"]
    assert (failure["kind"], failure["inputs"]) == ("assertion", {"n": 41})
    assert explore(Path("polite.pet").read_text()).failures[0].kind == "deadlock"


def test_files_given_together_are_one_program_and_its_case_replays(project):
    project.write("one.pet", "var x = 0; begin x := 1; x := 0 end")
    two = project.write("two.pet", "begin y := 1 / (x - 1) end")
    status, [result] = project.json("explore", "one.pet", "two.pet")
    [failure] = result["failures"]
    assert (status, result["target"]) == (1, "one.pet two.pet")
    assert failure["message"] == "ZeroDivisionError: the divisor (x - 1) is zero"
    assert project.run("replay", failure["case"]).returncode == 1
    two.write_text("begin y := 1 / (x + 1) end")
    assert project.run("replay", failure["case"]).returncode == 0


SPINNING = """
    var want0 = 0, want1 = 0, inside = 0;
    process p0 begin
      want0 := 1; turn := 1; while want1 = 1 and turn = 1 do (* spin *);
      inside := inside + 1; assert inside = 1; inside := inside - 1; want0 := 0
    end
    process p1 begin
      want1 := 1; turn := 0; while want0 = 1 and turn = 0 do (* spin *);
      inside := inside + 1; assert inside = 1; inside := inside - 1; want1 := 0
    end
"""


def test_a_busy_wait_is_explored_to_the_end():
    assert explore(SPINNING).verdict == "pass"
    assert explore(SPINNING.replace("want0 := 0", "")).failures[0].kind == "deadlock"


def test_a_process_that_keeps_getting_past_its_busy_wait_is_not_deadlocked():
    text = "begin while true do begin while turn = 1 do (* spin *); (* critical section *) end end"
    assert explore(f"var turn = 0; {text}").verdict == "pass"
    assert explore(f"var turn = 1; {text}").failures[0].kind == "deadlock"


@pytest.mark.parametrize("strategy", Strategy)
def test_every_strategy_finds_a_broken_protocol(strategy):
    broken = SPINNING.replace("want0 := 1; turn := 1", "turn := 1; want0 := 1")
    assert explore(broken, strategy=strategy).failures[0].kind == "assertion"


def test_a_protocol_that_repeats_for_ever_is_refuted_or_proved():
    endless = SPINNING.replace("begin\n", "begin while true do begin\n").replace(" end", " end end")
    assert explore(endless, exhaustive=True).verdict == "pass"
    assert explore(endless.replace("turn := 1;", "")).failures[0].kind == "assertion"


def test_a_counter_that_never_stops_does_not_hide_a_failure_beside_it():
    text = """var x = 0;
        process a begin while true do x := x + 1 end   process b begin assert x <> 3 end"""
    assert explore(text).verdict == "fail"
    assert explore(text.replace("<> 3", ">= 0"), exhaustive=True).verdict == "incomplete"


def test_a_wait_on_two_variables_sees_every_pair_of_their_values():
    text = """var a = 0, b = 0;
        process w begin wait a = 1 and b = 1; assert false end
        process p begin a := 1; a := 0 end   process q begin b := 1; b := 0 end"""
    assert {f.kind for f in explore(text, keep_going=True).failures} == {"assertion", "deadlock"}


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("while true do x := 1 - x", "pass"),
        ("x := 2; while true do x := x * x", "incomplete"),
        ("x := 0; while true do x := x + 1", "incomplete"),
        ("x := 0; while x > -5 do x := x - 1", "pass"),
        ("x := 0; while true do assert x = 0", "pass"),
    ],
)
def test_an_endless_loop_is_proved_only_if_its_states_repeat(body, verdict):
    assert explore(f"begin {body} end", max_steps=500).verdict == verdict


def test_a_file_from_another_editor_reads_the_same(shell):
    clean = shell.json("paths", "tests", "triangle.pet")
    text = Path("triangle.pet").read_text().replace("if a", "IF A").replace("then", "Then")
    Path("triangle.pet").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n\r\n").encode())
    _, found = shell.json("paths", "tests", "triangle.pet")
    assert found["tests"][0]["inputs"] == clean[1]["tests"][0]["inputs"]
    assert [test["path"] for test in found["tests"]] == [test["path"] for test in clean[1]["tests"]]


def test_a_no_op_is_a_node_only_where_a_statement_may_start():
    assert exits("(* a *) begin (* b *) x := (* c *) 1 (* d *); ; (* e *) end.") == [
        [1],
        [2],
        [3],
        [4],
        [],
    ]


def test_layout_says_whether_a_statement_after_a_no_op_is_in_the_same_body():
    assert exits("begin\nwhile x = 0 do (* a *)\n  x := 1\nend") == [[3], [2], [3], [1, 4], []]
    assert exits("begin\nwhile x = 0 do (* a *)\nx := 1\nend") == [[2], [2], [1, 3], [4], []]


def test_an_error_shows_its_line_with_a_caret():
    with pytest.raises(SourceError) as caught:
        read("begin\n\tx := 1\n\ty := 2\nend")
    assert str(caught.value) == "p.pet:3:2: expected `;` or `end`, not `y`\n   y := 2\n   ^"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected `begin` or `process`, but the text ends"),
        ("begin x = 1 end", "expected `:=`"),
        ("begin x := end", "expected an expression"),
        ("begin if x == 1 then end", "not `==`"),
        ("begin wait 1 < x < 3 end", "cannot be chained"),
        ("begin if x then end", "expected a condition"),
        ("begin x := y > 1 end", "expected a number"),
        ("begin if x > 1 then x := 1; else end", "no `;` before `else`"),
        ("begin (* open end", "has no `*)`"),
        ("begin x := 1 $ end", "'$' has no meaning"),
        ("begin end begin end", "process NAME"),
        ("process a begin end process A begin end", "already a process"),
        ("var x = 1 / 0; begin end", "division by zero"),
        ("var x = y; begin end", "no variable"),
        ("begin x := " + "9" * 5000 + " end", "4,000 digits"),
        ("begin x := " + "(" * 100_000, "200 levels"),
        ("begin wait " + "not " * 2000 + "true end", "200 levels"),
        ("begin " + "if true then " * 1000 + "end", "200 levels"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_program_is_explained(text, message):
    with pytest.raises(SourceError) as caught:
        read(text)
    assert message in str(caught.value)


def test_nesting_within_the_limit_works(shell):
    condition = "x > 0"
    for depth in range(95):
        condition = f"x <> {depth} and (y = {depth} or {condition})"
    total = " + ".join(["x * y"] * 1500)
    shell.write("p.pet", f"begin {'if y > 0 then ' * 195} wait {condition}; x := {total} end")
    assert shell.json("paths", "condition", "p.pet", "--path", "p:1 p:197")[1]["satisfiable"]
