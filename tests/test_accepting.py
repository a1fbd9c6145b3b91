"""`--accept`, and the exit status of a command that checked nothing."""

import pytest

import everypath
from everypath.model.limits import Limit, LimitKind
from everypath.model.options import ACCEPTABLE, make_options
from everypath.model.runs import Ending, Run
from everypath.search.tally import Shown, Tally

SUITE = """
    import os, random
    from everypath import together

    def test_draws():
        seen = []
        together(lambda: seen.append(random.random()), lambda: seen.append(2))

    def test_exits_in_one_schedule():
        seen = []
        together(lambda: seen.append(1), lambda: seen.append(2))
        if seen[0] == 2:
            os._exit(1)
"""


def test_an_accepted_limit_is_trusted_unless_it_cut_a_run_short(project):
    project.write("test_it.py", SUITE)
    project.write("pyproject.toml", '[tool.everypath]\naccept = ["random", "unmodelled"]')
    flags = "--checkpoint", "saved.json", "-j", 2
    _, [draws, exits] = project.json("explore", "test_it.py", *flags)
    assert (draws["verdict"], draws["limits"]) == ("pass", [])
    assert "random limit" in draws["trusted"][0] and "test_it.py:6" in draws["trusted"][0]
    assert (exits["verdict"], exits["trusted"]) == ("incomplete", [])
    assert "cut short" in exits["limits"][0]["message"]
    # The checkpoint keeps the limits, and not what was accepted.
    _, results = project.json("explore", "test_it.py", *flags, "--accept", "unmodelled")
    assert [result["verdict"] for result in results] == ["incomplete", "incomplete"]


def test_an_endless_loop_that_pet_stops_is_not_accepted(project):
    path = project.write("count.pet", "var x = 0; process p begin while true do x := 1 - x end")
    result = everypath.explore(path, accept="unmodelled", max_preemptions=1)
    assert (result.verdict, [limit.kind for limit in result.limits]) == (
        "incomplete",
        ["unmodelled"],
    )


@pytest.mark.parametrize("kind", [kind for kind in LimitKind if kind not in ACCEPTABLE])
def test_a_kind_that_would_make_a_pass_untrue_is_refused(kind):
    with pytest.raises(ValueError, match=f"accept cannot take {kind}, which means"):
        everypath.explore(print, accept=[kind.value])


@pytest.mark.parametrize(
    "last",
    [
        Run(limits=[Limit(LimitKind.RANDOM, "a draw")]),
        Run(Ending.TRUNCATED, limits=[Limit(LimitKind.UNMODELLED, "at line 1")]),
    ],
)
def test_many_accepted_limits_do_not_crowd_out_another(last):
    tally = Tally(make_options(accept="unmodelled"))
    tally.note(Run(limits=[Limit(LimitKind.UNMODELLED, f"at line {n}") for n in range(200)]))
    tally.note(last)
    result = tally.result("it", [], Shown(), exhausted=True, cut=False)
    assert (result.verdict, len(result.limits)) == ("incomplete", 1)


def test_the_command_exits_with_2_only_if_it_completes_no_run(project):
    project.write("test_it.py", "import os\ndef test_exits(): os._exit(0)")
    done = project.run("explore", "test_it.py")
    assert done.returncode == 2 and "no run was completed" in done.stdout
    marked = "    import pytest\n    pytestmark = pytest.mark.everypath(accept='random')"
    project.write("test_marked.py", SUITE + marked)
    done = project.run("explore", "test_it.py", "test_marked.py::test_draws")
    assert done.returncode == 0 and "1 proved, 1 not explored" in done.stdout
