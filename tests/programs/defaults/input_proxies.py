"""Ways in which a program could tell an input's proxy from the plain value, or meet its size."""

import copy
import marshal
import operator
import pickle
from collections import namedtuple
from contextlib import suppress
from types import GeneratorType
from typing import Annotated

from annotated_types import Interval, MaxLen

Digit = Annotated[int, Interval(ge=0, le=9)]
Bits = Annotated[list[bool], MaxLen(2)]
Pair = namedtuple("Pair", "left right")


def test_type_and_is_inside_eval(flag: bool):
    """fail assertion"""
    assert not eval("type(flag) is bool and flag is True")


def test_is_in_a_chain(a: bool, b: bool):
    """fail assertion"""
    assert not (a is b is True)


def test_a_tuple_is_its_own_copy(items: tuple[int, ...]):
    """fail assertion"""
    assert tuple(items) is not items


def test_marshal_takes_a_list(bits: Bits):
    """pass"""
    assert marshal.loads(marshal.dumps({"bits": bits})) == {"bits": bits}


def test_the_iterator_of_a_range(n: Digit):
    """pass"""
    numbers = iter(range(n + 1))
    next(numbers)
    assert operator.length_hint(numbers) == n
    assert list(copy.copy(numbers)) == list(numbers)
    assert type(numbers) is type(iter(range(1))) and not isinstance(numbers, GeneratorType)


def test_the_iterator_of_a_string(text: Annotated[str, MaxLen(3)]):
    """fail assertion"""
    assert operator.length_hint(iter(text)) != 2


def test_a_subclass_is_compared_inside_a_list(items: tuple[int, ...]):
    """fail assertion"""
    assert [Pair(1, 2)] != [items]


def test_a_subclass_is_searched_for(items: tuple[int, ...]):
    """fail assertion"""
    assert not [Pair(1, 2)].count(items) and Pair(3, 4) not in [items]


def test_a_subclass_in_a_chain(items: tuple[int, ...]):
    """fail assertion"""
    assert not (Pair(1, 2) == items != None)  # noqa: E711


def test_a_refusal_that_is_caught(text: str):
    """incomplete input"""

    class Lines:
        def __reduce__(self):
            return text

    with suppress(pickle.PicklingError):
        pickle.dumps(Lines())


def _text(self):
    return self.text


def test_a_special_method_with_another_name(text: Annotated[str, MaxLen(1)]):
    """fail assertion"""

    class Label:
        __str__ = _text

    label = Label()
    label.text = text
    with suppress(TypeError):
        assert f"{label}" != "a"


def test_special_attributes_are_those_of_the_plain_value(n: int, text: str, bits: Bits):
    """pass in 1 runs"""
    assert not any(hasattr(value, "__slots__") for value in (n, text, bits))
    assert not hasattr(text, "__radd__") and n.__add__(0.5) is NotImplemented


def test_the_length_of_a_range_can_overflow(n: int):
    """fail exception"""
    assert len(range(n)) >= 0


def test_the_result_of_len_can_overflow(n: int):
    """fail exception"""

    class Sized:
        def __len__(self):
            return abs(n)

    assert len(Sized()) >= 0


def test_a_count_of_splits_can_overflow(n: int):
    """fail exception"""
    "a,b".split(",", n)


def test_an_error_of_the_programs_own_is_no_refusal(n: int):
    """pass"""
    for wrong in (lambda: len(n), lambda: int([n > 0]), lambda: ",".join([n > 0])):
        with suppress(TypeError):
            wrong()
