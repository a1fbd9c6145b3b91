"""Which code is instrumented, and whose it is."""

import os
import sys
from functools import cache

OUR_FOLDER = os.path.join(os.path.abspath(__file__).rsplit(os.sep, 4)[0], "")
_STANDARD_FOLDER = os.path.join(os.path.dirname(os.__file__), "")

# A call into one of these runs as it is: our own machinery, and the test runner's.
_LEFT_ALONE = frozenset(
    """
    everypath greenlet z3 pluggy _pytest pytest coverage pytest_cov xdist execnet _distutils_hack
    _virtualenv
    """.split()
)
# The parts of pytest that change the tested code's state, or that its threads call.
_OBSERVED = frozenset(
    f"_pytest.{name}"
    for name in "monkeypatch capture recwarn logging raises python_api cacheprovider tmpdir".split()
)
_SITE_FOLDERS = ("site-packages", "dist-packages")
_RUNNERS = frozenset(["_pytest", "pluggy", "pytest_asyncio"])
_RUNNER_FILES = ("/unittest/case.py", "/unittest/async_case.py", "/anyio/pytest_plugin.py")
_PLUMBING = frozenset(
    """threading queue contextlib multiprocessing/synchronize importlib/__init__
    concurrent/futures/_base concurrent/futures/thread socket ssl selectors""".split()
)


def is_left_alone(module: str, filename: str) -> bool:
    if filename.startswith(OUR_FOLDER):
        return True
    if module in _OBSERVED:
        return False
    return module.partition(".")[0] in _LEFT_ALONE and bool(package_of(filename))


@cache
def package_of(filename: str) -> str:
    """The installed package or standard module that a file is part of; empty for the user's own."""
    if filename.startswith("<frozen "):
        return filename[8:-1].partition(".")[0]
    folder, top = os.path.split(filename)
    while top:
        if os.path.join(folder, "") == _STANDARD_FOLDER:
            name = top.removesuffix(".py")
            if name.startswith("_sysconfigdata"):
                return "sysconfig"
            return name if name in sys.stdlib_module_names else ""
        if os.path.basename(folder) in _SITE_FOLDERS or top in _installed_in(folder):
            return top.removesuffix(".py")
        folder, top = os.path.split(folder)
    return ""


@cache
def _installed_in(folder: str) -> frozenset[str]:
    """What an installer put there, as `pip install --target` does."""
    names: set[str] = set()
    try:
        for entry in os.listdir(folder):
            if entry.endswith(".dist-info"):
                with open(os.path.join(folder, entry, "RECORD"), encoding="utf-8") as record:
                    names.update(line.partition(",")[0].partition("/")[0] for line in record)
    except OSError:
        pass
    return frozenset(names)


@cache
def is_test_runner(filename: str) -> bool:
    """Whether a report leaves this code out, as pytest's own reports do. Safe in mid-run."""
    return filename.endswith(_RUNNER_FILES) or not _RUNNERS.isdisjoint(filename.split("/")[-3:-1])


def is_plumbing(filename: str) -> bool:
    """Whether a report does better to show the caller of this code."""
    name = filename.removeprefix(_STANDARD_FOLDER).removesuffix(".py")
    return name in _PLUMBING or name.startswith("<frozen importlib._bootstrap")
