"""`--everypath-cover`."""

from everypath.cover import profiles


def test_the_searches_of_all_workers_are_in_one_profile(project, run_pytest):
    project.write(
        "test_two.py",
        """
        from counting import count_to_two

        def test_locked():
            assert count_to_two(locked=True) == 2

        def test_unlocked():
            assert count_to_two(locked=False) == 2
        """,
    )
    session = run_pytest("--everypath", "--everypath-cover", "c.out", "-n", "2", plugins=["xdist"])
    assert "everypath cover report c.out" in session.summary
    [file] = [f for f in profiles.read("c.out").files if f.map.path.endswith("counting.py")]
    unrun = [f.name for f, n in zip(file.map.functions, file.functions, strict=True) if not n]
    assert unrun == ["log"]
    assert file.branches[0] == (1, 1)
    assert file.searches.complete == {"test_two.py::test_locked"}
    assert file.searches.incomplete == {"test_two.py::test_unlocked"}


def test_a_draw_that_was_not_varied_leaves_the_search_incomplete(project, run_pytest):
    project.write(
        "test_draw.py",
        """
        import random
        import pytest

        @pytest.mark.everypath
        def test_draw():
            if random.getrandbits(64) < 1000:
                print("rarely")
        """,
    )
    run_pytest("--everypath-cover", "c.out")
    [file] = profiles.read("c.out").files
    assert file.searches.incomplete == {"test_draw.py::test_draw"}


def test_it_says_when_no_test_was_searched(project, run_pytest):
    project.write("test_alone.py", "def test_alone():\n    assert True\n")
    said = "--everypath-cover: no test was searched, so c.out "
    assert said + "was not written." in run_pytest("--everypath-cover=c.out", "-k", "none").text
    project.write("c.out", "mode: set\n")
    session = run_pytest("--everypath", "--everypath-cover=c.out")
    assert said + "is from an earlier session." in session.text
