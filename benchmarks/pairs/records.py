"""A pair with what real threads have shown of it, and the file that keeps these between uses."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

CRASH, HANG = "the interpreter crashed", "the interpreter hung"


@dataclass(slots=True)
class Record:
    key: str
    kind: str
    title: str
    operations: list[str]
    source: str
    serial: list[str]
    seen: dict[str, int] = field(default_factory=dict)  # how many rounds gave each outcome
    overlaps: int = 0  # in how many rounds both jobs were under way at once

    @property
    def surprises(self) -> list[str]:
        """The outcomes on real threads that no serial order gives."""
        return [outcome for outcome in self.seen if outcome not in self.serial]

    @property
    def is_fatal(self) -> bool:
        return CRASH in self.seen or HANG in self.seen

    def add(self, seen: dict[str, int], overlaps: int) -> None:
        self.overlaps += overlaps
        for outcome, rounds in seen.items():
            self.seen[outcome] = self.seen.get(outcome, 0) + rounds


def read(path: Path) -> list[Record]:
    return [Record(**fields) for fields in json.loads(path.read_bytes())]


def write(path: Path, records: list[Record]) -> None:
    staged = path.with_name(f"{path.name}.new")
    staged.write_text(json.dumps([asdict(record) for record in records]), encoding="utf-8")
    staged.replace(path)
