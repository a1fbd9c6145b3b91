"""All that a page shows of a failure, beyond the failure itself."""

from dataclasses import dataclass

from everypath.model.nearby_runs import Comparison


@dataclass(frozen=True, slots=True)
class Examination:
    comparison: Comparison
    directory: str  # where the test ran, to which its frames' paths may be relative
    problem: str = ""  # why there is only the failure's own trace, with no variables
