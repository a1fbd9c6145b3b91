"""Finds the tests in a module, and tells those that a plain call would not run properly."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from types import ModuleType

from everypath.model.errors import TargetError
from everypath.model.targets import Target

_PYTEST_FIXTURES = frozenset(
    """cache capfd capfdbinary caplog capsys capsysbinary capteesys mocker monkeypatch pytestconfig
    record_property recwarn request subtests tmp_path tmp_path_factory tmpdir
    tmpdir_factory""".split()
)
# pytest-run-parallel's. With a type, such a parameter may be an input.
_FIXTURES_OF_COPIES = frozenset(
    "num_parallel_threads num_iterations thread_index iteration_index thread_comp".split()
)
_PYTEST_HOOKS = [
    f"{when}_{scope}"
    for when in ("setup", "teardown")
    for scope in ("module", "function", "class", "method")
] + ["setUpModule", "tearDownModule", "pytest_generate_tests", "pytest_plugins"]


@dataclass(frozen=True, slots=True)
class Test:
    function: Callable[..., object]
    module: ModuleType | None = None
    # For a method: the class to make a new instance of in each run.
    owner: type | None = None
    attribute: str = ""


def collect(module: ModuleType, target: Target) -> dict[str, Test]:
    """The tests that the target names, in the order of their definition."""
    tests = dict(_tests(module))
    if not target.name:
        if not tests:
            raise TargetError("it has no tests. A test is a function whose name starts with test_.")
        return tests
    prefix = target.name + "::"
    if methods := {name: test for name, test in tests.items() if name.startswith(prefix)}:
        return methods
    if test := _named(module, target.name):
        return {target.name: test}
    if close := get_close_matches(target.name, tests, n=1, cutoff=0.8):
        hint = f"Did you mean {close[0]}?"
    else:
        hint = f"Its tests are: {', '.join(tests)}." if tests else "It has no tests."
    raise TargetError(f"{target.path} has no test called {target.name}. {hint}")


def prepare(test: Test) -> tuple[Callable[..., object], list[str] | None]:
    """What to call in each run, and which parameters are inputs (None for the usual ones)."""
    if _is_generator(test.function) or _is_generator(inspect.unwrap(test.function)):
        raise TargetError("it is a generator (it has a `yield`), so calling it would run nothing.")
    owner = test.owner
    if owner is None:
        return test.function, None

    def call(**inputs: object) -> object:
        return getattr(owner(), test.attribute)(**inputs)

    try:
        inspect.signature(owner).bind()
    except TypeError:
        raise TargetError(f"{owner.__name__}() needs arguments, so no run can make one.") from None
    if not inspect.isfunction(inspect.getattr_static(owner, test.attribute)):
        return call, None  # a static or class method, whose signature has no `self`
    after_self = list(inspect.signature(test.function).parameters.values())[1:]
    return call, [each.name for each in after_self if each.default is each.empty]


def _tests(module: ModuleType) -> Iterator[tuple[str, Test]]:
    for name, value in list(vars(module).items()):
        if inspect.isclass(value):
            if name.startswith("Test") or _is_unittest(value):
                members = dict.fromkeys(key for base in value.__mro__[::-1] for key in vars(base))
                for key in members:
                    method = getattr(value, key, None)
                    is_case = key.startswith("test") and _is_unittest(value)
                    if callable(method) and (is_case or _is_test(key, method)):
                        yield f"{name}::{key}", Test(method, module, value, key)
        elif _is_test(name, value):
            yield name, Test(value, module, None, name)


def _is_test(name: str, value: object) -> bool:
    return name.startswith("test_") and callable(value) and _fixture_marker(value) is None


def _named(module: ModuleType, name: str) -> Test | None:
    """Any function may be asked for by name, whatever it is called."""
    *classes, attribute = name.split("::")
    scope: object = module
    for part in classes:
        scope = getattr(scope, part, None)
    function = getattr(scope, attribute, None)
    if not callable(function) or inspect.isclass(function):
        return None
    return Test(function, module, scope if inspect.isclass(scope) else None, attribute)


def need_pytest(tests: Iterable[Test], conftests: bytes) -> bool:
    """Whether a plain call would leave out something that pytest does for one of these tests."""
    # pytest would not collect the others.
    collected = [test for test in tests if test.attribute.startswith("test")]
    scopes = {scope for test in collected for scope in (test.module, test.owner)} - {None}
    fixtures = {name.decode() for name in re.findall(rb"def (\w+)", conftests)} | _PYTEST_FIXTURES
    for scope in scopes:
        if getattr(scope, "pytestmark", None) or (isinstance(scope, type) and _is_unittest(scope)):
            return True
        for name, value in inspect.getmembers_static(scope):
            marker = _fixture_marker(value)
            if name in _PYTEST_HOOKS or getattr(marker, "autouse", False):
                return True
            if marker:
                fixtures.add(getattr(marker, "name", None) or name)
    return any(_asks_for_pytest(test.function, fixtures, bool(conftests)) for test in collected)


def _asks_for_pytest(test: Callable[..., object], fixtures: set[str], has_conftest: bool) -> bool:
    if getattr(test, "pytestmark", None):
        return True
    if hasattr(test, "patchings") or hasattr(test, "is_hypothesis_test"):
        return True
    return any(
        name in fixtures
        or ((has_conftest or name in _FIXTURES_OF_COPIES) and each.annotation is each.empty)
        for name, each in inspect.signature(test).parameters.items()
        if each.default is each.empty and name != "self"
    )


def _is_generator(function: Callable[..., object]) -> bool:
    return inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)


def _fixture_marker(value: object) -> object:
    # Static look-ups, because a module's globals may be proxies that raise when touched.
    marker = inspect.getattr_static(value, "_fixture_function_marker", None)
    return marker or inspect.getattr_static(value, "_pytestfixturefunction", None)  # pytest < 8.4


def _is_unittest(cls: type) -> bool:
    return any(base.__module__ == "unittest.case" for base in cls.__mro__)
