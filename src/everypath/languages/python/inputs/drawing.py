"""Makes the inputs of one run from the values of its variables.

A structured input is spread over flat variables, named like `order.lines[0].price`.
"""

import sys
from collections.abc import Mapping
from typing import Any, Final

from everypath.languages.python.inputs import algebra, decisions, lists
from everypath.languages.python.inputs.decisions import Fact, Host, given
from everypath.languages.python.inputs.integers import (
    boolean,
    integer,
    is_integer,
    narrow,
    number_of,
)
from everypath.languages.python.inputs.proxies import peek
from everypath.languages.python.inputs.shapes import (
    Constant,
    Filtered,
    Flag,
    Number,
    OneOf,
    Parameters,
    Record,
    Row,
    Shape,
    runs_tested_code,
)
from everypath.languages.python.inputs.showing import Instance, as_json, as_source
from everypath.languages.python.inputs.strings import string
from everypath.model.limits import LimitKind
from everypath.model.terms import Operand, Term, Value

# How many lengths are tried for a list with no declared bound.
_LENGTHS: Final = 17
_MAX_ITEMS: Final = 10_000


class Inputs:
    """One per run. Unless `symbolic`, it gives plain values, and makes the same choices."""

    def __init__(self, host: Host, values: Mapping[str, Value], symbolic: bool) -> None:
        self.values: dict[str, Value] = {}
        self.live = False
        self._host = host
        self._wanted = values
        self._symbolic = symbolic
        self._pictures: dict[str, Any] = {}
        self._lists_entered = 0
        self._decisions = decisions.begin(host)
        self._decisions.sinks = (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__)

    def arguments(self, parameters: Parameters) -> dict[str, object]:
        arguments = {}
        for name, shape in parameters.items():
            arguments[name], self._pictures[name] = self._draw(name, shape)
        return arguments

    def integer(self, name: str, low: int | None, high: int | None) -> int:
        """An input drawn in mid-run. The bounds are inclusive, and may be symbolic."""
        if not all(bound is None or is_integer(bound) for bound in (low, high)):
            raise TypeError(f"the bounds of {name!r} must be integers")
        if low is not None and high is not None and low > high:
            raise ValueError(f"{name!r} has no value: its lower bound is above its upper bound")
        value = self._integer(name, low, high)
        self._pictures[name] = peek(value)
        return value

    def shown(self) -> tuple[dict[str, object], dict[str, str]]:
        """Each input as it was drawn: as a JSON value, and as Python source."""
        pictures = self._pictures.items()
        return {n: as_json(p) for n, p in pictures}, {n: as_source(p) for n, p in pictures}

    def settle(self) -> None:
        """Make every list input an ordinary list, as it must be before threads can share it."""
        while self._decisions.unsettled:
            lists.settle(next(iter(self._decisions.unsettled.values()))[0])

    def close(self) -> None:
        """From now on this run's proxies act as their concrete values."""
        self._decisions.open = False
        self._decisions.unsettled.clear()

    def _draw(self, name: str, shape: Shape) -> tuple[Any, Any]:
        """A value, and its picture."""
        value: Any
        match shape:
            case Constant():
                value = shape.value
            case Number():
                value = self._integer(name, shape.low, shape.high, shape.step)
            case Flag():
                truth = self._wanted.get(name) is True
                value = boolean(truth, self._variable(name, truth))
            case Row(item=None):
                value = self._string(name, shape)
            case Row():
                return self._list(name, shape)
            case Record():
                return self._record(name, shape)
            case OneOf():
                index = self._choose(name, len(shape.options))
                return self._draw(f"{name}|{index}", shape.options[index])
            case Filtered():
                value, picture = self._draw(name, shape.shape)
                if not shape.accepts(value):
                    self._host.discard()
                return value, picture
        return value, peek(value)

    def _variable(self, name: str, value: Value) -> Operand:
        self.values[name] = value
        if not self._symbolic:
            return value.decode("latin-1") if isinstance(value, bytes) else value
        self.live = True
        return Term(type(value).__name__, (name,))

    def _integer(self, name: str, low: int | None, high: int | None, step: int = 1) -> int:
        least, most = peek(low), peek(high)

        def allowed(value: int) -> bool:
            inside = (least is None or value >= least) and (most is None or value <= most)
            return inside and value % step == 0

        value = self._wanted.get(name)
        if type(value) is not int or not allowed(value):
            value = 0
            if least is not None and least > 0:
                value = -(-least // step) * step
            elif most is not None and most < 0:
                value = most // step * step
            if not allowed(value):
                self._host.discard()
        term = self._variable(name, value)
        if low is not None:
            given(algebra.compare("le", number_of(low), term))
        if high is not None:
            given(algebra.compare("le", term, number_of(high)))
        if step != 1:
            given(algebra.compare("eq", algebra.combine("mod", term, step), 0))
        return integer(value, term)

    def _string(self, name: str, shape: Row) -> Any:
        value: Any = self._wanted.get(name)
        value = value if isinstance(value, (str, bytes)) else shape.kind()
        if (
            len(value) < shape.shortest
            or (shape.longest is not None and len(value) > shape.longest)
            or type(value) is not shape.kind
        ):
            value = ("a" if shape.kind is str else b"\0") * shape.shortest
        term = self._variable(name, value)
        self._decisions.has_text |= shape.kind is str
        if shape.shortest:
            given(algebra.compare("le", shape.shortest, algebra.length(term)))
        if shape.longest is not None:
            given(algebra.compare("le", algebra.length(term), shape.longest))
        return string(value, term)

    def _choose(self, name: str, options: int) -> int:
        if options == 1:
            return 0
        if not self._lists_entered:
            return self._host.choose(options)
        # How many choices a run makes must not depend on a length that it hasn't branched on.
        return narrow(self._integer(f"kind({name})", 0, options - 1), 0, options - 1)

    def _record(self, name: str, shape: Record) -> tuple[Any, Any]:
        values, pictures = {}, {}
        for field, field_shape in shape.fields:
            values[field], pictures[field] = self._draw(f"{name}.{field}", field_shape)
        if shape.kind is tuple:
            return tuple(values.values()), tuple(pictures.values())
        try:
            value = shape.kind(**values)
        except Exception:  # values that the class itself refuses are not inputs
            self._host.discard()
        return value, Instance(shape.kind.__name__, pictures)

    def _list(self, name: str, shape: Row) -> tuple[Any, Any]:
        length = self._integer(f"len({name})", shape.shortest, shape.longest)
        lazy = self._symbolic and not runs_tested_code(shape.item)
        if self._symbolic and not lazy:
            self._fix_length(name, shape, length)
        run, outer = self._decisions, self._decisions.held
        held: list[Fact] = []
        run.held = held if lazy else outer
        self._lists_entered += 1
        count = min(peek(length), _MAX_ITEMS)
        drawn = [self._draw(f"{name}[{i}]", shape.item) for i in range(count) if shape.item]
        self._lists_entered -= 1
        run.held = outer
        items, picture = [item for item, _ in drawn], shape.kind(p for _, p in drawn)
        if not lazy:
            return shape.kind(items), picture

        def fix() -> None:
            self._fix_length(name, shape, length)
            for fact in held:
                run.record(*fact)

        return lists.unsettled(shape.kind, items, length, fix), picture

    def _fix_length(self, name: str, shape: Row, length: int) -> None:
        longest = shape.shortest + _LENGTHS - 1 if shape.longest is None else shape.longest
        longest = min(longest, _MAX_ITEMS)
        if any(length <= size for size in range(shape.shortest, longest + 1)):
            return
        label = "".join(piece.lstrip("0123456789") for piece in name.split("|"))
        self._host.limit(
            LimitKind.INPUT,
            f"{label} was not tried at every length above {longest}; bound it with MaxLen",
        )
        if peek(length) > _MAX_ITEMS:
            self._host.discard()
        given(algebra.compare("eq", number_of(length), peek(length)))
