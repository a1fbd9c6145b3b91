"""What cannot be explored runs plainly, keeps that result, and is listed with the reason."""


def test_what_leaves_the_process_runs_once_and_plainly(project, run_pytest, logged):
    project.write(
        "test_it.py",
        """
        import socket, subprocess, sys, threading
        from counting import *

        left, right = socket.socketpair()

        def test_socket():
            threading.Thread(target=left.sendall, args=[b"x"]).start()
            assert right.recv(1) == b"x"
            log("socket")

        def test_process():
            twice(lambda: subprocess.run([sys.executable, "-c", "import counting as c; c.log(1)"]))

        def test_fails_plainly():
            twice(lambda: subprocess.run(["true"]))
            assert 1 + 1 == 3

        def test_stress():
            counter = Counter(locked=True)
            twice(lambda: [counter.add() for _ in range(100_000)])
        """,
    )
    session = run_pytest("--everypath", "--everypath-max-steps", "2000", "--everypath-time", "2")
    assert list(session.outcomes.values()) == ["passed", "passed", "failure", "passed"]
    assert logged() == ["socket", "1", "1"]
    assert "assert (1 + 1) == 3" in session.text
    for reason in ("uses a socket", "starts a process", "everypath.scale("):
        assert reason in session.summary


def test_waiting_on_a_wider_fixtures_thread_is_no_deadlock(project, run_pytest):
    project.write(
        "test_it.py",
        """
        import queue, threading, pytest
        from counting import *

        @pytest.fixture(scope="module")
        def server():
            requests = queue.Queue()
            def serve():
                for reply in iter(requests.get, None): reply.put("done")
            thread = threading.Thread(target=serve, name="server")
            thread.start()
            yield requests
            requests.put(None)
            thread.join()

        @pytest.mark.parametrize("timeout", [None, 30])
        @pytest.mark.parametrize("marked", [0, pytest.param(1, marks=pytest.mark.everypath)])
        def test_asks(server, timeout, marked):
            def ask():
                reply = queue.Queue()
                server.put(reply)
                assert reply.get(timeout=timeout) == "done"
            twice(ask)

        def test_racy(server): assert count_to_two(locked=False) == 2

        def test_racy_lock_order(server):
            first, second = threading.Lock(), threading.Lock()
            def backwards():
                with second, first: pass
            thread = threading.Thread(target=backwards)
            thread.start()
            with first, second: pass
            thread.join()
        """,
    )
    session = run_pytest("--everypath")
    assert list(session.outcomes.values()) == ["passed"] * 4 + ["failure"] * 2
    assert "'server'" in session.summary and "2 failed, 4 not explored" in session.summary
    _, results = project.json("explore", "test_it.py::test_asks")
    assert [result["verdict"] for result in results] == ["incomplete"] * 4


def test_the_summary_says_who_left_the_thread_that_rules_out_proofs(project, run_pytest):
    project.write(
        "test_it.py",
        """
        import threading, time, pytest
        from counting import *

        def test_before(): assert count_to_two(locked=True) == 2

        @pytest.mark.everypath(skip=True)
        def test_leaves():
            threading.Thread(target=time.sleep, args=[1000], name="busy", daemon=True).start()

        @pytest.mark.parametrize("n", [1, 2])
        def test_after(n): assert count_to_two(locked=True) == 2
        """,
    )
    summary = run_pytest("--everypath").summary
    assert "1 proved, 2 incomplete" in summary
    assert "2 tests ran without the thread 'busy', which test_it.py::test_leaves started" in summary


def test_an_idle_thread_rules_out_only_the_proofs_of_tests_that_reach_it(project, run_pytest):
    project.write(
        "test_it.py",
        """
        import queue, threading, pytest
        from concurrent.futures import ThreadPoolExecutor
        from counting import *

        pool, jobs = ThreadPoolExecutor(1), queue.Queue()
        go, held = threading.Event(), threading.RLock()

        def hold():
            with held: go.wait()

        @pytest.mark.everypath(skip=True)
        def test_leaves():
            pool.submit(int).result()
            for job in (jobs.get, hold):
                threading.Thread(target=job, daemon=True).start()

        @pytest.mark.everypath
        @pytest.mark.parametrize("use", [
            lambda: ThreadPoolExecutor(1).submit(int).result(),
            lambda: pool.submit(int),
            lambda: twice(lambda: jobs.put(1)),
            lambda: go.set(),
            lambda: held.acquire(blocking=False),
            threading.active_count,
        ], ids="another_pool pool queue event lock count".split())
        def test_uses(use):
            use()
            assert count_to_two(locked=True) == 2
        """,
    )
    summary = run_pytest("--everypath", "-v").summary
    assert (
        "1 proved, 5 incomplete" in summary
        and "PASS test_it.py::test_uses[another_pool]" in summary
    )


def test_what_runs_leave_behind_fails_no_test(project, run_pytest):
    project.write(
        "test_it.py",
        """
        import sqlite3, threading, time, pytest
        from counting import *

        order = []

        @pytest.fixture(scope="module")
        def folder(tmp_path_factory): return tmp_path_factory.mktemp("shared")

        @pytest.fixture(scope="module")
        def database(folder):
            connection = sqlite3.connect(folder / "db", isolation_level=None)
            connection.execute("create table names (name primary key)")
            yield connection
            connection.close()

        def test_makes_a_folder(folder):
            (folder / "once").mkdir()
            assert count_to_two(locked=True) == 2

        def test_adds_a_row(database):
            database.execute("insert into names values ('a')")
            assert count_to_two(locked=True) == 2

        def test_finds_one_row(database):
            assert len(database.execute("select * from names").fetchall()) == 1

        def test_first():
            twice(lambda: order.append("first"))

        def test_counts_on_the_first():
            assert order == ["first", "first"]

        def test_reads_the_processors_clock():
            began = time.process_time()
            twice(lambda: sum(range(10)))
            while time.process_time() == began: pass

        @pytest.mark.filterwarnings("ignore")
        def test_thread_raises_on_purpose():
            twice(lambda: 1 / 0)
        """,
    )
    session = run_pytest("--everypath")
    assert session.status == 0 and len(session.outcomes) == 7


def test_random_names_and_expected_thread_exceptions_are_explored(project, run_pytest):
    project.write(
        "test_it.py",
        """
        import random, string, pytest
        from counting import *

        def test_names():
            names = set()
            twice(lambda: names.add("".join(random.choice(string.digits) for _ in range(12))))
            assert len(names) == 2

        @pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
        def test_raises(): twice(lambda: 1 / 0)

        class Broken:
            def __del__(self): 1 / 0

        @pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
        def test_finaliser_raises(): twice(Broken)
        """,
    )
    assert "2 proved, 1 incomplete" in run_pytest("--everypath").summary


def test_a_setting_ignores_the_exceptions_of_only_the_threads_that_it_names(project, run_pytest):
    project.write(
        "test_it.py",
        """
        import pytest, threading

        @pytest.mark.everypath
        @pytest.mark.parametrize("name", ["known", "other"])
        def test_it(name): threading.Thread(target=lambda: 1 / 0, name=name).start()
        """,
    )
    ignoring = "-Wignore:Exception in thread known:pytest.PytestUnhandledThreadExceptionWarning"
    assert list(run_pytest(ignoring).outcomes.values()) == ["passed", "failure"]


def test_an_audit_hook_goes_on_working(project, run_pytest):
    project.write(
        "test_it.py",
        """
        import sys
        from counting import *

        seen = []

        def watch(event, arguments):
            if event in {"shop.sale"}: seen.append(arguments)

        sys.addaudithook(watch)

        def test_sale():
            before = len(seen)
            sys.audit("shop.sale")
            assert count_to_two(locked=True) == 2 and len(seen) == before + 1
        """,
    )
    assert "1 proved" in run_pytest("--everypath").summary
    assert project.json("explore", "test_it.py")[1][0]["verdict"] == "pass"


def test_a_test_that_always_hangs_is_a_deadlock(project, run_pytest):
    project.write(
        "test_it.py",
        """
        import threading

        def test_hangs():
            thread = threading.Thread(target=threading.Event().wait)
            thread.start()
            thread.join()
        """,
    )
    session = run_pytest("--everypath")
    assert session.status == 1 and "deadlock" in session.text


SHARING_FILES = """
    import shutil, tempfile, pytest
    from counting import *

    @pytest.fixture(scope="module")
    def folder(tmp_path_factory):
        folder = tmp_path_factory.mktemp("shared")
        (folder / "tree").mkdir()
        (folder / "tree" / "leaf").write_text("green")
        (folder / "journal").write_text("begun ")
        return folder

    @pytest.fixture(scope="module")
    def handle():
        with tempfile.TemporaryFile("w+") as file: yield file

    def test_changes_files(folder):
        (folder / "once").mkdir()
        assert (folder / "tree" / "leaf").read_text() == "green"
        shutil.rmtree(folder / "tree")
        with open(folder / "journal", "a") as journal: journal.write("ended")
        assert count_to_two(locked=True) == 2
        assert (folder / "journal").read_text() == "begun ended"

    def test_writes_to_a_handle(handle):
        handle.write("x" * count_to_two(locked=True))
        handle.seek(0)
        assert handle.read() == "xx"
"""


def test_the_temporary_files_of_wider_fixtures_are_private(project, run_pytest):
    project.write("test_it.py", SHARING_FILES)
    session = run_pytest("--everypath")
    assert session.status == 0 and "2 proved" in session.summary
    _, results = project.json("explore", "test_it.py")
    assert [result["verdict"] for result in results] == ["pass", "pass"]


def test_an_idle_thread_hides_no_failure(project, run_pytest):
    project.write(
        "test_it.py",
        """
        import threading

        threading.Thread(target=threading.Event().wait, daemon=True).start()

        def test_lost_wake_up():
            condition = threading.Condition()
            def notify():
                with condition: condition.notify()
            threading.Thread(target=notify).start()
            with condition: assert condition.wait(timeout=60)
        """,
    )
    assert "1 failed" in run_pytest("--everypath").summary


def test_a_first_use_is_explored_through_fixtures_and_local_imports(project, run_pytest):
    project.write(
        "test_it.py",
        """
        import counting, pytest

        made = {}
        def get(name):
            if name not in made: made[name] = []
            made[name].append(1)

        @pytest.fixture(scope="session")
        def run(): return counting.twice

        def test_fixture(run):
            run(lambda: get("a"))
            assert len(made["a"]) >= 2

        def test_import():
            from counting import twice
            twice(lambda: get("b"))
            assert len(made["b"]) >= 2
        """,
    )
    assert "2 failed" in run_pytest("--everypath").summary


def test_a_thread_that_no_one_could_foresee_is_explored_afterwards(project, run_pytest, logged):
    project.write(
        "conftest.py",
        """
        import pytest
        from counting import log

        @pytest.hookimpl(wrapper=True, tryfirst=True)
        def pytest_runtest_makereport(item):
            report = yield
            setattr(item, report.when + "_report", report)
            return report

        @pytest.fixture
        def watched(request, monkeypatch):
            monkeypatch.setenv("WATCHED", "yes")
            yield
            log(request.node.call_report.outcome)
        """,
    )
    project.write(
        "test_it.py",
        """
        import counting, pytest

        def test_hidden_race(watched): assert getattr(counting, "count_to_two")(False) == 2

        def test_no_thread(watched): pass

        def test_now_expected(watched): assert getattr(counting, "count_to_two")(True) == 2
        """,
    )
    session = run_pytest("--everypath")
    assert list(session.outcomes.values()) == ["failure", "passed", "passed"]
    assert "1 failed, 1 proved, 1 had nothing" in session.summary
    assert logged() == ["failed", "passed", "passed"]


def test_a_wider_fixtures_mocks_meet_the_test_and_not_everypath(project, run_pytest):
    project.write(
        "test_it.py",
        """
        import os, pytest
        from unittest import mock
        from counting import *

        @pytest.fixture(scope="module", autouse=True)
        def no_files():
            with mock.patch("builtins.open"), mock.patch("os.mkdir", side_effect=OSError):
                yield

        @pytest.mark.parametrize("locked", [True, False])
        def test_count(locked):
            assert isinstance(open, mock.Mock) and not open.called
            assert count_to_two(locked) == 2
        """,
    )
    session = run_pytest("--everypath")
    assert "1 failed, 1 proved" in session.summary
    assert len(list(project.path.glob(".everypath/cases/*.json"))) == 1
