"""Check everypath against real threads of free-threaded Python, on pairs of operations.

The operations of each sample object are found by trial: its methods, the forms of syntax, and the
functions of the built-ins and of some C modules. A pair is two jobs on one object, of one or two
operations each. An outcome is what both jobs got, and what the object holds afterwards.

Each pair runs many times on real threads, and then everypath searches the same source. A miss is
an outcome of real threads, a crash included, that a search with the verdict PASS did not reach.

Not serial counts the pairs where real threads gave an outcome that no order of whole operations
gives: it is the oracle's power, and needs two cores. Decided is the share with no limit.
Only in the search counts those that were always serial on real threads, but not under everypath.

With --seen, the pairs and their outcomes on real threads are kept in a file. If it exists, its
pairs are used, and run only until each has its --overlaps. --only search runs none of them.

The exit status is 3 if there is a miss, or if a pair ends in FAIL: none asserts anything.
"""

import argparse
import sys
import warnings
from pathlib import Path

from measuring import MeasurementError, make_parser, run_script
from pairs import choosing, exploring, real_threads, records, reporting
from pairs.records import Record

SAVE_EVERY = 250


def parse() -> argparse.Namespace:
    parser = make_parser(__doc__)
    add = parser.add_argument
    add("--pairs", type=int, default=5000, metavar="N", help="(default: %(default)s)")
    add("--seed", type=int, default=0, metavar="N", help="chooses the pairs (default: 0)")
    add("--overlaps", type=int, default=1500, metavar="N", help="rounds (default: %(default)s)")
    add("--seconds", type=float, default=0.15, help="most CPU time for them (default: %(default)s)")
    add("--seen", type=Path, metavar="FILE", help="keeps the pairs and the real threads' outcomes")
    add("--only", choices=["threads", "search"], help="one side of the comparison")
    add("-j", "--jobs", type=int, default=1, metavar="N", help="searches at a time (default: 1)")
    add("--type", action="append", choices=choosing.KINDS, metavar="NAME", help="only this object")
    add("-k", default="", metavar="TEXT", help="only pairs with this in an operation or object")
    add("--not-serial", action="store_true", help="only pairs with an outcome that is not serial")
    add("--every", type=int, default=1, metavar="N", help="only one pair in N")
    add("--pair", action="append", metavar="KEY", help="only this pair")
    add("--source", metavar="KEY", help="print this pair as a test, and stop")
    add("--unseen", action="store_true", help="list the outcomes that only the search reached")
    add("--undecided", action="store_true", help="list the reasons for verdicts other than PASS")
    add("--examples", type=int, default=2, metavar="N", help="in each group (default: 2)")
    given = parser.parse_args()
    if given.only == "search" and not (given.seen and given.seen.exists()):
        parser.error("--only search needs the file of --seen")
    return given


def is_wanted(record: Record, given: argparse.Namespace) -> bool:
    return (
        record.kind in (given.type or choosing.KINDS)
        and given.k in f"{record.kind}: {record.title}"
        and record.key in (given.pair or [record.key])
    )


def choose(given: argparse.Namespace) -> list[Record]:
    if given.seen and given.seen.exists():
        return records.read(given.seen)
    with warnings.catch_warnings(action="ignore"):
        return choosing.choose(given.pairs, given.seed, given.type or choosing.KINDS)


def observe(chosen: list[Record], known: list[Record], given: argparse.Namespace) -> None:
    due = [record for record in chosen if record.overlaps < given.overlaps and not record.is_fatal]
    for start in range(0, len(due), SAVE_EVERY):
        for record in due[start : start + SAVE_EVERY]:
            real_threads.observe(record, given.overlaps - record.overlaps, given.seconds)
        if given.seen:
            records.write(given.seen, known)


def measure(given: argparse.Namespace, folder: Path) -> list[str]:
    known = choose(given)
    chosen = [record for record in known if is_wanted(record, given)][:: given.every]
    if given.only != "search":
        observe(chosen, known, given)
    chosen = [record for record in chosen if record.surprises or not given.not_serial]
    if not chosen:
        raise MeasurementError("there is no such pair")
    reporting.print_power(chosen)
    if given.only == "threads":
        return []
    searches = exploring.search(chosen, folder, given.jobs)
    reporting.print_table(searches)
    reporting.print_grouped("Missed", searches, lambda search: search.misses, given.examples)
    if given.unseen:
        heading = "Only in the search"
        reporting.print_grouped(heading, searches, lambda search: search.unseen, given.examples)
    # A job may really wait for ever, or crash the interpreter.
    broken = [s for s in searches if s.verdict in ("fail", "error") and not s.record.is_fatal]
    reporting.print_undecided(searches if given.undecided else broken, given.examples)
    missed = sum(bool(search.misses) for search in searches)
    problems = {
        "have an outcome that a PASS missed": missed,
        "ended in FAIL or an error": len(broken),
    }
    return [f"{count} pairs {what}" for what, count in problems.items() if count]


def print_source(given: argparse.Namespace) -> None:
    known = {record.key: record for record in choose(given)}
    if given.source not in known:
        sys.exit(f"there is no pair {given.source}")
    print(exploring.standalone(known[given.source]), end="")


if __name__ == "__main__":
    given = parse()
    if getattr(sys, "_is_gil_enabled", lambda: True)():
        sys.exit("oracle.py needs a free-threaded Python, such as python3.14t, with the GIL off")
    if given.source:
        print_source(given)
    else:
        run_script(lambda folder: measure(given, folder))
