"""`-j` gives the results of one process, whatever happens to its workers."""

import os
import signal
from contextlib import suppress
from random import Random

import pytest

import everypath
from everypath.model.results import Progress
from everypath.report.text import progress_text
from everypath.workers import supervisor, worker

from .searches import (
    LATE,
    ORDERS_RUNS,
    at_runs,
    descendants,
    prove,
    wait_until,
    working_in,
    write_benchmarks,
    write_orders,
)


def hosts(project):
    return sorted(set(descendants(os.getpid(), directly=True)) & set(working_in(project.path)))


@pytest.mark.parametrize("jobs", [2, 8])
def test_each_benchmark_takes_one_run_for_each_class(project, all_workers, jobs):
    all_workers(jobs)
    classes = write_benchmarks(project)
    assert [(r.verdict, r.runs) for r in prove(jobs=jobs)] == [("pass", n) for n in classes]
    wait_until(lambda: not working_in(project.path))


def test_a_function_is_shared_among_forks(project, all_workers):
    all_workers(3)
    threads = 4

    def lost_updates():
        counter = [0]

        def bump():
            counter[0] += 1

        everypath.together(*[bump] * threads)

    result = everypath.explore(lost_updates, exhaustive=True, strategy="dpor", jobs=3)
    assert (result.verdict, result.runs) == ("pass", 24**2)


def test_an_import_that_one_worker_meets_late_is_made_by_all(project, all_workers):
    all_workers(3)
    project.write("late.py", "")
    write_orders(project, f"if {LATE}: import late")
    [result] = prove(jobs=3)
    assert (result.verdict, result.runs) == ("pass", ORDERS_RUNS)


def test_the_first_failure_ends_the_search_and_replays(project, all_workers):
    all_workers(2)
    write_orders(project, "assert order[0] != 3")
    [result] = prove(jobs=2)
    assert (result.verdict, len(result.failures)) == ("fail", 1) and result.runs < ORDERS_RUNS
    wait_until(lambda: not working_in(project.path))
    with pytest.raises(AssertionError):
        everypath.replay(result.failures[0].case)


def test_every_worker_tears_its_fixtures_down(project, all_workers):
    all_workers(2)
    project.write(
        "t.py",
        """
        import os, pytest

        @pytest.fixture(scope="module")
        def server():
            open(f"{os.getpid()}.up", "w").close()
            yield
            os.rename(f"{os.getpid()}.up", f"{os.getpid()}.down")

        def test_it(server, on: bool): pass
        """,
    )
    assert [result.verdict for result in prove(options={"outside": True}, jobs=2)] == ["pass"]
    assert [len(list(project.path.glob(marks))) for marks in ("*.up", "*.down")] == [0, 2]


@pytest.mark.parametrize("seed", range(2))
def test_the_work_of_killed_workers_is_redone_and_counted_once(project, all_workers, seed):
    all_workers(3)
    write_orders(project)
    random, killed = Random(seed), []

    def kill():
        host = random.choice(hosts(project))
        # Of a host's two children, the worker is the later.
        killed.append(random.choice([host, *descendants(host)[1:2]]))
        with suppress(ProcessLookupError):
            os.kill(killed[-1], signal.SIGKILL)

    [result] = prove(at_runs(random.sample(range(500), 3), kill), jobs=3)
    assert (result.verdict, result.runs, len(killed)) == ("pass", ORDERS_RUNS, 3)
    wait_until(lambda: not working_in(project.path))


def test_the_work_of_a_frozen_worker_is_redone(project, all_workers, monkeypatch):
    all_workers(2)
    monkeypatch.setattr(worker, "FROZEN_SECONDS", 1.0)
    write_orders(project)
    notices = set()

    def freeze():
        os.killpg(hosts(project)[0], signal.SIGSTOP)

    freezing = at_runs([100], freeze)
    [result] = prove(lambda *news: (freezing(*news), notices.update(news[1].notices)), jobs=2)
    assert (result.verdict, result.runs) == ("pass", ORDERS_RUNS)
    assert notices == {"a worker's work is redone: the process stopped answering."}
    wait_until(lambda: not working_in(project.path))


@pytest.mark.parametrize(
    ("jobs", "crash", "expected"),
    [
        (1, "ctypes.string_at(0)", "SIGSEGV"),
        (2, "ctypes.string_at(0)", "SIGSEGV"),
        (2, "ctypes.CDLL(None)._exit(0)", "status 0"),
    ],
)
def test_a_crash_is_reported_with_a_case_that_repeats_it(project, jobs, crash, expected):
    write_orders(project, f"if order[:2] == [1, 0]: {crash}", "import ctypes")
    status, [result] = project.json("explore", "t.py", "--exhaustive", "-j", jobs)
    assert (status, result["verdict"]) == (2, "error")
    assert expected in result["message"] and result["case"] in result["message"]
    status, [replayed] = project.json("replay", result["case"])
    assert status == 2 and expected in replayed["message"]


def test_a_run_stuck_in_c_is_not_retried_for_ever(project, monkeypatch):
    monkeypatch.setattr(supervisor, "UNBUDGETED_RUN", 3.0)
    # system() is uninterrupted by the executor's timer, and costs no processor time.
    project.write("t.py", "import ctypes\ndef test_it(): ctypes.CDLL(None).system(b'sleep 99')")
    [result] = prove(jobs=2, options={"time": None, "outside": True})
    assert result.verdict == "error" and "stuck" in result.message and result.fatal_case
    wait_until(lambda: not working_in(project.path))


def test_a_worker_that_imports_edited_code_stops_the_search(project, short_slices):
    write_orders(project, prelude="import os; os.system('echo >> t.py')", threads=12)
    [result] = prove(jobs=2)
    assert result.message == "the code changed during the search: the file t.py is different."


def test_a_file_that_only_one_process_can_import_is_searched_by_that_one(project, short_slices):
    write_orders(project, prelude="import os; os.mkdir('taken')")
    notices = set()
    [result] = prove(
        lambda target, news: notices.update(news.notices), jobs=2, options={"outside": True}
    )
    assert (result.verdict, result.runs) == ("pass", ORDERS_RUNS)
    assert all("fewer workers" in notice and "FileExistsError" in notice for notice in notices)


def test_a_first_worker_that_is_killed_is_started_again(project):
    project.write(
        "t.py",
        """
        import os
        if not os.path.exists("killed"):
            os.system("mkdir killed")
            os.kill(os.getpid(), 9)

        def test_it(on: bool): pass
        """,
    )
    assert [result.verdict for result in prove(jobs=2)] == ["pass"]


def test_progress_tells_the_workers_the_rate_and_the_share_done(project, all_workers):
    all_workers(2)
    write_orders(project)
    seen = []
    prove(lambda target, news: seen.append(news), jobs=2)
    shares = [news.share_done for news in seen if news.workers == 2]
    assert 0 <= shares[0] < shares[-1] <= 1
    text = progress_text("t.py", Progress(900, 0, 12.0, 7, 0, 0.256, 2, 300, 9.0))
    assert text == "12 s, 900 runs, 200 runs/s, 2 workers, about 25% done, 7 open: t.py"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["-j", "0"], "--jobs must be auto, or a whole number"),
        (["-j", "many"], "--jobs must be auto, or a whole number"),
        (["--cluster", "somewhere"], "--cluster must be local, or an address"),
        (["--checkpoint", ""], "--checkpoint must be the path of a file"),
    ],
)
def test_a_wrong_flag_is_explained(project, arguments, expected):
    done = project.run("explore", "t.py", *arguments)
    assert done.returncode == 2 and expected in done.stderr
