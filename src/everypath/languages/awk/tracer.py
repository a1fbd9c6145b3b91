"""Makes a copy of an AWK program with probes, for `locate`, and reads the trace of a run of it."""

import os
import re
from array import array
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Final

from everypath.languages.awk import command_lines, interpreters, loading, tree
from everypath.languages.awk.interpreters import Interpreter
from everypath.languages.awk.probing import Probing
from everypath.languages.awk.texts import escaped
from everypath.model.errors import TargetError
from everypath.model.locate.recordings import (
    MAX_EVENTS,
    Build,
    Collected,
    Kind,
    Launch,
    Place,
    Program,
    Recording,
    Settings,
    Value,
    Version,
)
from everypath.model.sources import SourceError

_MARK: Final = b"\x1d\x1e\x1f"  # as in tracer.awk
_FATAL: Final = 2  # the exit status of an awk after a fatal error
_OTHER_FLAG: Final = re.compile(r"-(?![vF]|-?$)")  # a test may give the awk `-i inplace`, say


def build(version: Version, settings: Settings, folder: Path) -> Build:
    awk = interpreters.find(settings.awk or "awk")
    loaded = _load(version, awk)
    program, prefix = Program(version), loaded.prefix
    copies = [str(folder / f"{index}.awk") for index in range(len(loaded.units))]
    rule_starts: set[int] = set()
    for unit, copy in zip(loaded.units, copies, strict=True):
        edits, name = unit.edits(copies), os.path.relpath(unit.path, version.root)
        probing = Probing(unit.program, edits, name, prefix, program.places)
        for item in () if unit.is_stock else unit.program.items:
            probing.item(item)
        rule_starts |= probing.rule_starts
        Path(copy).write_bytes(edits.applied())
    runtime, template = folder / "tracer.awk", Path(__file__).with_suffix(".awk").read_text()
    runtime.write_text(template.replace(loading.PREFIX, prefix))
    # The probes are defined first: mawk takes quadratic time over calls that precede a definition.
    files = [str(runtime), *(copies[index] for index in loaded.roots)]

    def probe(folder: Path, records: bool) -> _Probe:
        trace = folder / "trace"
        arguments = [
            *(awk.name, *awk.arguments),
            *("-v", f"{prefix}_file={escaped(str(trace))}"),
            *("-v", f"{prefix}_room={MAX_EVENTS * records}"),
            *(word for file in files for word in ("-f", file)),
        ]
        return _Probe(Launch(awk.path, arguments, {}), trace, records, program.places, rule_starts)

    parsed = [unit.program for unit in loaded.units]

    def may_write(arguments: Sequence[str]) -> bool:
        return any(each.may_write for each in parsed) or any(map(_OTHER_FLAG.match, arguments))

    return Build(program, probe, may_write, frozenset().union(*(each.strings for each in parsed)))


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


@dataclass(frozen=True, slots=True)
class _Probe:
    start: Launch
    trace: Path
    records: bool
    places: Mapping[int, Place]
    rule_starts: set[int]

    def launch(self, arguments: Sequence[str]) -> Launch:
        self.trace.write_bytes(b"")
        return replace(self.start, arguments=[*self.start.arguments, *arguments])

    def collect(self, output: bytes, status: int) -> Collected:
        lines = self.trace.read_bytes().split(b"\n")[:-1]
        reached = array("I", [int(line) for line in lines if line.startswith(b"+")])
        has_exited = status != _FATAL or any(
            self.places[n].text.startswith("exit") for n in reached
        )
        crash = "" if has_exited else "a fatal error"
        if not self.records:
            return Collected(output, reached, None, crash)
        pieces = output.split(_MARK)
        recording = self._recording(lines, accumulate(map(len, pieces)))
        return Collected(b"".join(pieces), reached, recording, crash)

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
            place = self.places[number]
            if number in self.rule_starts:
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


def _value(text: str) -> str:
    return text if re.fullmatch(r"-?\d[\d.e+-]*", text) else f'"{text}"'
