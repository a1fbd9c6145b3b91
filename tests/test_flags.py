"""The flags that narrow or steer a search: --atomic, --strategy, --seed and --max-preemptions."""

import pytest

SAMPLERS = ["pos", "pct", "random"]
COUNTER = """
    class Counter:
        value = 0

        def increment(self):
            self.value += 1
"""
LOST_UPDATE = """
    from everypath import together
    from tally.counting import Counter

    def test_it():
        counter = Counter()
        together(counter.increment, counter.increment)
        assert counter.value == 2
"""
# The reader must stop the writer in mid-update, and then be stopped itself.
TWO_PREEMPTIONS = """
    from everypath import together

    def test_it():
        state = [0]

        def write():
            state[0] = 1
            state[0] = 2

        def read():
            assert (state[0], state[0]) != (1, 2)

        together(write, read)
"""
# Passes, and leaves the order of each of its runs in a file.
ORDERS = """
    from everypath import together

    def test_it():
        order = []
        together(*[lambda name=name: order.append(name) for name in "abcd"])
        with open("orders.txt", "a") as orders:
            print(*order, file=orders)
"""


@pytest.fixture
def explore(project):
    project.write("tally/__init__.py", "")
    project.write("tally/counting.py", COUNTER)

    def explore(source, *flags):
        path = project.write("test_it.py", source)
        _, [result] = project.json("explore", "--time", "inf", *flags, path)
        return result

    return explore


def limit_kinds(result):
    return [limit["kind"] for limit in result["limits"]]


@pytest.mark.parametrize("module", ["tally", "tally.counting"])
def test_a_call_into_a_trusted_module_is_one_step(explore, project, module):
    result = explore(LOST_UPDATE, "--atomic", module)
    assert (result["verdict"], result["runs"]) == ("pass", 2)
    assert result["trusted"] == ["tally.counting"]
    assert "tally.counting" in project.run("explore", "--atomic", module, "test_it.py").stdout


def test_trusting_another_module_hides_nothing(explore):
    result = explore(LOST_UPDATE, "--atomic", "tal")
    assert (result["verdict"], result["trusted"]) == ("fail", [])


def test_a_race_between_trusted_calls_is_found_and_replays(explore, project):
    source = """
        from everypath import together
        from tally.counting import Counter

        def test_it():
            counter = Counter()

            def increment_once():
                if not counter.value:
                    counter.increment()

            together(increment_once, increment_once)
            assert counter.value == 1
    """
    [failure] = explore(source, "--atomic", "tally")["failures"]
    assert project.run("replay", failure["case"]).returncode == 1


def test_a_standard_module_can_be_trusted(explore):
    source = """
        from collections import Counter
        from everypath import together

        def test_it():
            counts = Counter(a=1)
            together(lambda: counts.subtract("a"), lambda: counts.subtract("a"))
            assert counts["a"] == -1
    """
    assert explore(source)["verdict"] == "fail"
    result = explore(source, "--atomic", "collections")
    assert result["verdict"] == "pass" and "collections" in result["trusted"]


def test_the_verdict_lists_an_atomic_block(explore):
    source = """
        import everypath

        def test_it():
            cell = [0]

            def increment():
                with everypath.atomic():
                    cell[0] += 1

            everypath.together(increment, increment)
            assert cell == [2]
    """
    result = explore(source)
    [trusted] = result["trusted"]
    assert result["verdict"] == "pass"
    assert "test_it.py:7" in trusted


@pytest.mark.parametrize("strategy", ["auto", "dpor", *SAMPLERS])
def test_every_strategy_finds_a_race_that_replays(explore, project, strategy):
    [failure] = explore(TWO_PREEMPTIONS, "--strategy", strategy, "--max-runs", 5000)["failures"]
    assert project.run("replay", failure["case"]).returncode == 1


@pytest.mark.parametrize("strategy", SAMPLERS)
def test_a_sampler_gets_its_inputs_from_the_solver(explore, strategy):
    source = """
        from everypath import together
        from tally.counting import Counter

        def test_it(code: int):
            counter = Counter()
            together(counter.increment, counter.increment)
            assert counter.value == 2 or code != 48_611
    """
    [failure] = explore(source, "--strategy", strategy, "--max-runs", 5000)["failures"]
    assert failure["inputs"] == {"code": 48_611}


def test_dpor_makes_one_run_for_each_class_and_auto_adds_samples(explore):
    systematic, mixed = explore(ORDERS, "--strategy", "dpor"), explore(ORDERS)
    assert (systematic["verdict"], systematic["runs"]) == ("pass", 24)
    assert mixed["verdict"] == "pass" and mixed["runs"] > 24


@pytest.mark.parametrize("strategy", SAMPLERS)
def test_a_sampler_proves_nothing(explore, strategy):
    result = explore(ORDERS, "--strategy", strategy, "--max-runs", 100)
    assert (result["verdict"], limit_kinds(result)) == ("incomplete", ["runs", "sampled"])


@pytest.mark.parametrize("strategy", ["auto", *SAMPLERS])
def test_the_seed_decides_which_schedules_are_sampled(explore, project, strategy):
    def orders(seed):
        file = project.write("orders.txt", "")
        explore(ORDERS, "--strategy", strategy, "--seed", seed, "--max-runs", 40, "--outside")
        return file.read_text()

    assert orders(1) == orders(1) != orders(2)


def test_the_seed_decides_a_wide_random_draw(explore):
    source = """
        import random

        def test_it():
            raise ValueError(random.random())
    """
    first, again, other = (explore(source, "--seed", n)["failures"][0]["message"] for n in "112")
    assert first == again != other


@pytest.mark.parametrize("bound", [0, 1])
def test_a_bound_on_preemptions_that_leaves_schedules_out_is_a_limit(explore, bound):
    result = explore(TWO_PREEMPTIONS, "--max-preemptions", bound)
    assert (result["verdict"], limit_kinds(result)) == ("incomplete", ["preemptions"])


def test_a_failure_within_the_bound_is_found(explore):
    [failure] = explore(TWO_PREEMPTIONS, "--max-preemptions", 2)["failures"]
    assert failure["switches"] == 2


def test_a_bound_that_leaves_nothing_out_still_proves(explore):
    result = explore(LOST_UPDATE, "--atomic", "tally", "--max-preemptions", 20)
    assert result["verdict"] == "pass"
