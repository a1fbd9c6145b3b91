"""`check` against a judge that shares none of its code, and makes no reduction."""

import pytest

import everypath

from .generated_classes import BruteForce, generate, source_of

STORAGES = ["attributes", "dict", "globals"]


def compare(seed, folder):
    methods = generate(seed)
    path = folder / f"made_{seed}.py"
    path.write_text(source_of(methods, STORAGES[seed % 3]))
    result, truth = everypath.check(f"{path}::Made", time=60), BruteForce(methods)

    def numbers(calls):
        return [int(call[1]) for call in calls]

    for failure in result.failures:
        scenario = failure.scenario
        threads = list(map(numbers, scenario.threads))
        assert truth.fails(truth.after(numbers(scenario.first)), threads, [numbers(scenario.last)])
    if result.verdict != "fail":
        assert (result.verdict, result.limits) == ("pass", ())
        assert not truth.any_fails(result.matrix.size)
    return result


@pytest.mark.parametrize("seed", range(6))
def test_each_failure_is_real_and_each_pass_is_a_proof(seed, project):
    compare(seed, project.path)
