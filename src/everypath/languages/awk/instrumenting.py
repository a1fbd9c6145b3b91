"""Makes a counting copy of a whole program, the command that runs it, and sense of its counts."""

import itertools
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Final

from everypath.languages.awk.command_lines import CommandLine
from everypath.languages.awk.counters import Counted, add_counters
from everypath.languages.awk.interpreters import Interpreter
from everypath.languages.awk.loading import PREFIX, Loaded
from everypath.languages.awk.texts import escaped
from everypath.languages.awk.tree import Directive, Rule
from everypath.model.cover.counts import FileCoverage

_OURS: Final = re.compile(rf"{PREFIX}x*_file=")
_PER_STATEMENT: Final = 40  # counters
_LONGEST_ARGUMENT: Final = 120_000  # bytes; Linux refuses one of 128 KiB


@dataclass(frozen=True, slots=True)
class Instrumented:
    loaded: Loaded
    copies: tuple[tuple[str, bytes], ...]  # for each unit, a path and what goes there
    counted: tuple[Counted, ...]
    prefix: str
    counters: int

    def write(self) -> None:
        for path, data in self.copies:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as file:
                file.write(data)

    def arguments(self, awk: Interpreter, line: CommandLine, counts_file: str) -> list[str]:
        """What to give the awk in place of `line`."""
        copies = dict(zip(line.pieces, (self.copies[n] for n in self.loaded.roots), strict=True))
        values = {
            piece: os.fsdecode(data) if piece.kind == "inline" else path
            for piece, (path, data) in copies.items()
        }
        arguments = line.respelled(values)
        for piece, (path, data) in reversed(copies.items()):
            if piece.kind == "inline" and len(data) > _LONGEST_ARGUMENT:
                before = arguments[piece.index - 1] if piece.index else ""
                start = piece.index - (before in ("-e", "--source", "--"))
                ends_options = before not in ("-e", "--source") and piece is line.pieces[-1]
                arguments[start : piece.index + 1] = ["-f", path, *["--"] * ends_options]
        return [
            *awk.arguments,
            *("-v", f"{self.prefix}_file={escaped(counts_file)}"),
            *("-v", f"{self.prefix}_name={escaped(awk.name)}"),
            *arguments,
        ]

    def read_counts(self, counts_file: str) -> list[int] | None:
        """None if the run ended without saving any."""
        try:
            with open(counts_file, "rb") as file:
                whole_lines = file.read().split(b"\n")[:-1]
            counts = list(map(int, whole_lines[-1].split()))
        except (OSError, IndexError, ValueError):
            return None
        return counts if len(counts) == self.counters else None

    def coverage(self, counts: Sequence[int] | None = None) -> list[FileCoverage]:
        counts = counts or [0] * self.counters
        return [
            counted.coverage(counts)
            for counted, unit in zip(self.counted, self.loaded.units, strict=True)
            if not unit.is_stock and (counted.blocks or counted.branches or counted.functions)
        ]


def is_instrumented(arguments: Iterable[str]) -> bool:
    """One awk on the PATH may be a script that starts another."""
    return any(map(_OURS.match, arguments))


def instrument(loaded: Loaded, folder: str) -> Instrumented:
    """The copies are to go in `folder`. They keep their names, which show in the awk's errors."""
    prefix = loaded.prefix
    paths = [
        os.path.join(folder, str(index), os.path.basename(unit.path))
        for index, unit in enumerate(loaded.units)
    ]
    numbers = itertools.count()
    texts, counted = [], []
    for unit in loaded.units:
        edits = unit.edits(paths)
        counted.append(
            add_counters(unit.program, edits, path=unit.path, prefix=prefix, numbers=numbers)
        )
        texts.append(edits.applied())
    counters = next(numbers)
    texts[loaded.last] += _runtime(loaded, prefix, counters).encode()
    copies = tuple(zip(paths, texts, strict=True))
    return Instrumented(loaded, copies, tuple(counted), prefix, counters)


def _runtime(loaded: Loaded, prefix: str, counters: int) -> str:
    with open(os.path.join(os.path.dirname(__file__), "runtime.awk"), encoding="ascii") as file:
        template = file.read().replace(PREFIX, prefix)
    names = [f"{prefix}_{number}" for number in range(counters)]
    rows = [names[at : at + _PER_STATEMENT] for at in range(0, counters, _PER_STATEMENT)]
    saving = []
    for index, row in enumerate(rows):
        if index == 0 or len(row) < _PER_STATEMENT:
            saving.append(f'{prefix}_format = "{"%.0f " * len(row)}"')  # %d stops at 2**31 in mawk
        saving.append(f"printf {prefix}_format,{','.join(row)} >> {prefix}_file")
    # A file left open gets a warning from --lint, and crashes a mawk that has no standard output.
    # But gawk's close() flushes standard output too, which would then overtake `print | "sort"`.
    closes = loaded.is_linted or loaded.family == "mawk"
    fillings = {
        "ZERO": "\n\t".join("=".join([*row, "0"]) for row in rows if loaded.is_linted),
        "SAVE": "\n\t".join(saving),
        "FLUSH": f"{'close' if closes else 'fflush'}({prefix}_file)",
        "LAST": f"{'END' if _goes_past_begin(loaded) else 'BEGIN'} {{ {prefix}_save(0) }}",
    }
    items = loaded.units[loaded.last].program.items
    is_namespaced = any(isinstance(i, Directive) and i.name == "namespace" for i in items)
    runtime = re.sub(r"# ([A-Z]+):.*", lambda found: fillings[found[1]], template)
    return "\n" + '@namespace "awk"\n' * is_namespaced + runtime


def _goes_past_begin(loaded: Loaded) -> bool:
    return any(
        isinstance(item, Rule) and item.kind != "BEGIN" and not item.is_empty
        for unit in loaded.units
        for item in unit.program.items
    )
