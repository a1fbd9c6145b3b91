"""The seam between the search and a language."""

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
