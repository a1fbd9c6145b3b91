"""Has `everypath explore` search the pairs, and learns every outcome that its runs reached."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from measuring import MeasurementError, last_line, python

from pairs.programs import PRELUDE
from pairs.records import Record

TESTS_IN_A_FILE = 50
# Sampling is off, so that no outcome is reached by luck. Switching is as by default.
FLAGS = ("--strategy", "dpor", "--max-runs", 400, "--time", 5, "--json")
# A verdict lists the assumptions of all its runs, so an outcome that poses as one gets out of the
# search with no step, failure or limit.
MARK = "that the outcome is "
NO_ATTRIBUTES = re.compile(r"(, (None|\{\}))+\)")
REPORTING = "from everypath.languages.python.runtime import current\n"


@dataclass(frozen=True, slots=True)
class Search:
    record: Record
    verdict: str
    reason: str  # why the verdict is not a pass
    reached: frozenset[str]
    runs: int

    @property
    def misses(self) -> list[str]:
        """What real threads did, and a search that claims to be complete did not."""
        if self.verdict != "pass":
            return []
        reached = set(map(self._comparable, self.reached))
        return [each for each in self.record.seen if self._comparable(each) not in reached]

    def _comparable(self, outcome: str) -> str:
        """A C object saves no attributes as `{}` once anyone has asked for its `__dict__`.

        Until then it saves None, or nothing. everypath asks, whatever the schedule.
        """
        saves_state = "__reduce" in self.record.title or "__getstate__" in self.record.title
        return NO_ATTRIBUTES.sub(")", outcome) if saves_state else outcome

    @property
    def unseen(self) -> list[str]:
        """What only the search did, where real threads kept to the serial outcomes.

        A test that fails on such an outcome may fail falsely. Where real threads did not keep to
        them, there are often too many outcomes for all to be seen, so absence says little.
        """
        return [] if self.record.surprises else sorted(self.reached - {*self.record.serial})


def search(records: list[Record], folder: Path, jobs: int) -> list[Search]:
    batches = [records[i : i + TESTS_IN_A_FILE] for i in range(0, len(records), TESTS_IN_A_FILE)]
    with ThreadPoolExecutor(jobs) as pool:
        return list(chain.from_iterable(pool.map(search_file, batches, repeat(folder))))


def search_file(batch: list[Record], folder: Path) -> list[Search]:
    """A test for each pair, so that no search gains by what another has learned."""
    # Outcomes can hold the module's name, so it is the same as on real threads.
    folder /= batch[0].key
    path = folder / "pairs" / "prelude.py"
    path.parent.mkdir(parents=True)
    path.with_name("__init__.py").touch()
    path.write_text("\n\n".join([PRELUDE, REPORTING, *map(test_of, batch)]), encoding="utf-8")
    done = python("-m", "everypath", "explore", path, *FLAGS, folder=folder)
    results = {each["target"].rpartition("_")[2]: each for each in done.document()["results"]}
    if results.keys() != {record.key for record in batch}:
        messages = [last_line(each.get("message", "")) for each in results.values()]
        raise MeasurementError(
            f"the pairs from {batch[0].key} on were not explored: {messages[-1]}"
        )
    return [summarise(record, results[record.key]) for record in batch]


def test_of(record: Record) -> str:
    pair = f"{record.source}\n\npair_{record.key} = pair\n"
    report = f"current.run.rest_on({MARK!r} + outcome_on_threads(pair_{record.key}))"
    return f"{pair}\n\ndef test_{record.key}():\n    {report}\n"


def summarise(record: Record, result: dict[str, Any]) -> Search:
    reached = frozenset(t.removeprefix(MARK) for t in result["trusted"] if t.startswith(MARK))
    reasons = [
        f"{each['kind']}: {each['message']}" for each in result["failures"] + result["limits"]
    ]
    reason = reasons[0].partition("\n")[0] if reasons else last_line(result.get("message", ""))
    return Search(record, result["verdict"], reason, reached, result["runs"])


def standalone(record: Record) -> str:
    """The pair as a test that accepts only the serial outcomes."""
    rounds = [f"# {count:7} {outcome}" for outcome, count in record.seen.items()]
    serial = "".join(f"        {outcome!r},\n" for outcome in record.serial)
    test = f"def test_pair():\n    assert outcome_on_threads(pair) in [\n{serial}    ]\n"
    notes = "\n".join([f"# {record.kind}: {record.title}. Rounds on real threads:", *rounds])
    return "\n\n".join([PRELUDE, f"{notes}\n{record.source}", test])
