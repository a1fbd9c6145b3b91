"""A search reaches all that real threads do with a pair of operations, or it records a limit.

This is a seeded part of benchmarks/oracle.py, and needs free-threaded Python and two cores.
"""

import subprocess
import sys
from pathlib import Path

ORACLE = Path(__file__).parents[3] / "benchmarks" / "oracle.py"
PAIRS = 70
OBJECTS = [
    *"list dict set deque bytearray OrderedDict defaultdict instance StringIO".split(),
    *["dict values", "list iterator", "enumerate"],
]


def test_a_search_reaches_each_outcome_of_real_threads_or_has_a_limit(project):
    flags = [f"--pairs={PAIRS}", "--seed=1", *(f"--type={name}" for name in OBJECTS)]
    done = subprocess.run([sys.executable, ORACLE, *flags], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr

    [totals] = [line for line in done.stdout.splitlines() if line.startswith("| All |")]
    _, pairs, not_serial, decided, *_ = totals.strip("| ").split(" | ")
    assert int(pairs) == PAIRS
    # Threads that never overlap would show no miss, and nor would a limit on every pair.
    assert int(not_serial) >= PAIRS // 10
    assert int(decided.removesuffix("%")) >= 60
