"""Makes a copy of an AWK program with probes, for `locate`, and reads the trace of a run of it."""

import os
import re
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import Final

from everypath.languages.awk import command_lines, interpreters, loading, tree
from everypath.languages.awk.interpreters import Interpreter
from everypath.languages.awk.probing import Probing
from everypath.languages.awk.texts import Edits, escaped
from everypath.model.errors import TargetError
from everypath.model.recordings import (
    MOST_EVENTS,
    Build,
    Harvest,
    Kind,
    Launch,
    Program,
    Recording,
    Settings,
    Value,
    Version,
)
from everypath.model.sources import SourceError

_PREFIX: Final = "__ep"
_MARK: Final = b"\x1d\x1e\x1f"  # as in tracer.awk
_FATAL: Final = 2


def build(version: Version, settings: Settings, folder: Path) -> Build:
    awk = interpreters.find(settings.awk or "awk")
    loaded = _load(version, awk)
    prefix = _PREFIX
    while any(f"{prefix}_".encode() in unit.text.data for unit in loaded.units):
        prefix += "x"
    program = Program(version)
    copies = [folder / f"{index}.awk" for index in range(len(loaded.units))]
    rules: set[int] = set()
    for unit, copy in zip(loaded.units, copies, strict=True):
        edits = Edits(unit.text)
        name = os.path.relpath(unit.path, version.root)
        probing = Probing(unit.program, edits, name, prefix, program.places)
        for item in () if unit.is_stock else unit.program.items:
            first = len(program.places)
            probing.item(item)
            if isinstance(item, tree.Rule):
                rules.update(range(first, len(program.places)))
        for directive, included in unit.includes:
            edits.replace(directive.start, directive.end, f'"{escaped(str(copies[included]))}"')
        copy.write_bytes(edits.applied())
    runtime = folder / "tracer.awk"
    runtime.write_text(Path(__file__).with_suffix(".awk").read_text().replace(_PREFIX, prefix))
    files = [*(copies[index] for index in loaded.roots), runtime]
    arguments = [word for file in files for word in ("-f", str(file))]
    return Build(
        program,
        lambda place, records: _Probe(awk, arguments, prefix, program, rules, place, records),
    )


def _load(version: Version, awk: Interpreter) -> loading.Loaded:
    """The entry file, after the files that define the functions which it lacks."""

    def load(names: Sequence[str]) -> loading.Loaded:
        line = command_lines.read(
            [word for name in names for word in ("-f", f"./{name}")], awk.family
        )
        around = loading.Surroundings(awk, str(version.root), os.environ.get("AWKPATH", ""))
        return loading.load(line, around)

    def items(loaded: loading.Loaded) -> Iterator[tree.Item]:
        return (item for unit in loaded.units for item in unit.program.items)

    def defined(loaded: loading.Loaded) -> set[str]:
        return {item.name for item in items(loaded) if isinstance(item, tree.Function)}

    names = [version.main] if version.main else []
    names = names or [
        n for n in version.files if any(isinstance(i, tree.Rule) for i in items(load([n])))
    ]
    if len(names) != 1:
        raise TargetError(f"{version.label} has no main.awk. Name the entry file with --main.")
    while True:
        loaded = load(names)
        text = b"\n".join(unit.text.data for unit in loaded.units).decode(errors="replace")
        has = defined(loaded)
        lacks = set(re.findall(r"(\w+)\(", text)) - has
        for name in (name for name in version.files if name not in names):
            with suppress(TargetError, SourceError):
                if (offered := defined(load([name]))) & lacks and not offered & has:
                    names.insert(0, name)
                    break
        else:
            return loaded


class _Probe:
    def __init__(
        self,
        awk: Interpreter,
        arguments: list[str],
        prefix: str,
        program: Program,
        rules: set[int],
        folder: Path,
        records: bool,
    ) -> None:
        self._awk, self._places, self._rules, self._records = awk, program.places, rules, records
        self._trace = folder / "trace"
        self._arguments = [
            awk.name,
            *awk.arguments,
            *("-v", f"{prefix}_file={escaped(str(self._trace))}"),
            *("-v", f"{prefix}_room={MOST_EVENTS * records}"),
            *arguments,
        ]

    def launch(self, arguments: Sequence[str]) -> Launch:
        self._trace.write_bytes(b"")
        return Launch(self._awk.path, [*self._arguments, *arguments], {})

    def harvest(self, output: bytes, status: int) -> Harvest:
        lines = self._trace.read_bytes().split(b"\n")[:-1]
        reached = array("I", [int(line) for line in lines if line.startswith(b"+")])
        has_exited = status != _FATAL or any(
            self._places[n].text.startswith("exit") for n in reached
        )
        crash = "" if has_exited else "a fatal error"
        if not self._records:
            return Harvest(output, reached, None, crash)
        pieces = output.split(_MARK)
        recording = self._recording(lines, accumulate(map(len, pieces)))
        return Harvest(b"".join(pieces), reached, recording, crash)

    def _recording(self, lines: list[bytes], offsets: Iterator[int]) -> Recording:
        """A rule has no return: it ends, with all that it called, when another starts."""
        places: list[int] = []
        values: list[Value] = []
        calls: list[int] = []
        for line in lines:
            word, space, text = line.partition(b" ")
            if not word.isdigit():
                continue
            number = int(word)
            place = self._places[number]
            is_pattern = place.kind is Kind.LINE and self._is_pattern(number)
            if is_pattern or (place.kind is Kind.CALL and number in self._rules):
                places += [call + 1 for call in reversed(calls)]
                values += [None] * len(calls)
                calls.clear()
            if place.kind is Kind.CALL:
                calls.append(number)
            elif place.kind is Kind.RETURN and calls:
                calls.pop()
            places.append(number)
            if place.kind is Kind.OUTPUT:
                values.append(next(offsets, 0))
            else:
                values.append(_value(text.decode(errors="replace")) if space else None)
        return Recording(places, values, cut=b"cut" in lines)

    def _is_pattern(self, number: int) -> bool:
        following = self._places.get(number + 1)
        return following is not None and following.text == "the pattern was true"


def _value(text: str) -> str:
    return text if re.fullmatch(r"-?\d[\d.e+-]*", text) else f'"{text}"'
