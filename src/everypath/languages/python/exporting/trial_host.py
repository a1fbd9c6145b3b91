"""Runs an exported file inside the sandbox, as `python -P trial_host.py FOLDER`."""

import linecache
import marshal
import os
import pickle
import sys
import traceback
from collections.abc import Iterable
from dataclasses import astuple
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, NoReturn

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[4]))

from everypath.languages.python.exporting.following import Follower
from everypath.languages.python.exporting.outcomes import FILE, OUTCOME, REQUEST, Line, Outcome
from everypath.languages.python.sandbox.notices import notices
from everypath.languages.python.sandbox.phases import sandbox
from everypath.model.traces import shown_name

_exit, _write = os._exit, os.write  # the test may replace them
# A thread that wakes in one of these has taken nothing that another could have.
_WAITS = ("wait", "join", "_wait_for_tstate_lock", "_shutdown")


class Trial:
    """Loads the file, and puts itself between the file and the end of the process."""

    def __init__(self, folder: Path) -> None:
        spots = pickle.loads((folder / REQUEST).read_bytes())
        self._answer = os.open(folder / OUTCOME, os.O_WRONLY | os.O_CREAT)
        self._outcome = Outcome()
        self._begun: set[str] = set()
        self._path = str(folder / FILE)
        self._code = compile((folder / FILE).read_bytes(), self._path, "exec")
        self._spots = spots
        self._follower: Follower | None = None
        sandbox.open(str(folder / "view"), outside=False, own=[0, 1, 2, self._answer])

    def run(self) -> None:
        module = sys.modules["exported"] = ModuleType("exported")
        module.__file__, sys.argv[:] = self._path, [self._path]
        try:
            exec(self._code, vars(module))
            self._take_over(vars(module))
            module.run_the_test()
        except BaseException as error:
            self._outcome.is_in_set_up = True
            self._fail(error)

    def _take_over(self, names: dict[str, Any]) -> None:
        scheduler, kind = names["SCHEDULER"], names["Scheduler"]
        enter, hold, rest = kind.__enter__, kind.hold, kind.wait_for_rest
        self._scheduler, self._order = scheduler, names["ORDER"]
        names["fail"] = self._fail
        vars(os)["_exit"] = self._leave
        if self._spots is not None:
            self._follower = Follower(scheduler, self._order, self._spots, names["place_of"])
            scheduler.has_arrived = self._follower.has_arrived

        def sealing(_: object) -> None:
            sandbox.begin_test(outside=False)
            sandbox.seal()
            sandbox.begin_run()
            sys.addaudithook(_refuse_peers)
            enter(scheduler)

        def holding() -> None:
            self._note_hold(sys._getframe(2))
            hold(scheduler)

        def resting() -> object:
            is_any_held = rest(scheduler)
            self._note_turn()
            return is_any_held

        kind.__enter__, scheduler.hold, scheduler.wait_for_rest = sealing, holding, resting

    def _note_hold(self, frame: FrameType) -> None:
        scheduler, outcome = self._scheduler, self._outcome
        name = scheduler.me.name
        if scheduler.turn.get("thread") != name:
            callers = [each.f_code.co_name for each in (frame, frame.f_back) if each]
            outcome.contended += name in self._begun and not set(callers) & set(_WAITS)
        self._begun.add(name)

    def _note_turn(self) -> None:
        scheduler, outcome = self._scheduler, self._outcome
        if scheduler.steps > scheduler.turn_limit:
            outcome.is_cut = True
        else:
            outcome.longest_turn = max(outcome.longest_turn, scheduler.steps)

    def _fail(self, error: BaseException | None) -> NoReturn:
        sys.settrace(lambda *_: None)  # with None, Python 3.12.1 crashes
        outcome = self._outcome
        if error is None:
            outcome.error, outcome.spins = "deadlock", bool(self._scheduler.held)
            stacks = [[*traceback.walk_stack(f)][::-1] for f in sys._current_frames().values()]
        else:
            outcome.error = type(error).__name__
            outcome.message = traceback.format_exception_only(error)[0].strip()
            stacks = [[*traceback.walk_tb(error.__traceback__)]]
        outcome.stacks = [_lines(stack) for stack in stacks]
        self._leave(1)

    def _leave(self, status: int) -> NoReturn:
        self._outcome.doubt = sandbox.doubt()
        self._outcome.threads = self._begun
        if self._follower:
            self._outcome.places = tuple(self._follower.places)
        _write(self._answer, marshal.dumps(astuple(self._outcome)))
        _exit(status)


def _lines(stack: Iterable[tuple[FrameType, int]]) -> list[Line]:
    return [
        (
            shown_name(frame.f_code.co_qualname),
            linecache.getline(path, line or 0).strip(),
        )
        for frame, line in stack
        for path in [frame.f_code.co_filename]
    ]


def _refuse_peers(event: str, arguments: tuple[Any, ...]) -> None:
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg") and arguments[1] is not None:
        notices.refuse("it connects to a socket")


def _forget_everypath() -> None:
    """The file must work where it is not installed."""
    sys.path.pop()
    for name in [name for name in sys.modules if name.partition(".")[0] == "everypath"]:
        _kept.append(sys.modules.pop(name))
    sys.meta_path.insert(0, _Missing())


class _Missing:
    def find_spec(self, name: str, *_: object) -> None:
        if name == "everypath":
            raise ModuleNotFoundError("No module named 'everypath'", name=name)


def _shift_addresses() -> None:
    """So that a failure which rests on where objects lie does not recur in every trial."""
    _kept.extend(bytes(8 * size) for size, n in enumerate(os.urandom(60)) for _ in range(n))


_kept: list[object] = []

if __name__ == "__main__":
    trial = Trial(Path(sys.argv[1]))
    _forget_everypath()
    _shift_addresses()
    trial.run()
