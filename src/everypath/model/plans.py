"""What an executor is asked to do in one run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING

from everypath.model.accesses import Site
from everypath.model.runs import JoinedFootprint
from everypath.model.scenarios import Scenario
from everypath.model.terms import Value

if TYPE_CHECKING:
    from everypath.model.debug.requests import DebugRequest
    from everypath.model.states import Guide


class Redraw(Enum):
    """When a thread's random priority is drawn again."""

    NEVER = auto()
    ON_CONFLICT = auto()  # after its own step, and after a step that conflicts with its next
    ALWAYS = auto()


@dataclass(frozen=True, slots=True)
class Policy:
    """Seeded priorities: the enabled thread with the highest one takes the next step."""

    seed: int
    redraw: Redraw
    demote_at: frozenset[int] = frozenset()  # step numbers where the running thread drops to last
    hold: Site | None = None  # each thread drops to last when it first comes here


@dataclass(frozen=True, slots=True)
class Plan:
    """Sets of threads are bit masks over the order in which a run starts them."""

    # Thread numbers for the first steps. A run that cannot follow them ends as `DIVERGED`.
    prefix: Sequence[int] = ()
    # The sleep set in force when the last of those steps is taken.
    asleep: int = 0
    # Thread names for the first steps, followed where they can be.
    schedule: Sequence[str] = ()
    # The answers to the first choices.
    choices: Sequence[int] = ()
    # Values of input variables. One that is missing takes its simplest allowed value.
    inputs: Mapping[str, Value] = field(default_factory=dict)
    # How to go on afterwards. None stays on a thread for as long as it can run.
    policy: Policy | None = None
    # Decides the steps after the prefix. It is only for an executor whose runs are `guidable`.
    guide: "Guide | None" = None
    # Accesses at these sites are steps. All others are only logged, and never switched at.
    racy: frozenset[Site] = frozenset()
    # Seeds the random draws that are too wide to be choices.
    seed: int = 0
    # What runs elsewhere decided about lazy imports. Runs here must start from the same state.
    preloaded_modules: tuple[str, ...] = ()
    # By sleeping thread: `Step.joined` of its next step. With none, any step may wake it.
    sleep_footprints: Mapping[int, JoinedFootprint] = field(default_factory=dict)
    # For `check`: the calls to make, in place of a test.
    scenario: Scenario | None = None
    seconds: float = float("inf")
    # The executor may end the run as `STOPPED` after this many steps, or at a step that leaves
    # less than this many of its seconds.
    most_steps: int | None = None
    spare_seconds: float = 0.0
    # Run in a process that no other run has touched.
    fresh: bool = False
    # Run as a person would see it: fresh, with plain values, on real threads, and with a trace.
    traced: bool = False
    # With `traced`: give each trace event its variables.
    variables: bool = False
    # With `traced`: open the debugger at the failure.
    debug: bool = False
    # Run for the temporal debugger: with plain values, and as this says.
    debug_request: "DebugRequest | None" = None
