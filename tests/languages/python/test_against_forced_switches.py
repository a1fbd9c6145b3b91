"""A search gives all that plain Python does when one use cuts into another at an instruction."""

import runpy
import sys
from itertools import count
from pathlib import Path
from types import SimpleNamespace

PATH = Path(__file__).parents[2] / "programs" / "pairs.py"
program = SimpleNamespace(**runpy.run_path(str(PATH)))


def cut_in(container, uses, side, instruction):
    """Both results, if the use on that side runs for long enough for the other to cut in."""
    results, counter = {}, count()

    def trace(frame, event, _):
        frame.f_trace_opcodes = True
        if event == "opcode" and next(counter) == instruction:
            results[1 - side] = program.attempt(uses[1 - side], container)
        return trace

    sys._getframe().f_trace_opcodes = True  # or Python 3.12 traces no instructions at all
    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        results[side] = program.attempt(uses[side], container)
    finally:
        sys.settrace(earlier)
    return results if len(results) == 2 else None


def forced_outcomes():
    for number, (make, *uses) in enumerate(program.PAIRS):
        for side in (0, 1):
            for instruction in count():
                container = make()
                if not (results := cut_in(container, uses, side, instruction)):
                    break
                yield program.outcome(number, results, container)


def test_a_search_reaches_each_outcome_of_a_forced_switch(project):
    _, [result] = project.json("explore", PATH, "--exhaustive", "--outside")
    forced = set(forced_outcomes())
    # The runs write their outcomes to a real file, and some races have a limit. No budget ran out.
    assert not result["failures"]
    assert {limit["kind"] for limit in result["limits"]} == {"outside", "unmodelled"}
    assert len(forced) > 2 * len(program.PAIRS)
    assert forced - set(Path("outcomes.txt").read_text().splitlines()) == set()
