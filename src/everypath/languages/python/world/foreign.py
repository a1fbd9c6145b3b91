"""Calls into C code that may open files by itself."""

from dataclasses import replace
from typing import Any

from everypath.languages.python.memory.accesses import invoke
from everypath.languages.python.memory.footprints import WRITES
from everypath.languages.python.memory.native_calls import INSPECTING, OPAQUE, STORING, Uses
from everypath.languages.python.memory.registry import declare
from everypath.languages.python.sandbox.native_calls import Watch
from everypath.languages.python.sync import thread_state


def _invoke(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    thread_state.note_use()
    return invoke(function, args, kwargs)


watch = Watch(_invoke)

declare(
    "<extension>", {"*": Uses(first=WRITES, rest=WRITES, outside=True, invoker=watch.as_needed)}
)
declare("<foreign>", {"*": replace(OPAQUE, invoker=watch.as_needed)})
# The functions that pybind11 makes are methods of these.
declare("builtins.PyCapsule", {"*": replace(STORING, hidden_effect=True, invoker=watch.as_needed)})
for _module in "_ctypes ctypes _tkinter readline _curses".split():
    declare(_module, {"*": replace(INSPECTING, outside=True, invoker=watch.closely)})
    declare(f"{_module}.<opaque>", {"*": replace(OPAQUE, invoker=watch.as_needed)})
