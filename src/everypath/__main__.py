"""Where the `everypath` command starts. `python -m everypath` is the same."""

import os
import sys


def main() -> None:
    try:
        from everypath.cli.main import main as run

        run()
    except KeyboardInterrupt:  # most likely while the imports above were under way
        sys.exit(130)


if __name__ == "__main__":
    # `-m` puts the current folder first, where the user's click.py or queue.py would shadow ours.
    if os.path.isdir(sys.path[0]) and os.path.samefile(sys.path[0], os.curdir):
        del sys.path[0]
    main()
