"""Runs a script with probes, as `python -P script_host.py PLAN ARGUMENTS...`."""

from __future__ import annotations

import atexit
import builtins
import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, TracebackType
    from typing import Any, NoReturn

_PACKAGE = "everypath.languages.python.locating"


def main() -> None:
    known = set(sys.modules)
    # This package alone: those around it would take longer to import than most tests take to run.
    package = sys.modules[_PACKAGE] = type(sys)(_PACKAGE)
    package.__path__ = [os.path.dirname(__file__)]
    from _signal import SIGTERM, signal  # type: ignore[import-not-found]

    from everypath.languages.python.locating import loading
    from everypath.languages.python.locating.recorder import Recorder, describe

    for name in sys.modules.keys() - known:  # the program may have modules of these names
        del sys.modules[name]
    with open(sys.argv[1], "rb") as file:
        plan = marshal.load(file)
    recorder, pid, leave = Recorder(), os.getpid(), os._exit
    crash: list[Any] = ["", []]

    def code_of(index: int) -> CodeType | None:
        data = plan["code"][index]
        return marshal.loads(data) if data else None

    def save() -> None:
        if os.getpid() == pid:
            with open(plan["result"], "wb") as file:
                file.write(marshal.dumps(([*recorder.hits], recorder.stop()[:3], *crash)))

    def save_and_leave(status: int, *_: object) -> NoReturn:
        save()
        leave(status)

    def note(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        crash[:] = describe(error)

    loading.install(plan, code_of)
    atexit.register(_keep_probes, {plan["script"], *plan["files"]})
    atexit.register(save)
    signal(SIGTERM, save_and_leave)
    os._exit, sys.excepthook = save_and_leave, note
    recorder.tell = _tell
    recorder.start(plan["room"])
    module = type(sys)("__main__")
    vars(module).update(__file__=plan["script"], __package__=plan["package"], __builtins__=builtins)
    sys.modules["__main__"] = module
    sys.path.insert(0, plan["path"])
    sys.argv[:2] = [plan["script"]]
    exec(marshal.loads(plan["code"][plan["main"]]), vars(module))


def _keep_probes(paths: set[str]) -> None:
    """Python resets its builtins before the last finalizers run, and those have probes too."""
    probes = {name: each for name, each in vars(builtins).items() if name.startswith("__everypath")}
    names = {path.rpartition(os.sep)[2] for path in paths}  # a path may go through a link
    for module in [*sys.modules.values()]:
        file = vars(module).get("__file__") if type(module) is type(sys) else None
        if isinstance(file, str) and file.rpartition(os.sep)[2] in names:
            vars(module).update(probes)


def _tell() -> int:
    try:
        if sys.__stdout__:
            sys.__stdout__.flush()
        return os.fstat(1).st_size
    except (OSError, ValueError):  # it was closed
        return 0


if __name__ == "__main__":
    main()
