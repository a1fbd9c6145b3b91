"""Defaults of type parameters, frames that write through, and what classes note of themselves."""

import sys


def form_defaults_of_type_parameters():
    def function[T = int, *Rest = *tuple[str], **Parameters = [bytes]]():
        return T.__default__, Rest.__default__, Parameters.__default__

    class Scoped:
        size = 3
        type Alias[T = [x for x in range(size)]] = lambda: T

    return function(), Scoped.Alias.__type_params__[0].__default__


def form_frames_write_through():
    plain = cell = 1
    peek = lambda: cell
    sys._getframe().f_locals.update({"plain": 2, "cell": 3})
    locals()["plain"] = 4
    return plain, cell, peek()


def form_static_attributes():
    class Point:
        def move(self):
            self.x = 1
            self.y, self.__z = 2, 3

    return sorted(Point.__static_attributes__), Point.__firstlineno__


def form_close_returns_a_value():
    def generator():
        try:
            yield
        except GeneratorExit:
            return "closed"

    started = generator()
    next(started)
    return started.close()
