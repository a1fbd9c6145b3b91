"""Where the `everypath` command starts. `python -m everypath` is the same."""

import _signal  # type: ignore[import-not-found]  # unlike `signal`, it is loaded already
import os
import sys


def main() -> None:
    # Ctrl-C waits until the command is loaded, and can answer it. `cli.main` then unblocks it.
    _signal.pthread_sigmask(_signal.SIG_BLOCK, [_signal.SIGINT])
    if sys.argv[1:2] in (["explore"], ["check"]):
        from everypath.workers.launching import host_ahead

        with host_ahead():
            _run()
    else:
        _run()


def _run() -> None:
    import gc

    from everypath.system.quick_imports import quick_imports

    with quick_imports():
        from everypath.cli.main import main as run
    try:
        run()
    finally:
        gc.freeze()  # or Python would look through every object for garbage as it exits


if __name__ == "__main__":
    # `-m` puts the current folder first, where the user's click.py or queue.py would shadow ours.
    if os.path.isdir(sys.path[0]) and os.path.samefile(sys.path[0], os.curdir):
        del sys.path[0]
    main()
