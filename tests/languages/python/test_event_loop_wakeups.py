"""A loop's modelled wake-ups give the outcomes of its own selector and socket, also by states."""

from ast import literal_eval
from random import Random
from types import SimpleNamespace

from .brute_force.comparing import explore

SOURCE = """
import asyncio, os, threading

LOG = []
RESULTS = [LOG], [], {{}}, []


def test_program():
    loop = asyncio.new_event_loop()
    if {has_reader}:
        loop.add_reader(os.pipe()[0], print)
    future = loop.create_future()

    async def task():
        LOG.append(await future)

    def finish(value):
        future.done() or future.set_result(value)

    def other():
        {theirs}

    def first():
        {ours}

    kept = loop.create_task(task())
    loop.call_soon(first)
    kept._log_destroy_pending = False
    (thread := threading.Thread(target=other)).start()
    loop.run_forever()
    thread.join()
    loop.close()
"""
CALLBACKS = ["LOG.append, {}", "finish, {}", "loop.call_soon, LOG.append, {}", "loop.stop"]


def generate(seed, has_reader):
    random = Random(seed)

    def calls(names, first):
        callbacks = random.choices(CALLBACKS, [3, 3, 3, 1], k=len(names))
        pairs = enumerate(zip(names, callbacks, strict=True), first)
        return [f"loop.{name}({callback.format(n)})" for n, (name, callback) in pairs]

    ours = calls(["call_soon"], 0)
    theirs = calls(random.choices(["call_soon_threadsafe", "call_soon"], [4, 1], k=1), 5)
    theirs += [random.choice(["loop.call_soon_threadsafe(loop.stop)"] * 3 + ["loop.stop()"])]
    source = SOURCE.format(has_reader=has_reader, ours="; ".join(ours), theirs="; ".join(theirs))
    return SimpleNamespace(seed=seed, source=source)


def outcomes(seeds, folder, has_reader, order):
    answers = explore([generate(seed, has_reader) for seed in seeds], folder, order, 0, "", 4_000)
    assert [answer["limits"] for answer in answers] == [[]] * len(seeds)
    return [set(literal_eval(answer["outcomes"])) for answer in answers], answers


def test_the_outcomes_are_those_of_the_real_selector(tmp_path):
    seeds = 2, 3, 8
    real, _ = outcomes(seeds, tmp_path, True, "default")
    assert outcomes(seeds, tmp_path, False, "default")[0] == real
    by_states, answers = outcomes(seeds, tmp_path, False, "states")
    assert by_states == real and any(answer["states"] for answer in answers)
