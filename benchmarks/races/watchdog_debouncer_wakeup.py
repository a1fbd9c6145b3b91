"""An event is never delivered if it arrives before the debouncer's thread begins to wait.

buggy: watchdog==6.0.0
fixed: watchdog==7.0.0
report: https://github.com/gorakhargosh/watchdog/issues/999
python: 3.12
expect: deadlock
message: .
culprits: EventDebouncer.run, EventDebouncer.handle_event
"""

import queue

from watchdog.events import FileModifiedEvent
from watchdog.utils.event_debouncer import EventDebouncer


def test_first_event_is_delivered():
    batches = queue.Queue()
    event = FileModifiedEvent("notes.txt")

    debouncer = EventDebouncer(0.01, batches.put)  # a thread
    debouncer.start()
    debouncer.handle_event(event)
    batch = batches.get()
    debouncer.stop()
    debouncer.join()

    assert batch == [event]
