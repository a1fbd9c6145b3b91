"""Writes a scenario that `check` found to fail as an ordinary test, which can then be exported."""

import ast
import inspect
from collections.abc import Iterator, Sequence
from textwrap import indent

from everypath.languages.python.exporting.drafts import Source
from everypath.languages.python.harness.objects import prelude
from everypath.model.call_texts import dotted_names, statement_of
from everypath.model.checks import WAITS, Judgement
from everypath.model.scenarios import OBJECT, RAISES, UNCOMPARED, Value

NAME = "scenario"
_TAB = "    "
_BRACKETS = {"[]": "[{}]", "()": "({},)", "deque([])": "collections.deque([{}])"}


def source_of(judgement: Judgement, title: str, folders: Sequence[str]) -> Source:
    """`folders` are to be on its import path."""
    body = indent("\n".join(_Test(judgement).lines()), _TAB)
    test = f"def {NAME}():\n{body}"
    helpers = _helpers({name.partition(".")[0] for name in dotted_names(test)})
    used = {name.partition(".")[0] for name in dotted_names("\n".join([*helpers, test]))}
    modules = sorted(used & {"collections", "threading"} | ({"os", "sys"} if folders else set()))
    head = [f"import {name}" for name in modules]
    head += ["from unittest.mock import ANY"] * ("ANY" in used)
    if folders:
        head.append("")
        head.append("standard = sys.path.index(os.path.dirname(os.__file__))")
        head.append(f"sys.path[standard:standard] = map(os.path.abspath, {[*folders]!r})")
    head += ["", *judgement.imports]
    return Source("\n\n\n".join(["\n".join(head), *helpers, test]), NAME, title)


class _Test:
    def __init__(self, judgement: Judgement) -> None:
        self._judgement, self._scenario = judgement, judgement.scenario
        rows = [judgement.values, *judgement.serial_values]
        self._may_wait = any(WAITS in row for row in rows[1:])
        columns = dict(enumerate(map(set, zip(*rows, strict=True))))
        objects = [at for at in columns if {*map(_label, columns[at])} == {OBJECT}]
        self._objects = objects if any(len(columns[at]) > 1 for at in objects) else []
        # The calls whose results tell anything, each with its place among those.
        telling = [at for at in columns if len(columns[at]) > 1 or at in self._objects]
        self._places = {at: place for place, at in enumerate(telling)}

    def lines(self) -> Iterator[str]:
        judgement, scenario = self._judgement, self._scenario
        count, is_stuck = len(scenario.calls), WAITS in judgement.values
        yield f"x = {judgement.making}"
        if is_stuck and not self._may_wait:
            self._places = {}
        yield from [f"results = [{WAITS!r}] * {len(self._places)}"] * bool(self._places)
        yield from ["events = []"] * bool(judgement.precedences)
        for at in range(len(scenario.first)):
            yield from self._call(at)
        names = [f"thread_{number}" for number in range(1, len(scenario.threads) + 1)]
        for name, positions in zip(names, scenario.positions, strict=True):
            yield f"\ndef {name}():"
            yield from (_TAB + line for at in positions for line in self._call(at))
        daemon, timeout = (", daemon=True", "1") if self._may_wait else ("", "")
        yield f"\nthreads = [threading.Thread(target=f{daemon}) for f in ({', '.join(names)})]"
        yield from ("for thread in threads:", f"{_TAB}thread.start()")
        yield from ("for thread in threads:", f"{_TAB}thread.join({timeout})")
        for at in range(count - len(scenario.last), count):
            yield from self._call(at)
        yield from self._assertion() if self._places else ()

    def _call(self, at: int) -> Iterator[str]:
        judgement = self._judgement
        statement = statement_of(self._scenario.calls[at], "x")
        is_expression = isinstance(ast.parse(statement).body[0], ast.Expr)
        if reader := judgement.readers[at]:
            statement = f"{reader}({statement})"
        lines, result = [statement], f"results[{self._places.get(at)}]"
        if at in self._places:
            lines = [f"{result} = {statement}"] if is_expression else [*lines, f"{result} = None"]
        if any(_label(row[at]) == RAISES for row in judgement.serial_values):
            handler = (
                f'{result} = f"raises {{type(error).__name__}}"' if at in self._places else "pass"
            )
            caught = "except Exception as error:" if at in self._places else "except Exception:"
            lines = ["try:", *(_TAB + line for line in lines), caught, _TAB + handler]
        if any(later == at for _, later in judgement.precedences):
            yield f'events.append("call {at + 1} begins")'
        yield from lines
        if any(earlier == at for earlier, _ in judgement.precedences):
            yield f'events.append("call {at + 1} returns")'

    def _assertion(self) -> Iterator[str]:
        judgement = self._judgement
        if self._objects:
            objects = ", ".join(f"id(results[{self._places[at]}])" for at in self._objects)
            yield f"results.append(len({{{objects}}}))  # how many different objects those are"
        if ids := judgement.ids:
            results = ", ".join(f"results[{self._places[at]}]" for at in ids)
            count = len({judgement.values[at] for at in ids})
            yield f'assert len({{{results}}}) != {count}, "the wrong results are equal"'
        elif self._may_wait or judgement.precedences:
            facts = [f"results == {self._row(judgement.values)}"] + [
                f'events.index("call {one + 1} returns") < events.index("call {other + 1} begins")'
                for one, other in judgement.precedences
            ]
            yield f"is_wrong = {' and '.join(facts)}"
            yield 'assert not is_wrong, f"no serial order of the calls gives {results}"'
        else:
            yield f"serial = [{', '.join(dict.fromkeys(map(self._row, judgement.serial_values)))}]"
            yield 'assert results in serial, f"no serial order of the calls gives {results}"'

    def _row(self, values: Sequence[Value]) -> str:
        items = [
            repr(WAITS) if values[at] in ("", WAITS) else _source(values[at]) for at in self._places
        ]
        numbers = {value[2] for at in self._objects if isinstance(value := values[at], tuple)}
        return f"[{', '.join(items + [str(len(numbers))] * bool(numbers))}]"


def _label(value: Value) -> Value:
    return value[0] if isinstance(value, tuple) else ""


def _source(value: Value) -> str:
    """Of something that is equal to the result."""
    if value == UNCOMPARED:
        return "ANY"
    if not isinstance(value, tuple):
        try:
            return ast.unparse(ast.Constant(ast.literal_eval(str(value))))
        except (ValueError, SyntaxError):
            return "x" if value == "the object" else f"Like({value!r})"
    label, *parts = value
    if label == RAISES:
        return repr(f"raises {parts[0]}")
    if label == ":":
        return ": ".join(map(_source, parts))
    if label in _BRACKETS and parts:
        return _BRACKETS[str(label)].format(", ".join(map(_source, parts)))
    if label in _BRACKETS or label == "{}":
        return _container(str(label), parts)
    name, fields = (parts[0], parts[2:]) if label == OBJECT else (str(label)[:-2], parts)
    pairs = [f"{each[1]!r}: {_source(each[2])}" for each in fields if isinstance(each, tuple)]
    return f"Like({name!r}, {{{', '.join(pairs)}}})" if pairs else f"Like({name!r})"


def _container(label: str, parts: list[Value]) -> str:
    if label != "{}" or not parts:
        return {"deque([])": "collections.deque()", "{}": "Like('{}')"}.get(label, label)
    keys = [each[1] if isinstance(each, tuple) and each[0] == ":" else each for each in parts]
    is_hashable = not any(name in _source(key) for key in keys for name in ("Like(", "ANY"))
    return f"{{{', '.join(map(_source, parts))}}}" if is_hashable else "ANY"


def _helpers(used: set[str]) -> list[str]:
    """The definitions of those names in the prelude, without their annotations."""
    found = ["called = []"] if used & {"function_1", "function_2", "times_called"} else []
    used = used | {"items_of"} if "entries_of" in used else used
    for node in ast.parse(inspect.getsource(prelude)).body:
        if getattr(node, "name", "") in used:
            for part in ast.walk(node):
                for field in ("annotation", "returns"):
                    if hasattr(part, field):
                        setattr(part, field, None)
            found.append(ast.unparse(node))
    return found
