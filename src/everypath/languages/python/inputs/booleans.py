"""Conditions on inputs as values, for the models of built-ins to combine without forking."""

from everypath.languages.python.inputs import algebra
from everypath.languages.python.inputs.integers import boolean, condition_of, integer, number_of
from everypath.languages.python.inputs.proxies import peek


def both(*truths: bool) -> bool:
    return boolean(all(map(peek, truths)), algebra.all_of(map(condition_of, truths)))


def some(*truths: bool) -> bool:
    return boolean(any(map(peek, truths)), algebra.any_of(map(condition_of, truths)))


def untrue(truth: bool) -> bool:
    return boolean(not peek(truth), algebra.opposite(condition_of(truth)))


def select(truth: bool, a: int, b: int) -> int:
    term = algebra.either(condition_of(truth), number_of(a), number_of(b))
    return integer(int(peek(a) if peek(truth) else peek(b)), term)


def clamp(value: int, low: int, high: int) -> int:
    return select(value < low, low, select(value > high, high, value))
