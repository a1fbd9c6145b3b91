"""What a proxy does when it meets code that knows nothing of it."""

import copy
import functools
import heapq
import io
import json
import pickle
import sys

import pytest

from everypath.languages.python import inputs
from everypath.languages.python.inputs import Inputs, call, is_proxy, key, parameters, peek
from everypath.model.runs import DecisionKind


def signature(x: int, s: str, xs: list[int]):
    pass


class Drawn:
    def __init__(self, harness, symbolic=True):
        self.host = harness.Host()
        self.run = Inputs(self.host, {"x": 7, "s": "hi", "len(xs)": 1, "xs[0]": 4}, symbolic)
        self.x, self.s, self.xs = self.run.arguments(parameters(signature)).values()
        self.host.decisions.clear()


@pytest.fixture
def drawn(harness):
    return Drawn(harness)


def test_plain_values_are_drawn_for_a_replay(harness):
    drawn = Drawn(harness, symbolic=False)
    assert [type(value) for value in (drawn.x, drawn.s, drawn.xs)] == [int, str, list]
    assert not drawn.run.live


def test_a_condition_forks_once(drawn):
    assert drawn.x > 3
    assert 3 < drawn.x  # noqa: SIM300
    assert len(drawn.host.decisions) == 1


def test_a_proxy_that_outlives_its_run_is_its_concrete_value(harness, drawn):
    drawn.run.close()
    later = Drawn(harness)
    assert (drawn.x + 1, drawn.s.upper(), list(drawn.xs), hash(drawn.x)) == (8, "HI", [4], 7)
    assert not is_proxy(drawn.x + 1)
    assert drawn.host.decisions == later.host.decisions == []


def test_inputs_are_shown_as_they_were_drawn(drawn):
    drawn.xs.append(1)
    drawn.run.integer("fee", 2, None)
    assert drawn.run.shown() == (
        {"x": 7, "s": "hi", "xs": [4], "fee": 2},
        {"x": "7", "s": "'hi'", "xs": "[4]", "fee": "2"},
    )


def test_a_mid_run_input_keeps_within_symbolic_bounds(drawn):
    assert peek(drawn.run.integer("later", drawn.x, drawn.x + 2)) == 7
    assert [kind for kind, _ in drawn.host.decisions] == [DecisionKind.ASSUMPTION] * 2
    with pytest.raises(ValueError, match="no value"):
        drawn.run.integer("empty", drawn.x, 3)


def test_storing_a_proxy_pins_nothing(drawn):
    heap = []
    call(heapq.heappush, (heap, drawn.x), {})
    call(heap.append, (drawn.s,), {})
    call(functools.partial, (print, drawn.x), {})
    call(dict, (), {"key": drawn.x})
    assert copy.deepcopy(heap)[0] is drawn.x
    assert drawn.host.decisions == []


def test_c_code_gets_real_values_however_deep(drawn):
    data = {"a": [drawn.x, (drawn.s,)], "b": drawn.xs}
    assert call(json.dumps, (data,), {}) == '{"a": [7, ["hi"]], "b": [4]}'
    assert len(drawn.host.pins) == 3


def test_pickling_pins(drawn):
    assert pickle.loads(pickle.dumps([drawn.x, drawn.s, drawn.xs])) == [7, "hi", [4]]
    assert len(drawn.host.pins) == 3


def test_text_from_a_method_pins_only_when_it_is_read(drawn):
    class Box:
        def __repr__(self):
            return inputs.returned(inputs.formatted(["Box ", (drawn.x, -1, "3")]))

    text = call(str, ([Box()],), {})
    assert drawn.host.decisions == []
    assert text == "[Box   7]"
    assert drawn.host.pins


def test_printing_pins_only_where_it_can_be_read_back(drawn):
    call(print, (drawn.x,), {"file": sys.__stdout__, "end": ""})
    assert inputs.unpinned(repr, [drawn.x]) == "[7]"
    assert drawn.host.pins == []
    call(print, (drawn.x,), {"file": io.StringIO()})
    assert len(drawn.host.pins) == 1


def test_a_key_that_missed_notices_an_entry_added_since(drawn):
    table = {1: "a"}
    missing = key(table, drawn.x, False)
    table[2] = "b"
    assert table.get(missing) is None
    assert [kind for kind, _ in drawn.host.decisions] == [DecisionKind.BRANCH] * 2


def test_a_new_key_is_pinned(drawn):
    assert type(key({}, drawn.x, True)) is int
    assert len(drawn.host.pins) == 1


def test_a_settled_list_has_the_built_in_methods(drawn):
    drawn.run.settle()
    assert drawn.host.decisions
    assert type(drawn.xs).__getitem__ is list.__getitem__
