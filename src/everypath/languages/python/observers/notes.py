"""What a trace keeps of one operation while the run goes on."""

from dataclasses import dataclass

from everypath.languages.python.heap.stacks import Position
from everypath.languages.python.observers.variables import Variables
from everypath.languages.python.runtime.threads import ThreadState
from everypath.model.accesses import Access, Site
from everypath.model.traces import Action


@dataclass(slots=True)
class Note:
    thread: int  # an asyncio task's is negative
    action: Action
    accesses: tuple[Access, ...]
    places: list[Position]
    step: int | None
    runner: ThreadState  # for a task too
    site: Site
    logged: bool = False
    early: bool = False
    pending: bool = False
    subject: str = ""
    value: str = ""
    variables: Variables = ()
    seconds: float | None = None  # the length of its sleep or timeout
    delay: float = 0.0  # the time that its thread lost before it read the clock
