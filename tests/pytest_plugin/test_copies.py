"""`--everypath-threads` on a suite that is ready for pytest-run-parallel, and whose race it is."""

import json

READY = """
    import gc, threading, unittest, pytest
    import legacy
    from legacy import reset as restart

    SLOTS = {}
    THREE = threading.Barrier(3)

    def use(key="only"):
        SLOTS[key] = mine = object()
        assert SLOTS.pop(key) is mine

    @pytest.fixture
    def registry(): return {}

    @pytest.mark.parallel_threads_limit(1)
    def test_alone_by_limit(): use()
    @pytest.mark.parallel_threads(1)
    def test_alone_by_old_mark(): use()
    @pytest.mark.thread_unsafe(reason="one slot")
    def test_alone_by_mark(): use()
    def test_alone_by_fixture(registry): use()
    def test_alone_by_function(): restart(); use()
    def test_alone_by_declaration(): legacy.calls_declared(); use()
    def test_alone_by_collecting(): gc.collect(); use()

    def test_index(thread_index: int): use(thread_index)

    @pytest.mark.parallel_threads_limit(1)
    @pytest.mark.force_parallel_threads(3)
    def test_forced(num_parallel_threads):
        assert num_parallel_threads == 3
        THREE.wait()

    @pytest.mark.iterations(2)
    def test_iterations(num_iterations, iteration_index, thread_index):
        assert num_iterations == 2
        assert SLOTS.get(thread_index, -1) == iteration_index - 1
        SLOTS[thread_index] = iteration_index

    def test_differs(thread_comp, thread_index):
        thread_comp(same=[1], nan=float("nan"))
        thread_comp(index=thread_index)

    class TestPlain:
        @pytest.fixture(autouse=True)
        def prepare(self):
            self.log = []
            yield
            assert self.log == [1]

        def setup_method(self, method): self.items = []

        def test_instance(self):
            self.log.append(1)
            self.items.append(1)
            assert self.items == [1]

    class Case(unittest.TestCase):
        def setUp(self):
            self.items = []
            self.addCleanup(lambda: self.assertEqual(self.items, [1, 2]))

        def tearDown(self): self.items.append(2)
        def test_case(self): self.items.append(1)
"""
LEGACY = """
    def reset(): pass
    def calls_declared(): declared()
    def declared():
        __thread_safe__ = False
"""
SETTINGS = """
    [pytest]
    addopts = --strict-markers --strict-config
    thread_unsafe_fixtures = registry
    thread_unsafe_functions = legacy.reset
"""
RACES = """
    from unittest.mock import Mock
    import pytest
    from counting import Counter

    CALLS, SEND = [], Mock()

    @pytest.fixture
    def locked(): return Counter(locked=True)
    @pytest.fixture
    def unlocked(): return Counter(locked=False)

    def test_fixture(locked):
        locked.add()
        assert locked.value == 1

    def test_mock():
        SEND(1)
        SEND.assert_called_once()

    def test_library_through_a_fixture(unlocked):
        unlocked.add()
        CALLS.append(1)
        assert len(CALLS) < 2 or unlocked.value == 2

    def test_global():
        CALLS.append(1)
        assert len(CALLS) == 1
"""


def results(project):
    found = json.loads((project.path / "r.json").read_text())["results"]
    return {each["target"].rpartition("::")[2]: each for each in found}


def test_its_marks_fixtures_and_settings_are_honoured(project, run_pytest):
    project.write("test_it.py", READY)
    project.write("legacy.py", LEGACY)
    project.write("pytest.ini", SETTINGS)
    session = run_pytest("--everypath-threads", "2", "--everypath-json", "r.json")
    failed = [name for name, outcome in session.outcomes.items() if outcome != "passed"]
    assert failed == ["test_differs"]
    for name, result in results(project).items():
        assert result["explored"] == ("alone" not in name), name
    assert "1 failed, 5 proved, 7 not explored" in session.summary
    assert "different values of index" in session.text
    assert "thread_unsafe: one slot" in session.summary


def test_a_race_on_the_tests_own_state_is_told_apart(project, run_pytest):
    project.write("test_it.py", RACES)
    session = run_pytest("--everypath-threads", "2", "--everypath-json", "r.json")
    assert {name: each["failures"][0]["own_state"] for name, each in results(project).items()} == {
        "test_fixture": {"kind": "fixture", "fixture": "locked"},
        "test_mock": {"kind": "mock", "fixture": None},
        "test_global": {"kind": "state", "fixture": None},
        "test_library_through_a_fixture": None,
    }
    assert "1 failed, 3 failed on the test's own state" in session.summary
    assert "list locked in thread_unsafe_fixtures" in " ".join(session.text.split())
