"""Which parameters are inputs, and what is said about those that cannot be."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, NewType

import pytest
from annotated_types import Gt, Interval, Lt, MinLen

from everypath.languages.python.inputs import Inputs, parameters
from everypath.model.errors import TargetError

Account = NewType("Account", int)


@dataclass
class Node:
    following: Node | None


def simplest(harness, function, names=None):
    return Inputs(harness.Host(), {}, symbolic=False).arguments(parameters(function, names))


def test_each_input_starts_at_its_simplest_value(harness):
    def test(
        a: Annotated[Account, Gt(2.5)],
        b: Annotated[int, Lt(-4), "a note"],
        c: Annotated[bytes, MinLen(2)],
        d: int | None,
        e: tuple[bool, tuple[()]],
        unrelated=1,
    ):
        pass

    assert simplest(harness, test) == {"a": 3, "b": -5, "c": b"\0\0", "d": None, "e": (False, ())}


def test_only_the_named_parameters_are_inputs(harness):
    def test(fixture: Unimported, count: int):  # noqa: F821
        pass

    assert simplest(harness, test, {"count"}) == {"count": 0}
    assert not parameters(test, ())


@pytest.mark.parametrize(
    ("annotation", "reason"),
    [
        (None, "it has no type annotation"),
        ("float", "float is not supported"),
        ("list[dict[str, int]]", "dict[str, int] is not supported"),
        ("list", "list needs the type of its items"),
        ("Missing", "name 'Missing' is not defined"),
        ("Node", "Node contains itself"),
        (Annotated[int, Interval(ge=2, lt=2)], "no integer is within its bounds"),
        (Annotated[str, Gt(1)], "Gt(gt=1) does not apply to that type"),
    ],
)
def test_an_unsupported_parameter_is_explained(annotation, reason):
    def test_it(amount):
        pass

    test_it.__annotations__ = {} if annotation is None else {"amount": annotation}
    with pytest.raises(TargetError) as caught:
        parameters(test_it)
    message = str(caught.value)
    assert message.startswith(f"{__file__}:{test_it.__code__.co_firstlineno}: parameter 'amount'")
    assert reason in message
