"""Builds a C program with probes, and reads what a run of it leaves in the shared mapping."""

import mmap
import os
import re
import struct
from array import array
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Final

from everypath.languages.c import effects
from everypath.languages.c.compiling import BuildError, Compiler, find_compiler
from everypath.languages.c.instrumenting import Depth
from everypath.languages.c.units import Numbering, Unit, read_unit
from everypath.model.errors import TargetError
from everypath.model.limits import Limit, LimitKind
from everypath.model.locate.recordings import (
    MAX_EVENTS,
    Build,
    Collected,
    Function,
    Launch,
    Program,
    Recording,
    Settings,
    Value,
    Version,
)

_HERE: Final = Path(__file__).parent
_OLD_C: Final = ("-std=gnu89", "-fcommon")
_EARLY: Final = frozenset({"constructor", "__constructor__"})
_COMPLAINT: Final = re.compile(r"^(.+?):(\d+):(?:\d+:)? ", re.MULTILINE)
# As in runtime.c.
_HEADER: Final = struct.Struct("QQ")
_EVENT_SIZE: Final = 16
_INTEGER, _REAL, _POINTER = 1, 2, 3


def build(version: Version, settings: Settings, folder: Path) -> Build:
    compiler = find_compiler(version, settings)
    name = Path(settings.original.main or settings.original.root).stem
    try:
        return _build(version, name, compiler, folder)
    except BuildError as error:
        if any(flag.startswith("-std=") for flag in compiler.flags):
            raise
        try:  # new compilers refuse K&R code unless they are told
            return _build(version, name, replace(compiler, flags=compiler.flags + _OLD_C), folder)
        except BuildError:
            raise error from None


def _build(version: Version, name: str, compiler: Compiler, folder: Path) -> Build:
    units = _units(version, compiler)
    executable = folder / "program"
    depths: dict[Function, Depth] = {}
    while True:
        numbering = Numbering(depths)
        try:
            size = _compile(units, numbering, compiler, executable)
            break
        except BuildError as error:
            if not depths:  # if the fault is in the user's code, this says so in their terms
                plain = [version.root / unit.name for unit in units]
                compiler.run(*plain, *compiler.flags, "-lm", "-pthread", "-o", executable)
            if not _trace_less(depths, units, error.said, version.root):
                raise
    program = Program(version, numbering.places)
    depths |= dict.fromkeys(numbering.unreadable, Depth.NOTHING)
    for depth, what in ((Depth.LINES, "without its values"), (Depth.NOTHING, "untraced")):
        if names := sorted(function.name for function in depths if depths[function] is depth):
            message = f"our probes do not fit {', '.join(names)} in {version.label}: run {what}"
            program.limits.append(Limit(LimitKind.UNMODELLED, message))

    # What runs before main must run in every test.
    starts_early = any(not _EARLY.isdisjoint(unit.tokens.texts) for unit in units)
    start = Launch(str(executable), [name], {}, numbering.serves and not starts_early)
    may_write = effects.may_write(units)
    return Build(
        program,
        lambda place, records: _Probe(start, size, place, records),
        lambda arguments: may_write,
        effects.strings(units),
    )


def _units(version: Version, compiler: Compiler) -> list[Unit]:
    """The files to link: all but those that others include, and those with another main."""
    units, errors = [], {}
    for name in (name for name in version.files if name.endswith(".c")):
        try:
            data = compiler.run("-E", *compiler.flags, version.root / name)
            units.append(read_unit(name, data, version.root))
        except BuildError as error:
            errors[name] = error
    included = {name for unit in units for name in unit.included}
    if broken := errors.keys() - included:
        raise errors[min(broken)]
    mains = [unit.name for unit in units if unit.has_main and unit.name not in included]
    if len(mains) > 1 and version.main not in mains:
        listed = ", ".join(mains)
        raise TargetError(f"In {version.label}, {listed} each have a main. Name one with --main.")
    main = version.main if version.main in {unit.name for unit in units} else "".join(mains)
    return [u for u in units if u.name == main or not (u.has_main or u.name in included)]


def _compile(units: list[Unit], numbering: Numbering, compiler: Compiler, executable: Path) -> int:
    """Returns how many bytes the runtime keeps for places."""
    files = [executable.with_name(f"{number}.c") for number in range(len(units))]
    for file, unit in zip(files, units, strict=True):
        file.write_bytes(numbering.instrument(unit))
    size = (len(numbering.places) // _EVENT_SIZE + 1) * _EVENT_SIZE
    runtime = executable.with_name("runtime.o")
    machine = [flag for flag in compiler.flags if flag.startswith("-m")]
    compiler.run("-c", "-fPIC", f"-DPLACES={size}", *machine, _HERE / "runtime.c", "-o", runtime)
    probes = ("-Wp,-undef", "-include", _HERE / "probes.h")
    # The runtime's variables come first, out of the way of an array that is overrun.
    compiler.run(
        *probes, runtime, *files, *compiler.later_flags, "-lm", "-pthread", "-o", executable
    )
    return size


def _trace_less(depths: dict[Function, Depth], units: list[Unit], said: str, root: Path) -> bool:
    """Trace less of the functions that the compiler complained of. False if there are none."""
    named = {
        unit.function_at(os.path.relpath(file, root), int(line))
        for file, line in set(_COMPLAINT.findall(said))
        for unit in units
    }
    lowered = {each for each in named if each and depths.get(each, Depth.VALUES)}
    depths |= {each: Depth(depths.get(each, Depth.VALUES) - 1) for each in lowered}
    return bool(lowered)


class _Probe:
    def __init__(self, start: Launch, size: int, folder: Path, records: bool) -> None:
        self._start, self._records = start, records
        self._environment = {"EVERYPATH_TRACE": str(folder / "trace")}
        self._numbers = range(size)
        self._blank = bytes(_HEADER.size + size)
        with open(folder / "trace", "w+b") as file:
            # Written out, since a store into a sparse file on a full disk is a SIGBUS.
            file.write(bytes(len(self._blank) + records * MAX_EVENTS * _EVENT_SIZE))
            file.flush()
            self._map = mmap.mmap(file.fileno(), 0)

    def launch(self, arguments: Sequence[str]) -> Launch:
        self._map[: len(self._blank)] = self._blank
        start = self._start
        return Launch(
            start.executable, [*start.arguments, *arguments], self._environment, start.serves
        )

    def collect(self, output: bytes, status: int) -> Collected:
        reached = array("I", compress(self._numbers, self._map[_HEADER.size : len(self._blank)]))
        return Collected(output, reached, self._recording() if self._records else None)

    def _recording(self) -> Recording:
        count, threads = _HEADER.unpack_from(self._map)
        start, end = len(self._blank), len(self._blank) + min(count, MAX_EVENTS) * _EVENT_SIZE
        data = memoryview(self._map[start:end])
        self._map[start:end] = bytes(end - start)  # a killed process may leave an event unwritten
        places, owners = data.cast("I")[::4].tolist(), data.cast("H")[3::8].tolist()
        integers, reals = data.cast("q")[1::2], data.cast("d")[1::2]
        values = list(map(_value, data.cast("H")[2::8], integers, reals))
        if threads > 1 or 0 in owners:
            order = [index for index, owner in enumerate(owners) if owner]
            order.sort(key=lambda index: (owners[index] == 1, owners[index]))
            places, values = [places[i] for i in order], [values[i] for i in order]
        return Recording(places, values, cut=count > MAX_EVENTS)


def _value(form: int, integer: int, real: float) -> Value:
    if form == _INTEGER:
        return integer
    if form == _REAL:
        return real if real == real else "nan"
    return ("a pointer" if integer else "NULL") if form == _POINTER else None
