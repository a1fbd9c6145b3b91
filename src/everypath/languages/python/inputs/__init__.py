"""A test's inputs: proxies that carry a concrete value and a term, and the operations on them.

No proxy is a real `int` or `str`, so C code cannot read one unnoticed. Instrumented code goes
through the operations below, which keep a value symbolic where they can and pin it where they
cannot. It must also pass what the methods in `EXACT_RETURNS` return through `returned`.
"""

from everypath.languages.python.inputs.calls import call
from everypath.languages.python.inputs.containers import plain_inside
from everypath.languages.python.inputs.decisions import Host
from everypath.languages.python.inputs.drawing import Inputs
from everypath.languages.python.inputs.formatting import CONVERSIONS, formatted, unpinned
from everypath.languages.python.inputs.integers import called_by_name
from everypath.languages.python.inputs.keys import contains, item, key, release
from everypath.languages.python.inputs.lists import settle
from everypath.languages.python.inputs.operators import binary, chained, identical, owner_of
from everypath.languages.python.inputs.proxies import (
    EXACT_RETURNS,
    is_proxy,
    peek,
    plain,
    returned,
)
from everypath.languages.python.inputs.shapes import Parameters
from everypath.languages.python.inputs.signatures import parameters

__all__ = [
    "CONVERSIONS",
    "EXACT_RETURNS",
    "Host",
    "Inputs",
    "Parameters",
    "binary",
    "call",
    "called_by_name",
    "chained",
    "contains",
    "formatted",
    "identical",
    "is_proxy",
    "item",
    "key",
    "owner_of",
    "parameters",
    "peek",
    "plain",
    "plain_inside",
    "release",
    "returned",
    "settle",
    "unpinned",
]
