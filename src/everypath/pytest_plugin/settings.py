"""The flags in force. A marker's override the command line's, and those `[tool.everypath]`'s."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pytest

from everypath.languages.python.hosting.items import MARKER, marker_flags
from everypath.model.errors import CaseError, EverypathError, TargetError
from everypath.model.flags import FlagError, make_options
from everypath.model.settings import FILE, FOR_PYTEST, SettingsError, read_table
from everypath.model.targets import Options
from everypath.pytest_plugin import tokens
from everypath.search.cases import Case
from everypath.tasks.flags import make_crew
from everypath.workers.crew import Crew

_FOR_A_SESSION = ("cover", "html")
_NUMBERS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("total", "time", "slack"), float),
    **dict.fromkeys(("threads", "max_runs", "max_steps", "max_preemptions", "seed"), int),
}


@dataclass(frozen=True, slots=True)
class Request:
    """How one test is to be explored."""

    options: Options
    crew: Crew
    marked: bool
    skip: str = ""  # why it is not to be


@dataclass(frozen=True, slots=True)
class Settings:
    everything: bool  # unmarked tests are explored too
    flags: dict[str, Any]
    unmarked: Request
    total: float | None
    replay: Case | None
    cover: str  # the absolute path of the profile, if one is wanted
    html: str  # and that of the page

    def request_for(self, item: pytest.Item) -> Request | None:
        if not item.get_closest_marker(MARKER):
            return self.unmarked if self.everything else None
        flags = marker_flags(item)
        skip = flags.pop("skip", "")
        for name in sorted(flags.keys() & _FOR_A_SESSION):
            raise TargetError(f"pytest.mark.everypath: {name} is for a whole session, not a test.")
        try:
            return _request(self.flags | flags, marked=True, skip=skip)
        except (FlagError, TypeError) as error:
            raise TargetError(f"pytest.mark.everypath: {error}.") from None


def _request(flags: dict[str, Any], *, marked: bool = False, skip: object = "") -> Request:
    options = make_options(
        **{
            name: flags[name]
            for name in flags.keys() - {"jobs", "total", "pythonpath", *_FOR_A_SESSION}
        }
    )
    options = replace(options, covers=bool(flags.get("cover")))
    reason = "its marker says skip" if skip is True else str(skip or "")
    return Request(options, make_crew(flags.get("jobs")), marked, reason)


def read_settings(config: pytest.Config, given: dict[str, Any]) -> Settings:
    try:
        replay = tokens.decode(given.pop("replay")) if "replay" in given else None
    except CaseError as error:
        raise pytest.UsageError(f"--everypath-replay: {error}") from None
    path = config.rootpath / FILE
    stored = _checked(_table(path), lambda name: f"{path}: {name} in [tool.everypath]", {})
    flags = _checked(given, lambda name: f"--everypath-{name.replace('_', '-')}", stored)
    total = flags.pop("total", None)
    folders = flags.pop("pythonpath", [])
    base = config.invocation_params.dir if "pythonpath" in given else config.rootpath
    sys.path[:0] = [
        str(base / str(each)) for each in (folders if type(folders) is list else [folders])
    ]
    everything = bool(config.getoption("everypath") or "threads" in given or replay)
    # A test that was not written for exploring may count on its sleeps to order its threads,
    # and on its random names to differ.
    unmarked = _request({"slack": 0.0, "vary_random": False} | flags)
    base = config.invocation_params.dir if "cover" in given else config.rootpath
    cover = _writable(str(base / str(flags["cover"]))) if flags.get("cover") else ""
    base = config.invocation_params.dir if "html" in given else config.rootpath
    html = _for_a_page(str(base / str(flags["html"]))) if flags.get("html") else ""
    return Settings(everything, flags, unmarked, total, replay, cover, html)


def _for_a_page(path: str) -> str:
    from everypath.report.html.pages import check_destination

    try:
        check_destination(path)
    except EverypathError as error:
        raise pytest.UsageError(f"--everypath-html: {error}") from None
    return path


def _writable(profile: str) -> str:
    from everypath.tasks.reached import Reach

    try:
        Reach(profile)
    except EverypathError as error:
        raise pytest.UsageError(f"--everypath-cover: {error}") from None
    return profile


def _table(path: Path) -> dict[str, Any]:
    try:
        return {key: value for key, value in read_table(str(path)).items() if key in FOR_PYTEST}
    except SettingsError as error:
        raise pytest.UsageError(str(error)) from None


def _checked(
    flags: dict[str, Any], place: Callable[[str], str], weaker: dict[str, Any]
) -> dict[str, Any]:
    """These flags on top of the weaker ones. `place` says where a wrong one was written."""
    merged = dict(weaker)
    try:
        for name, value in flags.items():
            merged[name] = _number(name, value) if name in _NUMBERS else value
        total = merged.get("total", 1)
        if not (type(total) in (int, float) and total > 0):
            raise FlagError("total", "must be a number of seconds above 0")
        _request(merged)
    except FlagError as error:
        raise pytest.UsageError(f"{place(error.flag)} {error.problem}.") from None
    except TypeError as error:
        raise pytest.UsageError(f"{place('a value')} is wrong: {error}.") from None
    return merged


def _number(name: str, value: object) -> object:
    """Text that is no number is left for the flag's own check to refuse."""
    try:
        return _NUMBERS[name](value) if isinstance(value, str) else value
    except ValueError:
        return value
