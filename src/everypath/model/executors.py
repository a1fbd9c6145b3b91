"""The seam between the search and a language."""

from collections.abc import Callable
from typing import Protocol

from everypath.model.plans import Plan
from everypath.model.runs import Run


class Executor(Protocol):
    def run(self, plan: Plan) -> Run:
        """Run the test once, from its initial state."""

    def isolate(self) -> bool:
        """Make every later run as fresh and as real as it can be. False if they already were."""

    def close(self) -> None:
        """End the processes, and remove the files, that runs needed."""


class Heartbeat:
    """Beats after each piece of one-off work, so that a long first run is not taken for stuck."""

    def __init__(self) -> None:
        self.beat: Callable[[], None] = lambda: None


heartbeat = Heartbeat()
