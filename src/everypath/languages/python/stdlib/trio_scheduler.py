"""The two random draws of trio's scheduler. The rest of trio runs as it is, on the poller."""

from types import FrameType

from everypath.languages.python.runtime import current
from everypath.languages.python.world import randomness


def _draw(frame: FrameType) -> float:
    """Each batch of ready tasks is run in its order or in reverse."""
    if frame.f_code.co_name != "unrolled_run":
        current.run.rest_on("that the offset of trio's clock does not matter")
        return 0.5
    is_reversed = len(frame.f_locals["batch"]) > 1 and current.run.choose(2)
    if is_reversed:
        current.run.show_choice("trio:batch", "trio runs its ready tasks in reverse")
    return 0.0 if is_reversed else 0.5


randomness.known_draws["trio._core._run"] = _draw
