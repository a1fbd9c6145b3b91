"""Where the `everypath` command starts. `python -m everypath` is the same."""

import _signal  # type: ignore[import-not-found]  # unlike `signal`, it is loaded already
import os
import sys


def main() -> None:
    # Ctrl-C waits until the command is loaded, and can answer it. `cli.main` then unblocks it.
    _signal.pthread_sigmask(_signal.SIG_BLOCK, [_signal.SIGINT])
    from everypath.cli.main import main as run

    run()


if __name__ == "__main__":
    # `-m` puts the current folder first, where the user's click.py or queue.py would shadow ours.
    if os.path.isdir(sys.path[0]) and os.path.samefile(sys.path[0], os.curdir):
        del sys.path[0]
    main()
