"""trio, whose loop runs as it is on the poller and the virtual clock."""

import trio


def test_ready_tasks_run_in_either_order():
    """fail assertion"""
    log = []

    async def note(number):
        log.append(number)

    async def main():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(note, 1)
            nursery.start_soon(note, 2)

    trio.run(main)
    assert log == [1, 2]


def test_a_patient_timeout():
    """pass"""

    async def main():
        with trio.fail_after(500):
            await trio.sleep(100)

    trio.run(main)


def test_a_task_that_nothing_wakes():
    """fail deadlock"""
    trio.run(trio.Event().wait)
