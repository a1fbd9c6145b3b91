"""Check the label "needs free-threading", and --gil, against CPython with the GIL.

Each generated program has two or three jobs. Every outcome that everypath finds without the GIL is
taken as a failure, and gets its label. The program then runs without everypath in two ways:
switched at each check of CPython's eval breaker in turn, and on real threads if this build has
the GIL.

These are problems, and the exit status is then 3:
- an outcome of either way that is labelled "needs free-threading", or that --gil does not reach;
- a difference under --gil between the tree, the search over states, and no reduction at all.

Of the outcomes that "can happen", the table says how many each way showed. Those at checks are
counted in the programs whose schedules were all enumerated.
"""

import platform
import sys
from collections import Counter
from pathlib import Path

from measuring import make_parser, print_header, print_row, run_script
from switches import eval_breaks, exploring, programs, real_threads

BATCH = 50
COLUMNS = (
    "Programs",
    "Outcomes",
    "Need free-threading",
    "Not known",
    "Can happen",
    "Seen on real threads",
    "Can happen, enumerated",
    "Seen at checks",
    "Searches compared",
    "With no reduction",
)


def problems_of(found: exploring.Explored, seen: set[str]) -> list[str]:
    problems = [f"wrongly labelled: {each}" for each in seen if found.labels.get(each) is False]
    if found.by_tree is not None:
        problems += [f"--gil misses {each}" for each in seen - found.by_tree]
        for name, other in ("states", found.by_states), ("no reduction", found.unreduced):
            if other is not None and other != found.by_tree:
                problems.append(f"the tree and {name} differ in {other ^ found.by_tree}")
        problems += [
            f"--gil and the label differ on {each}"
            for each, label in found.labels.items()
            if label is not None and label != (each in found.by_tree)
        ]
    return problems


def compare(program: programs.Program, found: exploring.Explored, totals: Counter) -> list[str]:
    at_checks, is_whole = eval_breaks.outcomes(program, given.schedules)
    can_run = "t" not in sys.abiflags and "deadlock" not in {*at_checks, *found.labels}
    on_threads = real_threads.outcomes(program, given.seconds) if can_run else set()
    possible = {outcome for outcome, label in found.labels.items() if label}
    labels = Counter(found.labels.values())
    counts = [1, len(found.labels), labels[False], labels[None], labels[True]]
    counts += [len(possible & on_threads), is_whole * len(possible)]
    counts += [is_whole * len(possible & at_checks), None not in (found.by_tree, found.by_states)]
    counts += [None not in (found.by_tree, found.unreduced)]
    totals.update(dict(zip(COLUMNS, counts, strict=True)))
    problems = problems_of(found, at_checks | on_threads)
    if given.unseen and is_whole:
        problems += [f"seen at no check: {each}" for each in possible - at_checks - on_threads]
    return [f"{problems[0]}\n{program.source}"] if problems else []


def measure(folder: Path) -> list[str]:
    seeds = range(given.seed, given.seed + given.programs * given.every, given.every)
    totals: Counter[str] = Counter()
    problems = []
    for first in range(0, len(seeds), BATCH):
        batch = list(map(programs.generate, seeds[first : first + BATCH]))
        answers = exploring.explore(batch, folder, given.unreduced)
        for program, found in zip(batch, answers, strict=True):
            problems += compare(program, found, totals)
    print_header("Python", *COLUMNS)
    print_row(platform.python_version(), *[totals[name] for name in COLUMNS])
    return problems


if __name__ == "__main__":
    parser = make_parser(__doc__)
    add = parser.add_argument
    add("--programs", type=int, default=140, metavar="N", help="(default: %(default)s)")
    add("--seed", type=int, default=0, metavar="N", help="the first program (default: 0)")
    add("--every", type=int, default=1, metavar="N", help="only one seed in N")
    add("--schedules", type=int, default=500, metavar="N", help="at checks (default: %(default)s)")
    add("--unreduced", type=int, default=150, metavar="N", help="runs (default: %(default)s)")
    add("--seconds", type=float, default=0.05, help="on real threads (default: %(default)s)")
    add("--unseen", action="store_true", help='a "can happen" that no check gives is a problem too')
    given = parser.parse_args()
    run_script(measure)
