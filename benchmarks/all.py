"""Run every benchmark, one after another, and list how each ended.

That gives each figure in the docs that needs no outside sources. It needs the programs of
.ci/install-programs and the extra `test-cluster`, and takes over an hour. Keep the machine idle.
It leaves out oracle.py, which needs free-threaded Python.
"""

import subprocess
import sys
import time

from measuring import BENCHMARKS, MISSED_A_TARGET, make_parser, print_header, print_row

SCRIPTS = sorted({path.stem for path in BENCHMARKS.glob("*.py")} - {"all", "measuring", "oracle"})
OUTCOMES = {0: "measured", MISSED_A_TARGET: "measured, and missed a target"}


def run(name: str) -> tuple[int, float]:
    print(f"\n## python benchmarks/{name}.py\n", flush=True)
    began = time.perf_counter()
    status = subprocess.run([sys.executable, BENCHMARKS / f"{name}.py"]).returncode
    return status, time.perf_counter() - began


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("scripts", nargs="*", metavar="NAME", help=f"of {', '.join(SCRIPTS)}")
    names = parser.parse_args().scripts or SCRIPTS
    if unknown := [name for name in names if name not in SCRIPTS]:
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    ended = {name: run(name) for name in names}
    print("\n## Summary\n")
    print_header("Script", "Minutes", "Outcome", text=(0, 2))
    for name, (status, seconds) in ended.items():
        print_row(name, f"{seconds / 60:.1f}", OUTCOMES.get(status, "could not measure"))
    statuses = {status for status, _ in ended.values()}
    sys.exit(max(statuses) if statuses <= OUTCOMES.keys() else 1)
