"""Other plugins keep working."""

import json

import pytest

SUITE = """
    from counting import *
    import library

    def test_racy(): assert count_to_two(locked=False) == 2
    def test_locked(): assert count_to_two(locked=True) == 2
    def test_threads(): twice(library.work)
"""
LIBRARY = """
    import time

    def work():
        time.sleep(0.2)
        return 1

    def unused():
        return 2
"""
ASYNC = """
    import asyncio, pytest
    from counting import *
    {header}

    @{fixture}
    async def counter():
        await asyncio.sleep(0)
        counter = Counter(locked=False)
        yield counter
        assert counter.value

    async def test_racy(counter):
        adding = asyncio.get_running_loop().run_in_executor(None, counter.add)
        counter.add()
        await adding
        assert counter.value == 2

    @pytest.mark.everypath  # or its plain run would take an hour
    async def test_sleeps(counter):
        await asyncio.to_thread(counter.add)
        await asyncio.sleep(3600)
        assert counter.value == 1

    @pytest.mark.everypath(tasks="any")
    async def test_racy_task_order():
        order = []
        async def note(n): order.append(n)
        await asyncio.gather(note(1), note(2))
        assert order == [1, 2]
"""
HEADERS = {
    "asyncio": "import pytest_asyncio; pytestmark = pytest.mark.asyncio",
    "anyio": (
        "pytestmark = pytest.mark.anyio; "
        "anyio_backend = pytest.fixture(lambda: 'asyncio', name='anyio_backend')"
    ),
}


def test_xdist_gathers_the_findings_of_its_workers(project, run_pytest):
    project.write("test_it.py", SUITE)
    project.write("library.py", LIBRARY)
    session = run_pytest("--everypath", "--everypath-total", "60", "-n", "2", plugins=["xdist"])
    assert "1 failed, 2 proved" in session.summary and "--everypath-replay" in session.text


def test_coverage_is_what_a_plain_run_gives(project, run_pytest):
    project.write("test_it.py", SUITE)
    project.write("library.py", LIBRARY)

    def covered(*flags):
        run_pytest("--cov=.", "--cov-branch", "--cov-report=json", *flags, plugins=["pytest_cov"])
        files = json.loads((project.path / "coverage.json").read_text())["files"]
        return {name: (f["executed_lines"], f["executed_branches"]) for name, f in files.items()}

    plain = covered()
    assert 5 in plain["library.py"][0] and covered("--everypath") == plain


@pytest.mark.parametrize("method", ["signal", "thread"])
def test_a_search_ends_before_the_timeout(project, run_pytest, method):
    project.write(
        "test_it.py",
        """
        from counting import *

        def test_large():
            order = []
            twice(lambda: [order.append(number) for number in range(30)])
            assert order[-1] == 29
        """,
    )
    flags = ["--everypath-time", "100", "--timeout", "3", "--timeout-method", method]
    session = run_pytest("--everypath", "-v", *flags, plugins=["timeout"])
    assert session.status == 0 and "time: stopped after 1.5 s" in session.summary


def test_a_test_has_its_own_alarm_and_its_own_interrupt(project, run_pytest):
    project.write(
        "test_it.py",
        """
        import _thread, signal, threading, time, pytest
        pytestmark = pytest.mark.everypath

        def test_interrupted():
            threading.Thread(target=_thread.interrupt_main).start()

        def test_alarm():
            signal.signal(signal.SIGALRM, signal.default_int_handler)
            signal.alarm(1000)
            with pytest.raises(KeyboardInterrupt):
                time.sleep(2000)
        """,
    )
    session = run_pytest("--timeout", "100", plugins=["timeout"])
    assert session.status == 1 and "1 failed, 1 proved" in session.summary


@pytest.mark.parametrize("plugin", ["asyncio", "anyio"])
def test_async_tests_and_fixtures_are_explored(project, run_pytest, plugin):
    fixture = "pytest_asyncio.fixture" if plugin == "asyncio" else "pytest.fixture"
    project.write("test_it.py", ASYNC.format(header=HEADERS[plugin], fixture=fixture))
    budget = ["--everypath-time", "60", "--everypath-max-runs", "15"]
    session = run_pytest("--everypath", *budget, plugins=[plugin])
    assert list(session.outcomes.values()) == ["failure", "passed", "failure"]
    assert "Not explored" not in session.summary


def test_hypothesis_runs_plainly_and_trio_is_explored(project, run_pytest):
    project.write(
        "test_it.py",
        """
        import pytest, trio
        from hypothesis import given, settings, strategies
        from counting import *

        def test_own_loop(): (twice(int), trio.run(trio.sleep, 0))

        @settings(max_examples=3, database=None, deadline=None)
        @given(strategies.integers())
        def test_property(number: int): assert count_to_two(locked=True) == 2

        @pytest.mark.anyio
        @pytest.mark.everypath
        @pytest.mark.parametrize("anyio_backend", ["trio"])
        async def test_backend(anyio_backend): assert count_to_two(locked=False) == 2
        """,
    )
    session = run_pytest("--everypath", plugins=["anyio", "hypothesispytest"])
    assert "1 failed, 1 proved, 1 not explored" in session.summary
    assert "Hypothesis picks its inputs" in session.summary
