"""The flags in force. A marker's override the command line's, and those `[tool.everypath]`'s."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import pytest

from everypath.languages.python.harness.pytest import items
from everypath.model.errors import EverypathError
from everypath.model.options import DURATION, FLAGS, FlagError, Options, make_options, spelling
from everypath.pytest_plugin import tokens
from everypath.search.storage.cases import Case
from everypath.system.config import FILE, FOR_PYTEST, read_table
from everypath.system.outputs import PAGE, RESULTS, check_destination
from everypath.tasks.flags import make_placement
from everypath.workers.placement import Placement

_VALUES = {name: flag.values for name, flag in FLAGS.items()} | {"total": DURATION}


@dataclass(frozen=True, slots=True)
class Request:
    """How one test is to be explored."""

    options: Options
    placement: Placement
    marked: bool


@dataclass(frozen=True, slots=True)
class Settings:
    everything: bool  # unmarked tests are explored too
    marked: Request  # before a marker's own flags
    unmarked: Request
    total: float | None
    replay: Case | None
    cover: str  # the absolute path of the profile, if one is wanted
    html: str  # and that of the page

    def request_for(self, item: pytest.Item) -> Request | None:
        if not item.get_closest_marker(items.MARKER):
            return self.unmarked if self.everything else None
        options = items.marked_options(item, self.marked.options)
        with items.checking_marker():
            placement = make_placement(
                items.marker_flags(item).get("jobs", self.marked.placement.jobs)
            )
        return Request(options, placement, marked=True)


def _request(flags: dict[str, Any], *, marked: bool = False) -> Request:
    options = make_options(**{name: flags[name] for name in flags if name in FLAGS})
    options = replace(options, covers=bool(flags.get("cover")))
    return Request(options, make_placement(flags.get("jobs")), marked)


def read_settings(config: pytest.Config, given: dict[str, Any]) -> Settings:
    with _refusing("--everypath-replay: "):
        replay = tokens.decode(given.pop("replay")) if "replay" in given else None
    path = config.rootpath / FILE
    with _refusing(""):
        table = {key: value for key, value in read_table(str(path)).items() if key in FOR_PYTEST}
    stored = _checked(table, lambda name: f"{path}: {name} in [tool.everypath]", {})
    flags = _checked(given, lambda name: spelling(name, "--everypath-"), stored)

    def absolute(name: str, value: object) -> str:
        base = config.invocation_params.dir if name in given else config.rootpath
        return str(base / str(value))

    folders = flags.get("pythonpath", [])
    folders = folders if isinstance(folders, list) else [folders]
    sys.path[:0] = [absolute("pythonpath", folder) for folder in folders]
    cover, html = (absolute(n, flags[n]) if flags.get(n) else "" for n in ("cover", "html"))
    results = absolute("json", given["json"]) if "json" in given else ""
    _check_destinations(cover, html, results)
    everything = bool(config.getoption("everypath") or "threads" in given or replay)
    # A test that was not written for exploring may count on its sleeps to order its threads,
    # and on its random names to differ.
    unmarked = _request({"slack": 0.0, "vary_random": False} | flags)
    marked = _request(flags, marked=True)
    return Settings(everything, marked, unmarked, flags.get("total"), replay, cover, html)


def _check_destinations(cover: str, html: str, results: str) -> None:
    if cover:
        from everypath.tasks.reached import Reach

        with _refusing("--everypath-cover: "):
            Reach(cover)
    for flag, path, kind in (("html", html, PAGE), ("json", results, RESULTS)):
        if path:
            with _refusing(f"--everypath-{flag}: "):
                check_destination(path, kind)


@contextmanager
def _refusing(prefix: str) -> Iterator[None]:
    try:
        yield
    except EverypathError as error:
        raise pytest.UsageError(f"{prefix}{error}") from None


def _checked(
    flags: dict[str, Any], place: Callable[[str], str], weaker: dict[str, Any]
) -> dict[str, Any]:
    """These flags on top of the weaker ones. `place` says where a wrong one was written."""
    merged = weaker | {name: _number(name, value) for name, value in flags.items()}
    try:
        if problem := DURATION.problem(merged.get("total", 1)):
            raise FlagError("total", problem)
        _request(merged)
    except FlagError as error:
        raise pytest.UsageError(f"{place(error.flag)} {error.problem}.") from None
    except TypeError as error:
        raise pytest.UsageError(f"{place('a value')} is wrong: {error}.") from None
    return merged


def _number(name: str, value: object) -> object:
    """Text that is no number is left for the flag's own check to refuse."""
    if isinstance(value, str) and name in _VALUES and _VALUES[name].kind in (int, float):
        with suppress(ValueError):
            return _VALUES[name].kind(value)
    return value
