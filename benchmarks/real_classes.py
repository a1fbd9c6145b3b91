"""Run `everypath check` on the classes of published packages, and confirm the bugs that it finds.

Each classes/*.toml has [[class]] tables:

  install  exact pins, the package itself first; empty for the standard library
  target   a dotted name or call, or FILE.py::name relative to classes/
  methods  optional: call only these
  flags    optional: more arguments for `check`, such as ["--calls", "3"]
  python   optional: the only release to run it on, such as "3.12"
  claim    optional: the place where the package says that it is thread-safe
  bugs     optional: tables of `cause`, a regular expression for one of the causes that `check`
           names, and `what`, a sentence

A bug is confirmed if `check` reports its cause, and the exported test then fails in the same way
on real threads, in a Python that cannot import everypath. Bugs in a class with no `claim` are
confirmed too, but counted apart. A FAIL with no bug listed was not judged to be a defect.

The exit status is 3 if a class could not be checked, or a bug was not confirmed.
"""

import platform
import re
import tempfile
import tomllib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from measuring import (
    BENCHMARKS,
    MeasurementError,
    add_cache_flag,
    install,
    last_line,
    make_parser,
    print_header,
    print_row,
    python,
    run_script,
)

CLASSES = BENCHMARKS / "classes"
GIL_LABELS = {True: "happens with the GIL", False: "needs free-threading", None: "not known"}
STANDARD_LIBRARY = "standard library"


@dataclass(frozen=True, slots=True)
class Bug:
    cause: str
    what: str


@dataclass(frozen=True, slots=True)
class Entry:
    source: str
    install: list[str]
    target: str
    methods: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    python: str = ""
    claim: str = ""
    bugs: list[Bug] = field(default_factory=list)

    @classmethod
    def read_all(cls, path: Path) -> list[Self]:
        try:
            return [
                cls(path.stem, **table | {"bugs": [Bug(**bug) for bug in table.get("bugs", ())]})
                for table in tomllib.loads(path.read_text(encoding="utf-8")).get("class", ())
            ]
        except (TypeError, tomllib.TOMLDecodeError) as error:
            raise MeasurementError(f"{path.name}: {error}") from None

    @property
    def package(self) -> str:
        return self.install[0].replace("==", " ") if self.install else STANDARD_LIBRARY

    @property
    def name(self) -> str:
        return self.target.rpartition("::")[2]

    def suits_this_python(self) -> bool:
        wanted = tuple(filter(None, self.python.split(".")))
        return platform.python_version_tuple()[: len(wanted)] == wanted

    def matches(self, words: list[str]) -> bool:
        text = f"{self.source} {self.package} {self.target}".lower()
        return not words or any(word.lower() in text for word in words)


@dataclass(slots=True)
class Outcome:
    entry: Entry
    verdict: str = "error"
    confirmed: list[tuple[Bug, str]] = field(default_factory=list)  # each with its GIL label
    problems: list[str] = field(default_factory=list)


def check(entry: Entry, seconds: float, cache: Path, folder: Path) -> dict[str, Any]:
    target = f"{CLASSES}/{entry.target}" if ".py::" in entry.target else entry.target
    flags = [f"--time={seconds}", *(f"--method={name}" for name in entry.methods), *entry.flags]
    if entry.install:
        flags.append(f"--pythonpath={install(entry.install, cache)}")
    done = python("-m", "everypath", "check", target, *flags, "--json", folder=folder)
    result: dict[str, Any] = done.document()["results"][0]
    if result["verdict"] == "error":
        raise MeasurementError(f"could not be checked: {last_line(result['message'])}")
    return result


def confirm(bug: Bug, result: dict[str, Any], folder: Path) -> str:
    """Its GIL label, once an exported test has failed. Several causes may be the one bug."""
    causes = result.get("causes", [])
    problem = MeasurementError(f"no cause matches {bug.cause!r} among {causes}")
    found = zip(causes, result["failures"], strict=False)
    for cause, failure in sorted(found, key=lambda pair: not pair[1]["gil"]):
        if re.search(bug.cause, cause):
            try:
                run_exported(failure["case"], folder)
            except MeasurementError as error:
                problem = MeasurementError(f"{cause}: {error}")
            else:
                return GIL_LABELS[failure["gil"]]
    raise problem


def run_exported(case: str, folder: Path) -> None:
    test = folder / "test_exported.py"
    done = python("-m", "everypath", "export", case, "-o", test, folder=folder)
    if done.status != 0:
        raise MeasurementError(f"it was not exported, {done.complaint}")
    # With no site-packages, and so with no everypath.
    bare = {"PYTHONPATH": "", "PYTHONHASHSEED": 0}
    if python("-S", "-P", "-c", "import everypath", folder=folder, env=bare).status == 0:
        raise MeasurementError("everypath can be imported even with no site-packages")
    done = python("-S", "-P", test, folder=folder, env=bare)
    promised = re.search(r"can fail with\n#\s+([\w.]+)", test.read_text(encoding="utf-8"))
    if not promised:
        raise MeasurementError("the exported test does not say how it fails")
    if done.status != 1 or not re.search(rf"^{re.escape(promised[1])}\b", done.stderr, re.M):
        raise MeasurementError(f"its test did not fail with {promised[1]}, {done.complaint}")


def survey(entry: Entry, seconds: float, cache: Path, folder: Path) -> Outcome:
    """Print the entry's row. Whatever goes wrong, the other entries still run."""
    outcome = Outcome(entry)
    cells: list[object] = ["-"] * 3
    try:
        result = check(entry, seconds, cache, folder)
    except MeasurementError as error:
        outcome.problems.append(str(error))
    else:
        outcome.verdict = result["verdict"]
        cells = [f"{result['scenarios']:,}", f"{result['seconds']:.1f}", len(result["failures"])]
        for bug in entry.bugs:
            try:
                outcome.confirmed.append((bug, confirm(bug, result, folder)))
            except MeasurementError as error:
                outcome.problems.append(str(error))
    bugs = f"{len(outcome.confirmed)} of {len(entry.bugs)}" if entry.bugs else ""
    claimed = "yes" if entry.claim else "no"
    print_row(entry.package, f"`{entry.name}`", claimed, outcome.verdict, *cells, bugs)
    return outcome


def print_bugs(title: str, outcomes: list[Outcome]) -> None:
    if not any(outcome.confirmed for outcome in outcomes):
        return
    print(f"\n{title}\n")
    print_row("Package", "Class", "What happens", "Claim", "GIL")
    print_row(*["---"] * 5)
    for outcome in outcomes:
        entry = outcome.entry
        for bug, label in outcome.confirmed:
            print_row(entry.package, f"`{entry.name}`", bug.what, entry.claim or "none", label)


def print_totals(outcomes: list[Outcome]) -> None:
    packages = {
        outcome.entry.package.partition(" ")[0] for outcome in outcomes if outcome.entry.install
    }
    standard = f" and the {STANDARD_LIBRARY}" * any(not each.entry.install for each in outcomes)
    # One class may have several entries, each with other methods.
    classes = {(outcome.entry.package, outcome.entry.target) for outcome in outcomes}
    print(
        f"\n{len(outcomes)} checks of {len(classes)} classes in {len(packages)} packages{standard}"
    )
    for title, is_claimed in (("With a claim", True), ("With no claim", False)):
        group = [outcome for outcome in outcomes if bool(outcome.entry.claim) == is_claimed]
        verdicts = Counter(outcome.verdict for outcome in group)
        counts = ", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items()))
        confirmed = sum(len(outcome.confirmed) for outcome in group)
        listed = sum(len(outcome.entry.bugs) for outcome in group)
        print(f"{title}: {counts or 'none'}; {confirmed} of {listed} bugs confirmed")


def measure(
    words: list[str], only_bugs: bool, seconds: float, cache: Path, folder: Path
) -> list[str]:
    entries = [entry for path in sorted(CLASSES.glob("*.toml")) for entry in Entry.read_all(path)]
    entries = [entry for entry in entries if entry.matches(words) and (entry.bugs or not only_bugs)]
    if not any(entry.suits_this_python() for entry in entries):
        raise MeasurementError(f"no such entry runs on Python {platform.python_version()}")
    columns = (
        "Package",
        "Class",
        "Claim",
        "Verdict",
        "Scenarios",
        "Seconds",
        "Causes",
        "Bugs confirmed",
    )
    print_header(*columns, text=(0, 1, 2, 3))
    outcomes = []
    for entry in entries:
        if entry.suits_this_python():
            # Exported tests run for real, so each entry has an empty folder.
            outcomes.append(survey(entry, seconds, cache, Path(tempfile.mkdtemp(dir=folder))))
        else:
            print_row(
                entry.package, f"`{entry.name}`", "-", f"needs Python {entry.python}", *"----"
            )
    print_bugs("Bugs in classes with a claim", [each for each in outcomes if each.entry.claim])
    print_bugs("Bugs in classes with no claim", [each for each in outcomes if not each.entry.claim])
    print_totals(outcomes)
    return [f"{each.entry.name}: {problem}" for each in outcomes for problem in each.problems]


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument(
        "words", nargs="*", metavar="WORD", help="part of a package, target or file (default: all)"
    )
    parser.add_argument("--only-bugs", action="store_true", help="only entries that list a bug")
    parser.add_argument(
        "--time", type=float, default=10, metavar="SECONDS", help="per check (default: %(default)s)"
    )
    add_cache_flag(parser)
    given = parser.parse_args()
    run_script(
        lambda folder: measure(given.words, given.only_bugs, given.time, given.cache, folder)
    )
