"""How long `everypath check` takes to its verdict, at default settings.

The classes are those of tests/programs/classes.py, and three published ones. The exit status is 3
if one gets the wrong verdict, or its command takes over 10 s.
"""

import ast
from collections.abc import Iterator
from pathlib import Path

from measuring import (
    BENCHMARKS,
    add_cache_flag,
    install,
    make_parser,
    print_header,
    print_row,
    python,
    run_script,
)

CLASSES = BENCHMARKS.parent / "tests" / "programs" / "classes.py"
PINS = ["cachetools==8.0.5", "sortedcontainers==2.4.0"]
LONGEST = 10


def entries(cache: Path) -> Iterator[tuple[str, list[str], str]]:
    """Each one's name, its arguments, and the verdict that it should get."""
    for node in ast.parse(CLASSES.read_bytes()).body:
        if isinstance(node, ast.ClassDef):
            yield node.name, [f"{CLASSES}::{node.name}"], (ast.get_docstring(node) or "")[:4]
    for target in "cachetools.LRUCache(2)", "sortedcontainers.SortedDict()":
        yield target, [target, f"--pythonpath={install(PINS, cache)}"], "fail"
    methods = [f"--method={name}" for name in ("put", "get", "qsize")]
    yield "queue.Queue(2): put, get, qsize", ["queue.Queue(2)", *methods], "pass"


def measure(cache: Path, folder: Path) -> list[str]:
    print_header("Class", "Verdict", "Scenarios", "Runs", "Causes", "Command (s)", text=(0, 1))
    missed = []
    for name, arguments, wanted in entries(cache):
        done = python("-m", "everypath", "check", *arguments, "--json", folder=folder)
        [result] = done.document()["results"]
        counts = f"{result['scenarios']:,}", f"{result['runs']:,}", len(result["failures"])
        print_row(name, result["verdict"], *counts, f"{done.wall:.1f}")
        if result["verdict"] != wanted or done.wall > LONGEST:
            missed.append(f"{name} did not {wanted} in {LONGEST} s")
    return missed


if __name__ == "__main__":
    parser = make_parser(__doc__)
    add_cache_flag(parser)
    given = parser.parse_args()
    run_script(lambda folder: measure(given.cache, folder))
