"""The random draws and the longest wait of trio's scheduler. The rest of trio runs as it is."""

from math import inf
from sys import _getframe
from types import FrameType
from typing import Any, Final

from everypath.languages.python.heap.flags import Unobserved
from everypath.languages.python.heap.stacks import frames_of_test
from everypath.languages.python.memory.declining import DECLINED, decline
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime import current, readings
from everypath.languages.python.world import randomness
from everypath.model.accesses import Site

_DAY: Final = 86_400


def _draw(frame: FrameType, bound: int | None) -> float:
    """Each batch of ready tasks is run in its order or in reverse; beside Hypothesis, in any."""
    if bound is not None:
        return bound - 1 - current.run.choose(bound)
    if frame.f_code.co_name != "unrolled_run":
        current.run.rest_on("that the offset of trio's clock does not matter")
        return 0.5
    is_reversed = len(frame.f_locals["batch"]) > 1 and current.run.choose(2)
    if is_reversed:
        current.run.show_choice("trio:batch", "trio runs its ready tasks in reverse")
    return 0.0 if is_reversed else 0.5


@models("trio._core._io_epoll.EpollIOManager", "get_events")
def _wait(site: Site, _function: Any, /, manager: Any, timeout: Any) -> Any:
    """With no deadline trio wakes once a day, which would hide a deadlock."""
    if readings.plain(timeout) >= _DAY:
        frames = (
            each for each in frames_of_test(_getframe()) if "runner" in each.f_code.co_varnames
        )
        with Unobserved():
            caller = next(frames, None)  # there is none in guest mode
            is_endless = caller and caller.f_locals["runner"].deadlines.next_deadline() == inf
        if is_endless:
            return decline(site, manager, None)
    return DECLINED


randomness.known_draws["trio._core._run"] = _draw
