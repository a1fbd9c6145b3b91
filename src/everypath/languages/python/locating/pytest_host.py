"""Runs pytest with probes, as `python pytest_host.py PLAN ARGUMENTS...`, and reports to a file."""

import linecache
import marshal
import os
import re
import signal
import sys
import unittest.case
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import open_code as _open_code
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, Final, NoReturn

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[4])

import pytest

from everypath.languages.python.locating import loading
from everypath.languages.python.locating.instrumenting import compile_traced
from everypath.languages.python.locating.recorder import Recorder, describe
from everypath.languages.python.sandbox.notices import notices
from everypath.languages.python.sandbox.phases import sandbox
from everypath.model.locate.recordings import MAX_EVENTS

_IMPORT_EVENTS: Final = 50_000
_ASSERTION: Final = re.compile(r"\s*(?:assert|self\.assert)")
_write: Final = os.write  # tests may replace it


class Stopped(BaseException):
    """No `except Exception` can swallow it."""


@dataclass(slots=True)
class _Test:
    file: str
    outcome: str = "skipped"
    sound: int = 0
    wrong: int | None = None
    crash: tuple[str, Sequence[tuple[str, int]]] = ("", ())
    last_call: tuple[int, int, int] = (0, 0, 0)  # the code, line and instruction that made it


class Tracing:
    """The pytest plugin."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self._plan, self._records = plan, plan["wanted"] is not None
        self._channel, self._pid = os.open(plan["channel"], os.O_WRONLY | os.O_APPEND), os.getpid()
        self._recorder = Recorder()
        self._recorder.is_importing = True
        self._recorder.start(_IMPORT_EVENTS * self._records)
        self._wanted_files: set[Path] | None = None
        self._shared: dict[str, list[int]] = {}  # what the fixtures that outlive a test reached
        self._is_testing = False
        self._test = _Test("")
        loading.install(plan, self.code_of)
        for name in ("safe_repr", "_common_shorten_repr"):
            setattr(unittest.case, name, self._unnoticed()(getattr(unittest.case, name)))
        signal.signal(signal.SIGXCPU, self._stop_test)

    def code_of(self, index: int) -> CodeType | None:
        path = self._plan["paths"][index]
        try:
            with _open_code(path) as file:
                code, rows = compile_traced(file.read(), path, index, self._records)
        except (RecursionError, MemoryError):
            self._send("untraced", index)
            return None
        self._send("table", index, rows)
        return code

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(
        self, early_config: pytest.Config
    ) -> Generator[None, Any, Any]:
        early_config.known_args_namespace.cov_source = []  # pytest-cov would write its reports
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, Any]:
        # The probes are in this process, and the user's tree is not ours to write to.
        off = {"numprocesses": 0, "dist": "no", "tx": [], "xmlpath": None, "htmlpath": None}
        vars(config.option).update({key: off[key] for key in off if key in config.option})
        config.option.log_file, config.option.basetemp = os.devnull, self._plan["temporary"]
        return (yield)

    def pytest_addoption(self, parser: pytest.Parser) -> None:
        """We set this, so it must be known even under `-p no:cacheprovider`."""
        parser.addini("cache_dir", "Cache directory path", default=".pytest_cache")

    def pytest_configure(self, config: pytest.Config) -> None:
        files = {config.rootpath / name.partition("::")[0] for name in self._plan["wanted"] or ()}
        self._wanted_files = files if files and all(map(Path.is_file, files)) else None

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        if self._wanted_files is None or collection_path in self._wanted_files:
            return None
        return (collection_path.is_file() and collection_path.name != "__init__.py") or None

    def pytest_exception_interact(self, node: object, call: pytest.CallInfo[Any]) -> None:
        if isinstance(node, pytest.Collector) and call.excinfo:
            error = call.excinfo.value
            if isinstance(error, pytest.Collector.CollectError) and error.__cause__:
                error = error.__cause__
            self._send("uncollected", node.nodeid, *describe(error))

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if item.nodeid not in self._plan["done"]]
        if self._records:
            order = {name: index for index, name in enumerate(self._plan["wanted"])}
            items[:] = sorted(
                (i for i in items if i.nodeid in order), key=lambda i: order[i.nodeid]
            )

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._recorder.is_importing = False
        self._send("collected", len(session.items), *self._recorder.stop(close=True)[:2])

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Generator[None, Any, Any]:
        if fixturedef.scope == "function":
            return (yield)
        hits = self._recorder.hits
        before = dict(hits)
        hits.clear()
        try:
            return (yield)
        finally:
            self._shared[fixturedef.argname] = list(hits)
            hits.update(before)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        recorder = self._recorder
        self._test = _Test(str(item.path))
        self._send("started", item.nodeid)
        notices.doubt = ""
        recorder.hits.clear()
        recorder.on_entry = self._note_assertions
        recorder.start(MAX_EVENTS * self._records)
        answer = yield
        places, values, is_cut, main = recorder.stop()
        if notices.doubt and self._test.outcome == "failed":
            self._test.outcome = "skipped"
            self._send("doubted", item.nodeid, notices.doubt)
        hits = set(recorder.hits)
        for name in getattr(item, "fixturenames", ()):
            hits.update(self._shared.get(name, ()))
        wrong = None if self._test.wrong is None or is_cut else main + self._test.wrong - 1
        sound = main + self._test.sound if main == 0 else 0
        events = (places, values, is_cut, sound, wrong) if self._records else None
        self._send("ended", item.nodeid, self._test.outcome, list(hits), events, *self._test.crash)
        return answer

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None, Any, Any]:
        self._is_testing = True
        try:
            return (yield)
        finally:
            self._is_testing = False

    pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        if call.excinfo is None:
            return (yield)
        position = self._recorder.position
        with self._unnoticed():
            report = yield
            if report.failed and call.excinfo and self._test.wrong is None:
                self._test.crash, self._test.wrong = describe(call.excinfo.value), position
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and self._test.outcome != "stopped":
            self._test.outcome = "failed"
        elif report.when == "call" and report.passed and self._test.outcome == "skipped":
            self._test.outcome = "passed"

    @contextmanager
    def _unnoticed(self) -> Iterator[None]:
        """A failure is worded with the user's reprs, which would seem to run only in failures."""
        hits, count = self._recorder.hits, len(self._recorder.hits)
        try:
            yield
        finally:
            while len(hits) > count:
                hits.popitem()

    def _note_assertions(self, entered: FrameType) -> None:
        """If the test got past an assertion since its last call, all was well until now."""
        frame, test = entered.f_back, None
        while frame:
            test = frame if frame.f_code.co_filename == self._test.file else test
            frame = frame.f_back
        if test is None or self._test.wrong is not None:
            return
        code, line, offset = self._test.last_call
        self._test.last_call = (id(test.f_code), test.f_lineno, test.f_lasti)
        if code == id(test.f_code):
            passed = range(line, test.f_lineno if test.f_lasti >= offset else line + 2)
            if any(_ASSERTION.match(linecache.getline(self._test.file, n)) for n in passed):
                self._test.sound = self._recorder.position

    def _stop_test(self, number: int, frame: FrameType | None) -> None:
        if self._is_testing:
            self._test.outcome = "stopped"
            raise Stopped

    def _send(self, *message: Any) -> None:
        if os.getpid() == self._pid:
            data = marshal.dumps(message)
            _write(self._channel, len(data).to_bytes(8) + data)


def main() -> NoReturn:
    plan = marshal.loads(Path(sys.argv.pop(1)).read_bytes())
    sys.path[0] = os.getcwd()  # as under `python -m pytest`
    sys.path += plan["fallbacks"]
    if not plan["outside"]:
        sandbox.open(plan["view"], outside=False, shared=[plan["folder"]])
    sys.exit(pytest.main(plugins=[Tracing(plan)]))


if __name__ == "__main__":
    main()
