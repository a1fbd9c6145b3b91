"""Sockets, pipes and pollers do in a run what they do on the real kernel, in every order."""

import shutil
from ast import literal_eval
from types import SimpleNamespace

import pytest

from .brute_force.comparing import explore
from .network import operations, programs

ALONE = """
from operations import alone

RESULTS = [[]], [], {{}}, []


def test_program():
    RESULTS[0][0].extend(str(alone(*each)) for each in {sequences!r})
"""


@pytest.fixture
def folder(tmp_path):
    shutil.copy(operations.__file__, tmp_path)
    return tmp_path


def outcomes(answer):
    assert answer["limits"] == []
    return {each[:2] for each in literal_eval(answer["outcomes"])}


def disagreements(seeds, folder, order="default"):
    generated = [programs.concurrent(seed) for seed in seeds]
    files = [SimpleNamespace(seed=i, source=programs.source(p)) for i, p in enumerate(generated)]
    answers = explore(files, folder, order, 0.3)
    found = [
        (p, programs.outcomes(p), outcomes(a)) for p, a in zip(generated, answers, strict=True)
    ]
    return [(p, real - ours, ours - real) for p, real, ours in found if real != ours]


def test_one_thread_gets_the_results_and_errors_of_the_kernel(folder):
    sequences = [programs.sequence(seed) for seed in range(300)]
    program = SimpleNamespace(seed=0, source=ALONE.format(sequences=sequences))
    [(_, [ours])] = outcomes(*explore([program], folder))
    assert list(ours) == [str(operations.alone(*each)) for each in sequences]


@pytest.mark.parametrize(
    ("order", "seeds"), [("default", [*range(17), 311]), ("states", range(18, 24))]
)
def test_threads_have_the_outcomes_of_every_order_of_their_calls(order, seeds, folder):
    assert disagreements(seeds, folder, order) == []
