"""A Python script, run once for each test with the Python that runs us."""

import marshal
import sys
import traceback
from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from everypath.languages.python.locating.instrumenting import compile_traced
from everypath.languages.python.locating.tables import Tables, environment, host
from everypath.model.errors import TargetError
from everypath.model.locate.recordings import (
    MAX_EVENTS,
    Build,
    Collected,
    Launch,
    Recording,
    Settings,
    Version,
)


def build(version: Version, settings: Settings, folder: Path) -> Build:
    original = settings.original
    if version.main is None or original.main is None:
        raise TargetError(f"{version.label} has no main.py. Name the entry file with --main.")
    names = list(dict.fromkeys([version.main, *version.files]))
    tables = Tables(version, original, names)
    script = original.root / original.main
    # A package's __main__.py is run as `python -m` would run it.
    is_package = script.name == "__main__.py" and script.with_name("__init__.py").exists()
    plan = tables.plan() | {
        "main": 0,
        "script": str(script),
        "path": str(script.parents[is_package]),
        "package": script.parent.name if is_package else None,
    }
    code = {records: _compile(tables, records) for records in (False, True)}

    def probe(folder: Path, records: bool) -> _Probe:
        return _Probe(tables, plan | {"code": code[records], "room": MAX_EVENTS * records}, folder)

    return Build(tables.program, probe, may_write=lambda arguments: True)


def _compile(tables: Tables, records: bool) -> list[bytes]:
    compiled = []
    for index, path in enumerate(tables.paths):
        try:
            code, rows = compile_traced(Path(path).read_bytes(), path, index, records)
        except (SyntaxError, ValueError, RecursionError, MemoryError, OSError) as error:
            if index == 0:
                said = "".join(traceback.format_exception_only(error)).rstrip()
                label = tables.program.version.label
                raise TargetError(f"{label} does not compile:\n{said}") from None
            compiled.append(b"")  # if it is imported, Python will say what is wrong
            continue
        tables.add(index, rows)
        compiled.append(marshal.dumps(code))
    return compiled


class _Probe:
    def __init__(self, tables: Tables, plan: dict[str, Any], folder: Path) -> None:
        self._tables, self._records = tables, bool(plan["room"])
        self._plan, self._result = folder / "plan", folder / "result"
        self._plan.write_bytes(marshal.dumps(plan | {"result": str(self._result)}))

    def launch(self, arguments: Sequence[str]) -> Launch:
        self._result.unlink(missing_ok=True)
        command = [sys.executable, "-BP", host("script_host.py"), str(self._plan), *arguments]
        return Launch(sys.executable, command, environment())

    def collect(self, output: bytes, status: int) -> Collected:
        try:
            hits, events, crash, frames = marshal.loads(self._result.read_bytes())
        except (OSError, EOFError, ValueError):  # the interpreter itself was killed
            return Collected(output, ())
        recording = Recording(*events) if self._records else None
        return Collected(output, array("Q", hits), recording, crash, self._tables.stack(frames))
