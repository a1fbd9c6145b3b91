"""A search goes on from its checkpoint to the exact count, and only with the same code."""

import json
import shutil
import signal
import subprocess
import sys
import time
from hashlib import sha256
from pathlib import Path
from random import Random

import pytest

import everypath
from everypath.workers.manifest import this_system

from .searches import ORDERS_RUNS, prove, wait_until, working_in, write_orders

VERSION_1 = Path(__file__).with_name("version_1")
# The command, but saving after every short slice.
HASTY = """
from everypath.cli.main import main
from everypath.search.parallel import coordinator
from everypath.workers import coordination
coordination.CHECKPOINT_SECONDS = coordination.SAVING_RATIO = 0
coordinator.LONGEST_SLICE, coordinator.MAX_SLICES_A_SECOND = 0.01, 1000
main()
"""


def saved_runs():
    if not Path("saved.json").exists():
        return 0
    searches = json.loads(Path("saved.json").read_text())["contents"]["searches"]
    return sum(search["tree"]["counts"]["tree_runs"] for search in searches.values())


@pytest.mark.parametrize("seed", range(2))
def test_a_coordinator_that_is_killed_again_and_again_gets_the_exact_count(project, seed):
    write_orders(project)
    random = Random(seed)
    flags = "explore", "t.py", "--exhaustive", "--strategy", "dpor", "--checkpoint", "saved.json"
    for _ in range(3):
        moment = saved_runs() + random.randint(1, 100)
        # The budget keeps it from finishing, however late the kill comes.
        more = "--max-runs", "200", "-j", str(random.randint(1, 3))
        command = [sys.executable, "-P", "-c", HASTY, *flags, *more]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            try:
                wait_until(lambda moment=moment: saved_runs() >= moment)
                time.sleep(random.random() / 50)
            finally:
                process.kill()
        wait_until(lambda: not working_in(project.path))
    assert 0 < saved_runs() < ORDERS_RUNS
    status, [result] = project.json(*flags, "-j", 2)
    assert (status, result["verdict"], result["runs"]) == (0, "pass", ORDERS_RUNS)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_saves_every_run_that_it_reports(project, number):
    write_orders(project, "open('started', 'w').close()", threads=12)
    flags = (
        "t.py",
        "--exhaustive",
        "--strategy",
        "dpor",
        "--checkpoint",
        "saved.json",
        "-j",
        2,
        "--json",
    )
    with project.start("explore", "--outside", *flags) as process:
        wait_until(Path("started").exists)
        process.send_signal(number)
        stdout, stderr = process.communicate(timeout=60)
    [result] = json.loads(stdout)["results"]
    assert (process.returncode, stderr) == (3, "")
    assert "interrupted" in [limit["kind"] for limit in result["limits"]]
    assert saved_runs() == result["runs"]
    wait_until(lambda: not working_in(project.path))


def test_each_command_has_a_budget_of_its_own_and_the_runs_add_up(project):
    write_orders(project)
    counts = [prove(checkpoint="saved.json", options={"max_runs": 300})[0] for _ in range(4)]
    assert [(result.verdict, result.runs) for result in counts] == [
        ("incomplete", 300),
        ("incomplete", 600),
        ("pass", ORDERS_RUNS),
        ("pass", ORDERS_RUNS),
    ]


def test_a_run_that_the_budget_cut_short_is_made_again(project):
    project.write(
        "t.py",
        """
        import os
        def test_it(n: int):
            if n == 7:
                while os.path.exists("slow"):
                    os.getpid()
                    n = [n][0]
                assert False
        """,
    )
    Path("slow").touch()
    options = {"time": 1, "max_steps": 10**9}
    assert prove(checkpoint="saved.json", options=options)[0].verdict == "incomplete"
    Path("slow").unlink()
    assert prove(checkpoint="saved.json", options=options | {"time": 300})[0].verdict == "fail"


def test_a_saved_failure_is_seen_again_before_it_is_reported(project):
    project.example("test_bank.py").rename("t.py")
    first, again = (prove(checkpoint="saved.json")[0] for _ in range(2))
    assert (again.verdict, again.runs) == ("fail", first.runs)
    assert again.failures[0].case == first.failures[0].case
    assert again.failures[0].inputs == {"amount": 51}


def test_a_checkpoint_of_other_code_or_flags_is_refused_and_kept(project, monkeypatch):
    def refusal(**options):
        before = Path("saved.json").read_text()
        [result] = prove(checkpoint="saved.json", options=options)
        assert result.verdict == "error" and Path("saved.json").read_text() == before
        return result.message

    late = project.write("late.py", "")
    project.write("t.py", "import os\ndef test_it(): import late; os.environ.get('SIZE')")
    assert prove(checkpoint="saved.json")[0].verdict == "pass"
    assert "it has --slack as 0.3, not 0" in refusal(slack=0)
    monkeypatch.setenv("SIZE", "3")
    assert "the environment variable SIZE is different" in refusal()
    late.write_text("edited = True")
    assert "the file late.py is different" in refusal()
    result = everypath.explore("late.py", checkpoint="saved.json")
    assert 'it has the targets as ["t.py"], not ["late.py"]' in result.message


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda text: text[:200], "cut short"),
        (lambda text: "[]", "is not a checkpoint"),
        (lambda text: text.replace('"version": 1', '"version": 3'), "has version 3"),
        (lambda text: text.replace('"root":false', '"root":true'), "is damaged"),
    ],
)
def test_a_file_that_is_no_sound_checkpoint_is_refused_and_kept(project, spoil, expected):
    text = spoil((VERSION_1 / "checkpoint.json").read_text())
    project.write("saved.json", text)
    [result] = prove(checkpoint="saved.json")
    assert expected in result.message and Path("saved.json").read_text() == text


def test_a_checkpoint_that_cannot_be_written_is_refused_at_once(project):
    write_orders(project)
    assert "cannot be" in prove(checkpoint="t.py/saved.json")[0].message


def rewrite(path, change):
    """Changes each search in a checkpoint, and keeps its digest right."""
    document = json.loads(Path(path).read_text())
    for search in document["contents"]["searches"].values():
        change(search)
    contents = json.dumps(document["contents"], separators=(",", ":"))
    Path(path).write_text(json.dumps(document | {"sha256": sha256(contents.encode()).hexdigest()}))


def resume_released(project, path, source):
    """From a stored checkpoint of another build, as if that had had our version of Python."""
    for file in (path, source):
        shutil.copy(file, project.path)
    system = this_system() | {"everypath": "another"}
    rewrite(path.name, lambda search: search["inventory"].update(system=system))
    done = project.run("explore", source.name, "--exhaustive", "--checkpoint", path.name, "--json")
    assert "Another release of everypath began this checkpoint" in done.stderr
    return json.loads(done.stdout)["results"]


def test_a_checkpoint_of_version_1_is_searched_again(project):
    grown = VERSION_1 / "grown"
    [result] = resume_released(project, grown / "printing.json", grown / "printing.py")
    assert result["verdict"] == "pass"
    assert result["runs"] + result["states"] >= 90  # the orders that it has, 6! / 2! ** 3


def test_the_failures_in_a_checkpoint_of_version_1_recur(project):
    source = Path(__file__).parents[1] / "tasks/version_1/grown/grown.py"
    results = resume_released(project, VERSION_1 / "grown/failed.json", source)
    # With no search, the one run is the failure's.
    outcomes = [(result["verdict"], result["runs"], result["limits"]) for result in results]
    assert outcomes == [("fail", 1, [])] * 4


def test_the_failure_in_a_checkpoint_of_version_2_recurs(project):
    source = Path(__file__).parents[1] / "tasks/version_1/bank.py"
    [result] = resume_released(
        project, VERSION_1.with_name("version_2") / "checkpoint.json", source
    )
    assert (result["runs"], result["failures"][0]["inputs"]) == (1, {"amount": 51})


def test_a_checkpoint_with_a_model_from_the_future_is_refused(project):
    def change(search):
        for failure in search["failures"].values():
            failure["model"] = 99

    write_orders(project)
    rewrite(shutil.copy(VERSION_1 / "grown/failed.json", "saved.json"), change)
    assert "has model 99" in prove(checkpoint="saved.json")[0].message


def test_the_runs_of_another_build_prove_nothing(project):
    write_orders(project)
    assert prove(checkpoint="saved.json")[0].verdict == "pass"
    rewrite("saved.json", lambda search: search["inventory"]["system"].update(everypath="other"))
    [result] = prove(checkpoint="saved.json", options={"max_runs": 10})
    assert (result.verdict, result.runs) == ("incomplete", 10)
