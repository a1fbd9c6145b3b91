"""The temporal debugger on Python tests and their saved cases."""

from contextlib import closing

import pytest

from everypath.model.debug.machines import Phrase
from everypath.model.errors import EverypathError
from everypath.model.options import Options
from everypath.tasks.debug import open_stack

COUNTER = """
    import ctypes
    import random
    import threading

    import pytest

    @pytest.fixture
    def signs():
        return [1, -1]

    def test_count(rounds=1):
        count = 0
        def bump():
            nonlocal count
            seen = count
            count = seen + 1
        def worker():
            for step in range(rounds):
                bump()
        threads = [threading.Thread(target=worker) for _ in range(2)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    def test_alone(signs, size: int):
        items = []
        for i in range(size):
            items.append(i * random.choice(signs))
        if size == 9:
            ctypes.string_at(0)
"""


def phrase(text):
    return Phrase(text, text, 0)


def step(stack, formula):
    """The variables at its end, or why there is none. The stack is left as it was."""
    finding = stack.step(phrase(formula))
    if finding.outcome != "found":
        return finding.outcome
    variables = stack.picture.variables
    stack.pop()
    return variables


def test_the_readmes_case_is_stepped_to_just_before_the_lost_update(shell, project):
    project.example("test_bank.py")
    case = project.json("explore", "test_bank.py")[1][0]["failures"][0]["case"]
    with closing((stack := open_stack([case], Options())).machine):
        stack.step(phrase("F (Thread-1 at 13 and Thread-2 at 13)"))
        [first] = stack.steps
        assert (first.end.variables["amount"], first.end.variables["account.balance"]) == (51, 100)
        assert step(stack, "F account.balance < 0")["account.balance"] == -2
        stack.step(phrase("F account.balance == 49"))
        writer = stack.steps[1].strides[-1].process
        assert stack.other().outcome == "found"
        assert {writer, stack.steps[1].strides[-1].process} == {"Thread-1", "Thread-2"}
        assert step(stack, "F terminated") == "none"
        stack.step(phrase("F failed"))
        assert stack.picture.ending == "AssertionError: overdrawn"


def test_atoms_over_threads_and_their_variables(project):
    project.write("test_it.py", COUNTER)
    with closing((stack := open_stack(["test_it.py::test_count"], Options())).machine):
        assert step(stack, "F (terminated and count == 1)")["count"] == 1
        assert step(stack, "F (terminated and count == 0)") == "none"
        assert step(stack, "F (worker at 15 and count == 1)")["count"] == 1
        assert step(stack, "F (Thread-1 in bump and Thread-2 in bump)")
        assert step(stack, "F (Thread-1.seen == 0 and Thread-2.seen == 1)")["Thread-2.seen"] == 1
        assert step(stack, "F worker.step in (0, 2)")
        for formula, message in [
            ("F boss at 14", "no such thread"),
            ("F worker at 500", "no code on line 500"),
            ("F worker in bmup", "no such function"),
            ("F cuont > 1", "no variable cuont"),
            ("F count = 1", "compares with =="),
            ("X count.real.nope", "had a value in no state"),
        ]:
            with pytest.raises(EverypathError, match=message):
                stack.step(phrase(formula))


def test_inputs_choices_and_a_crash_in_a_test_with_one_thread(project):
    project.write("test_it.py", COUNTER)
    with closing((stack := open_stack(["test_it.py::test_alone"], Options())).machine):
        assert step(stack, "F len(items) > 0") == "none"
        stack.let(phrase("size"), phrase("3"))
        assert step(stack, "F sum(items) == -3")["items"] == [0, -1, -2]
        with pytest.raises(EverypathError, match="SIGSEGV"):
            stack.let(phrase("size"), phrase("9"))
        stack.next(phrase("main"))
        stack.next(phrase("test_alone"))
        assert [each.strides[0].name for each in stack.steps] == ["main:9", "main:27"]
        assert stack.picture.variables["size"] == 3


def test_a_case_that_is_fixed_says_so_and_still_opens(shell, project):
    project.example("test_bank.py")
    case = shell.json("explore", "test_bank.py")[1]["results"][0]["failures"][0]["case"]
    assert "Warning" not in shell.run("debug", case, "-cstate")[1]
    project.example("test_bank_fixed.py").replace("test_bank.py")
    status, text = shell.run("debug", case, "-cstep F terminated")
    assert (status, "Warning: the case no longer fails" in text) == (0, True)
