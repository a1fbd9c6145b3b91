"""Calls into C code that may open files by itself."""

from everypath.languages.python.memory.accesses import invoke
from everypath.languages.python.sandbox.native_calls import Watch

# Parts of the standard library that lead to such code.
STANDARD_MODULES = frozenset("_ctypes ctypes _tkinter readline _curses".split())

watch = Watch(invoke)
