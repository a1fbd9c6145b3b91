"""The pipes between the front end and a host."""

import signal
from typing import NamedTuple

# Asks a process to write its stack, even from inside a C loop. Others ignore it by default.
STACK_SIGNAL = signal.SIGURG
FROM_HOST = ("messages", "stacks", "output")


class Pipes(NamedTuple):
    """One side's ends of them."""

    messages: int  # from the host
    stacks: int  # from the host: where it was when it crashed, or when it was asked
    output: int  # from the host: what the tested code prints outside runs
    cancel: int  # to the host: readable once the search is to stop
    orders: int  # to the host, when its workers serve a coordinator
    lifeline: int  # to the host: brings the job, then stays silent until the front end is gone
