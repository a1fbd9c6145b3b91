"""Run every benchmark, one after another, and list those that missed a target.

That gives each figure in the docs that needs no outside sources. It needs the programs of
.ci/install-programs and the extra `test-cluster`, and takes an hour or more. Keep the machine idle.
"""

import subprocess
import sys

from measuring import BENCHMARKS, make_parser

SCRIPTS = sorted({path.stem for path in BENCHMARKS.glob("*.py")} - {"all", "measuring"})

if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("scripts", nargs="*", metavar="NAME", help=f"of {', '.join(SCRIPTS)}")
    names = parser.parse_args().scripts or SCRIPTS
    if unknown := [name for name in names if name not in SCRIPTS]:
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    missed = []
    for name in names:
        print(f"\n## python benchmarks/{name}.py\n", flush=True)
        if subprocess.run([sys.executable, BENCHMARKS / f"{name}.py"]).returncode:
            missed.append(name)
    sys.exit(f"\nMissed a target: {', '.join(missed)}" if missed else 0)
