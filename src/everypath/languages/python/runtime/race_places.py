"""Where the racy sites are in the source, for those that are the program's accesses to memory."""

from sys import _getframe

from everypath.languages.python.heap import stacks
from everypath.languages.python.heap.identity import NETWORK
from everypath.languages.python.instrument.selection import is_plumbing
from everypath.languages.python.runtime.operations import Operation, Wait
from everypath.model.accesses import Site
from everypath.model.races import SourcePlace
from everypath.model.runs import Step
from everypath.model.traces import shown_name

# The site of a C method that is a thread's target, which has no source text to show.
TARGET = "threading:Thread.run:"

places: dict[Site, SourcePlace] = {}
# The sites that have been looked at, whether or not they have a place.
known: set[Site] = set()
_unsettled: set[Site] = set()


def note(operation: Operation) -> None:
    """It is about to be performed."""
    site = operation.site
    known.add(site)
    frame = next(stacks.frames_of_test(_getframe()), None)
    if frame and type(operation) is not Wait and not site.startswith("check:"):
        code = frame.f_code
        is_inside = is_plumbing(code.co_filename) and not site.startswith(TARGET)
        is_inside = is_inside or stacks.is_in_event_loop(stacks.positions(frame))
        function = shown_name(code.co_qualname)
        places[site] = SourcePlace(code.co_filename, frame.f_lineno or 0, function, is_inside)
        _unsettled.add(site)


def settle(steps: list[Step]) -> None:
    """A run is over. What touched only files, sockets or threads is no access to memory."""
    for step in steps if _unsettled else ():
        if step.site in _unsettled and step.accesses:
            _unsettled.remove(step.site)
            if all(access[0] <= NETWORK for access in step.accesses):
                del places[step.site]
    _unsettled.clear()
