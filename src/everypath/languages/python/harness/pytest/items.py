"""What a collected test needs: its inputs, its wider fixtures, and the flags on its marker."""

import inspect
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest

from everypath.languages.python.harness.pytest.run_parallel import is_stand_in
from everypath.model.errors import TargetError
from everypath.model.options import FlagError, Options, make_options

MARKER = "everypath"
_AROUND = "setUp asyncSetUp setup_method tearDown asyncTearDown teardown_method".split()
_NOT_OPTIONS = frozenset({"skip", "jobs", "total", "pythonpath"})


def name_of(item: pytest.Item) -> str:
    """As in a target: "Class::test_x[3]"."""
    chain = item.listchain()
    file = max(at for at, node in enumerate(chain) if isinstance(node, pytest.File))
    return "::".join(node.name for node in chain[file + 1 :])


def inputs_of(item: pytest.Function, *, is_copied: bool) -> list[str]:
    """The typed parameters that pytest would report as missing fixtures."""
    info = item._fixtureinfo
    missing = [n for n in info.argnames if n not in info.name2fixturedefs and n != "request"]
    if not is_copied and not item.get_closest_marker("iterations"):
        # `num_iterations: int` may well be meant as an input.
        defined = {n: info.name2fixturedefs.get(n) for n in info.argnames}
        missing += [n for n, found in defined.items() if found and is_stand_in(found[-1])]
    if not missing:
        return []
    declared = inspect.signature(item.function).parameters
    return [
        name
        for name in missing
        if name in declared and declared[name].annotation is not inspect.Parameter.empty
    ]


def functions_of(item: pytest.Function) -> list[object]:
    """What pytest itself calls for this test: its body, its set-up and its fixtures."""
    functions = [item.function]
    functions += [inspect.getattr_static(item.cls, name, None) for name in _AROUND if item.cls]
    for same in item._fixtureinfo.name2fixturedefs.values():
        functions += [each.func for each in same]
    return functions


def set_up_wider_fixtures(item: pytest.Function) -> None:
    """Runs share these, and start from the state that they leave."""
    __tracebackhide__ = True
    for name in item.fixturenames:
        definitions = item._fixtureinfo.name2fixturedefs.get(name)
        if definitions and definitions[-1].scope != "function":
            item._request.getfixturevalue(name)


def marker_flags(item: pytest.Item) -> dict[str, Any]:
    """The keywords of its markers. A function's override its class's, and those its module's."""
    flags: dict[str, Any] = {}
    for marker in item.iter_markers(MARKER):
        if marker.args:
            raise TargetError("pytest.mark.everypath takes only keywords, such as time=5.")
        flags = {**marker.kwargs, **flags}
    return flags


def marked_options(item: pytest.Item, weaker: Options) -> Options:
    """The flags on its markers, on top of the weaker ones."""
    flags = marker_flags(item)
    with checking_marker():
        for name in sorted(flags.keys() & {"cover", "html"}):
            raise FlagError(name, "is for a whole session, not a test")
        return make_options(weaker, **{name: flags[name] for name in flags.keys() - _NOT_OPTIONS})


@contextmanager
def checking_marker() -> Iterator[None]:
    try:
        yield
    except (FlagError, TypeError) as error:
        raise TargetError(f"pytest.mark.everypath: {error}.") from None


def ignores_warning(item: pytest.Item, name: str, summary: str) -> bool:
    """By the last filter that names this one of pytest's warnings, and matches its message."""
    marks = reversed(list(item.iter_markers("filterwarnings")))
    filters: list[tuple[str, Any]] = [(text, str) for text in item.config.getini("filterwarnings")]
    filters += [(text, re.escape) for text in item.config.option.pythonwarnings or ()]
    filters += [(str(text), str) for mark in marks for text in mark.args]
    for text, as_pattern in reversed(filters):
        action, message, *_ = [each.strip() for each in f"{text}:".split(":")]
        if name in text and re.match(as_pattern(message), summary, re.IGNORECASE):
            return action == "ignore"
    return False


def why_not_explored(item: pytest.Function) -> str:
    """Why something other than everypath must run this test; empty if nothing does."""
    if skip := marker_flags(item).get("skip"):
        return "its marker says skip" if skip is True else str(skip)
    if getattr(item.function, "is_hypothesis_test", False):
        return "Hypothesis picks its inputs"
    callspec = getattr(item, "callspec", None)
    backend = callspec.params.get("anyio_backend", "") if callspec else ""
    if not inspect.iscoroutinefunction(item.function):
        return ""
    if callspec and backend and "uvloop" in callspec.id:
        return "it runs on uvloop, whose loop is not modelled"
    return ""
