"""`python -m everypath`, which is the same as `everypath`."""

import os
import sys

if __name__ == "__main__":
    # `-m` puts the current folder first, where the user's click.py or queue.py would shadow ours.
    if sys.path[0] == os.getcwd():
        del sys.path[0]

    from everypath.cli.main import main

    main()
