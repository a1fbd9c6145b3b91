"""How many threaded tests of published suites get a verdict, unchanged, under --everypath.

A plain session first finds the tests that pass, start a thread and no process, and stay on
loopback. A second session explores those. Both results are kept in the cache, as lines of JSON.

Each failure is listed. It counts as decided only if the suite's entry here gives its true reason,
and as a false alarm until then. The exit status is 3 if there is one, if under 95% of the tests
are explored, or if under 70% are decided.
"""

import argparse
import json
import re
import shutil
import sys
import sysconfig
import tempfile
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from measuring import (
    DRIVERS,
    MeasurementError,
    add_cache_flag,
    install,
    make_parser,
    print_header,
    print_row,
    python,
    run_script,
)

LEAST_EXPLORED, LEAST_DECIDED = 0.95, 0.70
STATUSES = ("proved", "failed", "incomplete")
SESSION_SECONDS = 6 * 3600
Test = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Suite:
    release: str  # whose sdist has the tests; empty for those of this Python
    paths: tuple[str, ...]
    needs: tuple[str, ...] = ()
    # A pattern for a test's id and report, if it really can fail so; and why it can.
    true_failures: Mapping[str, str] = field(default_factory=dict)
    flags: tuple[str, ...] = ()


ASYNCIO, COV, MOCK = "pytest-asyncio==1.5.0", "pytest-cov==7.1.0", "pytest-mock==3.17.0"
TIMEOUT = "pytest-timeout==2.4.0"
FOR_CHEROOT = (
    COV, MOCK, "pytest-xdist==3.9.0", "pytest-rerunfailures==16.7", "portend==3.2.1",
    "requests-toolbelt==1.0.0", "requests-unixsocket==0.4.1", "pyOpenSSL==25.1.0",
    "jaraco.text==4.3.0", "pypytools==0.6.2", "trustme==1.2.1",
)  # fmt: skip
IN_PAHO = {
    "'NoneType' object has no attribute 'join'": "loop_stop reads _thread after the loop clears it",
    r"assert not mqttc\.is_connected": "on_disconnect is called before the state is changed",
    "publish_before_connect.*assert not packet_in": "it needs the loop to connect a second time",
}
IN_PYKKA = {
    r"(?s)deadlock.*_actor_loop_teardown": "ask() can put its message after an actor's last look",
}
IN_THREAD_POOL = {
    "test_idle_thread_reuse.*[23] != 1": "a worker counts as idle only after it has set the result",
    "test_free_reference.*is not None": "a worker still holds the result that it has just set",
}
SUITES = {
    "janus": Suite(
        "janus==2.1.1",
        ("tests/test_async.py", "tests/test_mixed.py", "tests/test_sync.py"),
        (ASYNCIO, COV),
    ),
    "pykka": Suite("pykka==4.5.0", ("tests",), (MOCK,), IN_PYKKA),
    "paho": Suite("paho-mqtt==2.2.0", ("tests/test_client.py",), true_failures=IN_PAHO),
    "cheroot": Suite("cheroot==11.1.2", ("cheroot/test",), FOR_CHEROOT, flags=("-n0", "--no-cov")),
    "filelock": Suite("filelock==4.7.0", ("tests",), (ASYNCIO, MOCK, TIMEOUT)),
    "test_queue": Suite("", ("test/test_queue.py",)),
    "test_thread_pool": Suite(
        "", ("test/test_concurrent_futures/test_thread_pool.py",), true_failures=IN_THREAD_POOL
    ),
}


def sources(suite: Suite, cache: Path) -> Path:
    """The folder to start pytest in."""
    version = sysconfig.get_config_var("py_version")
    target = cache / "sources" / (suite.release.replace("==", "-") or f"cpython-{version}")
    if target.is_dir():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as name:
        scratch = Path(name)
        (unpack(suite.release, scratch) if suite.release else copy_own(scratch)).rename(target)
    return target


def unpack(release: str, scratch: Path) -> Path:
    """pip unpacks an sdist before it asks for a build backend, which may then be missing."""
    flags = "--no-deps", "--no-binary", ":all:", "--no-build-isolation", "--no-clean"
    done = python("-m", "pip", "download", *flags, release, folder=scratch, env={"TMPDIR": scratch})
    for found in scratch.glob("pip-download-*/*/PKG-INFO"):
        return found.parent
    raise MeasurementError(f"could not download {release}, {done.complaint}")


def copy_own(scratch: Path) -> Path:
    own = Path(sysconfig.get_path("stdlib"), "test")
    shutil.copytree(own, scratch / "lib" / "test", ignore=shutil.ignore_patterns("__pycache__"))
    (scratch / "lib" / "pytest.ini").touch()
    return scratch / "lib"


def session(suite: Suite, cache: Path, results: Path, *flags: object) -> None:
    folder = sources(suite, cache)
    # pip would install a pytest of its own beside each plugin, which does no harm.
    packages = install([suite.release, *suite.needs], cache) if suite.release else folder
    # A case that an earlier session saved would be tried first.
    shutil.rmtree(folder / ".everypath", ignore_errors=True)
    partial = results.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    shutil.copy(DRIVERS / "suite_survey.py", packages)
    arguments = "-p", "suite_survey", f"--survey={partial}", "-p", "no:cacheprovider", *flags
    arguments += "--continue-on-collection-errors", *suite.flags, *suite.paths
    done = python(
        "-m", "pytest", *arguments, folder=folder, packages=packages, timeout=SESSION_SECONDS
    )
    if done.status not in (0, 1):
        raise MeasurementError(f"pytest gave {done.complaint}\n{done.stdout[-2000:]}")
    partial.rename(results)


def read(results: Path) -> list[Test]:
    return list(map(json.loads, results.read_text().splitlines()))


def survey(name: str, given: argparse.Namespace, folder: Path) -> list[Test]:
    suite, cache = SUITES[name], given.cache
    if not all((sources(suite, cache) / path).exists() for path in suite.paths):
        print(f"{name} is left out, since this Python does not come with it.", file=sys.stderr)
        return []
    stem = f"{name}-on-{sources(suite, cache).name}-{sysconfig.get_config_var('SOABI')}"
    plain, explored = (cache / f"{stem}.{kind}.jsonl" for kind in ("plain", "explored"))
    if not plain.exists():
        session(suite, cache, plain)
    ids = [
        test["id"]
        for test in read(plain)
        if test["threads"] and test["outcome"] == "passed" and not test["left_out"]
    ]
    ids = [each for each in ids if re.search(given.match, each)][:: given.every]
    if not ids:
        return []
    (folder / "ids.json").write_text(json.dumps(ids))
    flags = [f"--survey-only={folder / 'ids.json'}", "--everypath"]
    flags += [f"--everypath-time={given.time}"] * bool(given.time)
    flags += [f"--everypath-max-runs={given.max_runs}"] * bool(given.max_runs)
    session(suite, cache, explored, *flags)
    return read(explored)


def true_reason(name: str, test: Test) -> str:
    known, text = SUITES[name].true_failures, f"{test['id']}: {test.get('report', '')}"
    return next((why for pattern, why in known.items() if re.search(pattern, text)), "")


def measure(given: argparse.Namespace, folder: Path) -> list[str]:
    print_header("Suite", "Tests", "Explored", *map(str.capitalize, STATUSES), "Seconds")
    total: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    failures, missed = [], []
    for name in given.suites or SUITES:
        tests = survey(name, given, folder)
        counts = Counter(test.get("status") for test in tests)
        row = {"tests": len(tests), "explored": sum(counts[each] for each in STATUSES)}
        row |= {each: counts[each] for each in STATUSES}
        row["seconds"] = round(sum(test.get("seconds", 0) for test in tests))
        print_row(name, *row.values())
        total.update(row)
        for test in tests:
            status = test.get("status", test["outcome"])
            if status == "failed" and (why := true_reason(name, test)):
                total["true"] += 1
                failures.append(f"{test['id']}: {why}")
            elif test["outcome"] == "failed":
                missed.append(f"{name}: {test['id']} fails, and no true reason is known")
            elif status != "proved":
                reason = re.sub(r"\b\d[\d,.]*", "N", test.get("reason", "").partition("\n")[0])
                reasons[f"{name}, {status}: {reason}"] += 1
    decided = total["proved"] + total.pop("true", 0)
    print_row("all", *total.values())
    tests = max(total["tests"], 1)
    print(f"\n{total['explored'] / tests:.0%} are explored, and {decided / tests:.0%} decided.")
    print("", *failures, *(f"{n:4} {why}" for why, n in reasons.most_common()), sep="\n")
    missed += ["too few are explored"] * (total["explored"] < LEAST_EXPLORED * tests)
    return missed + ["too few are decided"] * (decided < LEAST_DECIDED * tests)


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("suites", nargs="*", metavar="NAME", help=f"of {', '.join(SUITES)}")
    parser.add_argument("--time", type=float, metavar="SECONDS", help="for each test")
    parser.add_argument("--max-runs", type=int, metavar="N", help="for each test")
    parser.add_argument("--match", default="", metavar="REGEX", help="only the tests with such ids")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth test")
    add_cache_flag(parser)
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.suites if name not in SUITES]:
        parser.error(f"no such suite: {', '.join(unknown)}")
    run_script(lambda folder: measure(arguments, folder))
