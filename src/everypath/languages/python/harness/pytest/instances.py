"""Gives each copy of a method its own instance of the test's class, set up as the first one was."""

import inspect
from collections.abc import Callable, Generator
from functools import partial
from types import GeneratorType, MethodType
from typing import Any
from unittest import TestCase

import pytest

from everypath.languages.python.harness.copies import SITE, Body
from everypath.languages.python.harness.pytest.unsafe_calls import unsafe_call
from everypath.languages.python.memory.accesses import hooked

Undo = list[Callable[[], object]]


class Instances:
    """What the class's own set-up does not make again, the copies share with the first instance."""

    def __init__(self, item: pytest.Function) -> None:
        self._item: Any = item
        # Each as a set-up and its tear-down, in pytest's order.
        self._steps: list[tuple[Any, Any]] = []
        cls: Any = item.cls
        for name in item.fixturenames if cls else ():
            if name.startswith(("_xunit_setup_method_fixture", "_unittest_setup_method_fixture")):
                self._steps.append((_method(cls, "setup_method"), _method(cls, "teardown_method")))
            elif function := _fixture_of_class(item, name):
                self._steps.append((function, None))
        if cls and issubclass(cls, TestCase):
            self._steps.append((_method(cls, "setUp"), _method(cls, "tearDown")))
        # A second patch would hide the first copy's mock.
        if any(unsafe_call(set_up, item) for set_up, _ in self._steps):
            self._steps.clear()

    def another(self, body: Body, undo: Undo) -> Body:
        """The body on a new instance. `undo` gets what tears that down, to be called last first."""
        item = self._item
        if not (item.cls and type(body) is MethodType and isinstance(body.__self__, item.cls)):
            return body
        instance = item._getinstance()
        own = getattr(instance, "__dict__", {})
        for name, value in getattr(body.__self__, "__dict__", {}).items():
            if name != item.name:  # there unittest keeps the copies themselves
                own.setdefault(name, value)
        method = MethodType(body.__func__, instance)
        if isinstance(instance, TestCase):
            undo.append(partial(_clean_up, instance))
        for set_up, tear_down in self._steps:
            if set_up and type(rest := _call(set_up, method)) is GeneratorType:
                hooked(next, SITE)(rest)
                undo.append(partial(_finish, rest))
            if tear_down:
                undo.append(partial(_call, tear_down, method))
        return method


def _method(cls: type, name: str) -> Any:
    found = inspect.getattr_static(cls, name, None)
    return found if inspect.isfunction(found) else None


def _fixture_of_class(item: pytest.Function, name: str) -> Any:
    """The function of a fixture that can only be there to set attributes."""
    definitions = item._fixtureinfo.name2fixturedefs
    if name not in definitions or name in item._fixtureinfo.argnames:
        return None
    definition = definitions[name][-1]
    method = definition.func
    if definition.scope != "function" or definition.argnames or not inspect.ismethod(method):
        return None
    is_async = inspect.iscoroutinefunction(method) or inspect.isasyncgenfunction(method)
    is_own = item.cls and issubclass(item.cls, type(method.__self__))
    return method.__func__ if is_own and not is_async else None


def _call(function: Any, test: MethodType) -> object:
    """`setup_method` and `teardown_method` may take the test."""
    wants_test = function.__name__.endswith("_method") and function.__code__.co_argcount > 1
    return hooked(function, SITE)(test.__self__, *[test] * wants_test)


def _finish(rest: Generator[Any, None, None]) -> None:
    hooked(next, SITE)(rest, None)


def _clean_up(case: Any) -> None:
    """`doCleanups` would swallow their errors."""
    while case._cleanups:
        function, args, kwargs = case._cleanups.pop()
        hooked(function, SITE)(*args, **kwargs)
