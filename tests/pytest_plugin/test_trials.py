"""A test that has one run is decided by a trial, and any other by the full search."""


def test_only_a_test_with_more_than_one_clean_run_is_searched_in_full(project, run_pytest, logged):
    project.write(
        "conftest.py",
        """
        import sys
        from counting import log
        from everypath.pytest_plugin import searching

        search = searching.search
        searching.search = lambda subject: log(subject.item.name) or search(subject)
        sys.addaudithook(lambda event, arguments: None)
        """,
    )
    project.write(
        "test_it.py",
        """
        import sys, threading, pytest
        from counting import *

        pytestmark, seen, count = pytest.mark.everypath, [], 0

        class Sneaky:
            @property
            def next(self):
                global count
                count += 1

        def test_first(): pass

        def test_one_thread(monkeypatch):
            thread = threading.Thread()
            thread.start()
            thread.join()
            assert sys.gettrace() is None

        def test_changes_a_global():
            twice(int)
            seen.append(1)
            assert seen == [1]

        def test_races_where_no_hook_sees_the_call():
            before = count
            twice(lambda: Sneaky().next)
            assert count == before + 2
        """,
    )
    assert "1 failed, 2 proved, 1 had nothing" in run_pytest().summary
    assert logged()[-2:] == ["test_changes_a_global", "test_races_where_no_hook_sees_the_call"]
    assert "test_one_thread" not in logged()
