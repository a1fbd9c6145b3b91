"""How the sandbox tells the code that runs the test about what it cannot contain."""

from collections.abc import Callable
from errno import EPERM
from typing import NoReturn

from everypath.languages.python.sandbox.interception import Function

__tracebackhide__ = True


class Notices:
    def __init__(self) -> None:
        # With `--outside`, nothing is refused and real files are changed.
        self.allows_outside = False
        # Its wider fixtures have begun. Only an import may start a process unasked.
        self.is_in_test = False
        # Until then the test is only being set up, which may use sockets.
        self.is_sealed = False
        # The kernel refuses what C code does behind the view.
        self.is_restricted = False
        # The tested code has started a process, or its caller had one when it forked.
        self.may_have_children = False
        # The first reason why the run under way may not have behaved as it really would.
        self.doubt = ""
        # Names the line that the tested code is at, if a run is under way.
        self.place: Callable[[], str] = str
        # Hears of each thing that would leave the sandbox. It may end the run.
        self.on_leaving: Callable[[str], None] = lambda what: None
        # Gives what the tested code would call in place of a C function.
        self.as_test: Callable[[Function], Function] = lambda function: function

    def leave(self, what: str) -> None:
        """Returns only if that is allowed."""
        if self.allows_outside or not self.is_sealed:
            self.on_leaving(what)
        else:
            self.refuse(what)

    def refuse(self, what: str) -> NoReturn:
        self.on_leaving(what)
        self.cast_doubt(what)
        raise PermissionError(EPERM, f"everypath refuses this without --outside: {what}")

    def cast_doubt(self, why: str) -> None:
        self.doubt = self.doubt or why

    def doubt_call(self, why: str) -> None:
        """The call that the tested code is making is the cause."""
        self.cast_doubt(f"{why} (at {place})" if (place := self.place()) else why)


notices = Notices()
