"""Code that comes from no file. A docstring's first line is the verdict."""

import ast
import importlib
import itertools
import marshal
import threading
import time
import wsgiref.headers
from collections import namedtuple
from dataclasses import astuple, dataclass, field
from types import FunctionType, SimpleNamespace

import attrs
import jinja2

from everypath import together

BUMP = "def function(box): box.size += 1"


def generated(source):
    namespace = {}
    exec(source, namespace)
    return namespace["function"]


def without_source(name):
    """As a .pyc file gives it. Its text differs from any that has been compiled."""
    code = compile("def function(box): box.placeholder += 1", "gone.py", "exec").co_consts[0]
    return FunctionType(marshal.loads(marshal.dumps(code.replace(co_names=(name,)))), {})


early_bump = generated(BUMP)
sourceless_bump = without_source("weight")
TEMPLATE = jinja2.Template("{{ point.x }},{{ point.y }}")


@dataclass
class Point:
    x: int = 0
    y: int = 0


@attrs.define
class Slotted:
    x: int = 0
    y: int = 0


def move(point):
    point.x = 1
    point.y = 1


def bump_twice(bump):
    box = SimpleNamespace(size=0)
    together(lambda: bump(box), lambda: bump(box))
    assert box.size == 2


def never_torn(point, is_torn):
    """The point is never (0, 1), but one who reads `x` before the move and `y` after it sees that."""
    seen = []
    together(lambda: seen.append(is_torn()), lambda: move(point))
    assert seen == [False]


def test_function_made_before_the_test():
    """fail assertion"""
    bump_twice(early_bump)


def test_function_made_in_the_test():
    """fail assertion"""
    bump_twice(generated("def function(box):\n    box.size = box.size + 1"))


def test_function_compiled_from_a_tree():
    """fail assertion"""
    bump_twice(generated(compile(ast.parse(BUMP + " + 0"), "<tree>", "exec")))


def test_function_with_no_built_ins():
    """fail assertion"""
    bump_twice(eval("lambda box: box.__setattr__('size', box.size + 1)", {"__builtins__": {}}))


def test_statement_given_to_exec():
    """fail assertion"""
    namespace = {"count": 0}
    together(*[lambda: exec("count += 1", namespace)] * 2)
    assert namespace["count"] == 2


def test_expression_given_to_eval():
    """fail assertion"""
    point = Point()
    never_torn(point, lambda: eval("point.x < point.y", {"point": point}))


def test_eval_of_what_no_thread_changes():
    """pass in 1 runs"""
    point = Point()
    together(*[lambda: eval("point.x + 1", {"point": point})] * 3)


def test_generated_function_under_a_lock():
    """pass in 2 runs"""
    lock = threading.Lock()

    def locked(box):
        with lock:
            early_bump(box)

    bump_twice(locked)


def test_equality_of_a_dataclass():
    """fail assertion"""
    point = Point()
    never_torn(point, lambda: point == Point(0, 1))


def test_repr_of_a_dataclass():
    """fail assertion"""
    point = Point()
    never_torn(point, lambda: repr(point) == "Point(x=0, y=1)")


def test_dataclass_that_is_reset():
    """fail assertion"""
    point, seen = Point(), []
    together(lambda: point.__init__(1, 1), lambda: seen.append((point.x, point.y)))
    assert seen != [(1, 0)]


def test_equality_of_an_attrs_class_inside_a_list():
    """fail assertion"""
    point = Slotted()
    never_torn(point, lambda: [point] == [Slotted(0, 1)])


def test_default_factories_use_the_models():
    """pass"""

    @dataclass
    class Ticket:
        number: int = field(default_factory=itertools.count().__next__)
        made: float = field(default_factory=time.monotonic)

    first = Ticket()
    time.sleep(100)
    assert Ticket().made >= first.made + 100


def test_classes_that_each_thread_defines():
    """pass"""

    def define():
        assert namedtuple("Pair", "left right")(1, 2).right == 2

    together(define, lambda: astuple(Point()))


def test_template_compiled_before_the_test():
    """fail assertion"""
    point = Point()
    never_torn(point, lambda: TEMPLATE.render(point=point) == "0,1")


def test_template_that_threads_only_read():
    """pass"""
    together(*[lambda: TEMPLATE.render(point=Point())] * 2)


def test_reloaded_module():
    """fail assertion"""
    importlib.reload(wsgiref.headers)
    headers = wsgiref.headers.Headers([])
    together(*[lambda: headers.setdefault("a", "b")] * 2)
    assert len(headers) == 1


def test_race_in_a_function_with_no_source():
    """incomplete unmodelled"""
    box = SimpleNamespace(weight=0)
    together(lambda: sourceless_bump(box), lambda: sourceless_bump(box))


def test_function_with_no_source_that_c_calls():
    """incomplete unmodelled"""

    class Scale:
        weight = 0
        __pos__ = sourceless_bump

    scale = Scale()
    together(lambda: +scale, lambda: +scale)


def test_function_with_no_source_under_a_lock():
    """pass in 2 runs"""
    box, lock = SimpleNamespace(weight=0), threading.Lock()

    def locked():
        with lock:
            sourceless_bump(box)

    together(locked, locked)
    assert box.weight == 2


def test_function_with_no_source_on_separate_objects():
    """pass in 1 runs"""

    class Scale:
        weight = 0

    together(lambda: sourceless_bump(Scale()), lambda: sourceless_bump(Scale()))
