"""An event loop's timers, and other threads' use of it. A docstring's first line is the verdict."""

import asyncio
import contextlib
import threading


async def finish_order(*routes):
    order = []

    async def travel(number, legs):
        for leg in legs:
            await asyncio.sleep(leg)
        order.append(number)

    await asyncio.gather(*[travel(number, legs) for number, legs in enumerate(routes)])
    return order


async def test_a_late_turn_sets_its_timer_late():
    """fail assertion"""
    assert await finish_order([2, 2.9], [5]) == [0, 1]


async def test_it_falls_behind_a_timer_that_is_set_afterwards():
    """fail assertion"""
    assert await finish_order([1, 4], [3, 2.1]) == [0, 1]


async def test_timers_that_are_further_apart_than_the_slack():
    """pass in 1 runs"""
    assert await finish_order([2, 2.5], [5]) == [0, 1]


async def test_a_delay_that_both_timers_would_share():
    """pass"""
    assert await finish_order([5], [2, 3.1]) == [0, 1]


@contextlib.contextmanager
def serving(loop):
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    yield
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


def test_a_handle_is_cancelled_too_late():
    """fail assertion"""
    loop, called = asyncio.new_event_loop(), []
    with serving(loop):
        loop.call_soon_threadsafe(called.append, 1).cancel()
    assert not called


def test_a_task_is_not_done_until_it_returns():
    """fail assertion"""
    loop, signalled = asyncio.new_event_loop(), threading.Event()

    async def job():
        signalled.set()

    task = loop.create_task(job())
    with serving(loop):
        signalled.wait()
        is_done = task.done()
    assert is_done


def test_a_future_is_done_before_it_is_awaited():
    """fail assertion"""
    loop, signalled, order = asyncio.new_event_loop(), threading.Event(), []
    future = loop.create_future()

    async def job():
        loop.call_soon(order.append, "callback")
        signalled.set()
        await future
        order.append("task")

    task = loop.create_task(job())
    with serving(loop):
        signalled.wait()
        future.set_result(task)
    assert order[0] == "callback"
