"""`--cluster` gives the results of one process, as workers join, leave and are refused."""

import asyncio
import os
import signal
import socket
import sys
from contextlib import suppress
from random import Random

import everypath
from everypath.workers.cluster import connection, pool

from ..searches import (
    ORDERS_RUNS,
    at_runs,
    descendants,
    prove,
    wait_until,
    working_in,
    write_benchmarks,
    write_orders,
)


def test_each_benchmark_takes_one_run_for_each_class_on_a_local_cluster(project, all_workers):
    all_workers(2)
    classes = write_benchmarks(project)
    before = set(descendants(os.getpid()))
    results = prove(cluster="local", jobs=2)
    assert [(result.verdict, result.runs) for result in results] == [("pass", n) for n in classes]
    assert set(descendants(os.getpid())) <= before
    assert everypath.explore(lambda: everypath.together(int, int)).verdict == "pass"
    wait_until(lambda: not working_in(project.path))


def test_workers_may_join_be_killed_and_freeze_in_mid_search(
    project, cluster, all_workers, monkeypatch
):
    all_workers(2)
    monkeypatch.setattr(pool, "LATE_SECONDS", 2.0)
    write_orders(project)
    first, second = cluster.add_worker("first"), cluster.add_worker("second")
    mishaps = [
        first.kill,
        lambda: (second.send_signal(signal.SIGSTOP), cluster.add_worker("third")),
        # Only the third is left, and this is the worker process beneath its host.
        lambda: os.kill(descendants(cluster.processes[-1].pid)[2], signal.SIGKILL),
    ]
    moments = [start + Random(start).randrange(50) for start in (50, 150, 450)]
    act, notices = at_runs(moments, lambda: mishaps.pop(0)()), set()
    [result] = prove(
        lambda *news: (act(*news), notices.update(news[1].notices)), cluster=cluster.address
    )
    assert (result.verdict, result.runs, mishaps) == ("pass", ORDERS_RUNS, [])
    assert any("worker second" in notice and "redone" in notice for notice in notices)
    second.kill()
    wait_until(lambda: not working_in(project.path))


def test_a_failure_or_a_crash_on_a_worker_is_repeated_here(project, cluster):
    cluster.add_worker("only", threads=2)
    project.write(
        "t.py",
        """
        import ctypes, os

        def test_fails(n: int): assert n != 7
        def test_crashes(n: int): n == 7 and ctypes.string_at(0)
        def test_fails_only_there(on: bool): assert not any("DASK_" in name for name in os.environ)
        """,
    )
    workers = set()
    fails, crashes, there = prove(
        lambda target, news: workers.add(news.workers), cluster=cluster.address, jobs=1
    )
    assert workers <= {0, 1}
    assert fails.failures[0].inputs == {"n": 7}
    assert crashes.verdict == "error" and "SIGSEGV" in crashes.message and crashes.fatal_case
    assert [limit.kind for limit in there.limits] == ["unconfirmed"]
    wait_until(lambda: not working_in(project.path))


def test_a_worker_with_other_packages_or_python_is_refused_by_name(project, cluster, monkeypatch):
    def installed(version):
        folder = project.path.parent / version
        (folder / f"shapes-{version}.dist-info").mkdir(parents=True)
        (folder / f"shapes-{version}.dist-info" / "RECORD").write_text("shapes.py,,\n")
        (folder / "shapes.py").touch()
        return os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))

    older, ours = installed("1.0"), installed("2.0")
    monkeypatch.setenv("PYTHONPATH", ours)
    project.write("t.py", "import shapes\ndef test_it(on: bool): pass")
    cluster.add_worker("older", env={"PYTHONPATH": older})
    [result] = prove(cluster=cluster.address)
    assert result.verdict == "error"
    assert "worker older (" in result.message and "shapes is 1.0, not 2.0" in result.message

    # The scheduler has shown one of them by now, so this waits for the other.
    customised = project.write("../custom/sitecustomize.py", "import sys; sys.abiflags = 'x'")
    cluster.add_worker("odd", env={"PYTHONPATH": os.pathsep.join([str(customised.parent), ours])})
    wait_until(lambda: (cluster.folder / "log.txt").read_text().count("Registered to") == 2)
    [result] = prove(cluster=cluster.address)
    version = sys.version.split()[0]
    assert "worker odd (" in result.message and f"Python is {version}x, not" in result.message


def test_losing_the_scheduler_is_an_error_and_the_checkpoint_goes_on(
    project, cluster, short_slices, monkeypatch
):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 2.0)
    write_orders(project)
    cluster.add_worker("only")
    progress = at_runs([50], cluster.scheduler.kill)
    [lost] = prove(progress, cluster=cluster.address, checkpoint="saved.json")
    assert lost.verdict == "error" and "was lost" in lost.message and lost.runs >= 50
    [resumed] = prove(checkpoint="saved.json")
    assert (resumed.verdict, resumed.runs) == ("pass", ORDERS_RUNS)


def test_a_scheduler_that_cannot_be_reached_is_a_clear_error(project):
    write_orders(project)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        done = project.run("explore", "t.py", "--cluster", address)
    assert (done.returncode, done.stderr) == (2, "")
    assert f"{address} cannot be reached: nothing answered there in 5 s." in done.stdout


def test_a_search_ends_even_if_dask_swallows_a_cancellation(project, monkeypatch):
    call_the_roll = pool.ClusterPool._call_the_roll

    async def deaf_at_first(self):
        with suppress(asyncio.CancelledError):
            await call_the_roll(self)
        await call_the_roll(self)

    monkeypatch.setattr(pool.ClusterPool, "_call_the_roll", deaf_at_first)
    project.write("t.py", "def test_it(on: bool): pass")
    assert [result.verdict for result in prove(cluster="local", jobs=1)] == ["pass"]


def test_a_function_cannot_go_to_a_cluster():
    assert "file.py::name" in everypath.explore(lambda: None, cluster="local").message
