"""Generators, iterators, coroutines and the built-ins that call back."""

import asyncio
import contextlib
import functools
import inspect
import itertools
import operator
import types

from tracing import Notes, attempts


def echo(notes):
    try:
        received = yield "first"
        while received:
            try:
                received = yield notes(received, received)
            except KeyError as error:
                received = repr(error)
        return "result"
    finally:
        notes("finally")


def form_the_generator_protocol():
    notes = Notes()
    generator, closed = echo(notes), echo(notes)
    steps = attempts(
        lambda: generator.send(1),
        lambda: next(generator),
        lambda: generator.send("a"),
        lambda: generator.throw(KeyError(1)),
        lambda: inspect.getgeneratorstate(generator),
        lambda: next(generator),
        lambda: next(generator, "default"),
        lambda: (next(closed), closed.close()),
    )
    return steps, notes


def form_delegation():
    notes = Notes()

    def outer():
        notes((yield from echo(notes)))
        yield from [1, 2]
        yield from {3: 4}

    generator = outer()
    sent = next(generator), generator.send("a"), generator.throw(KeyError), next(generator)
    # The message names the list, its iterator or a tuple, as the compiler chooses.
    [(error, *place)] = attempts(lambda: generator.send("to a list"))
    return sent, type(error), place, notes


def form_yield_in_every_position():
    def everywhere(table):
        table[(yield 1)] = yield 2
        table[(yield 3)] += yield 4
        table["text"] = f"{(yield 5)}" + str((yield 6) < (yield 7))
        table["call"] = max((yield 8), *[(yield 9)])
        if (yield 10) in [(yield 11)]:
            return

    table = {3: 0}
    generator = everywhere(table)
    with contextlib.suppress(StopIteration):
        value = next(generator)
        while True:
            value = generator.send(value)
    return table, list((lambda: (yield 1))())


def form_misused_generators():
    def stopping():
        yield next(iter(()))

    def reentering():
        yield next(running)

    def stubborn():
        try:
            yield
        except GeneratorExit:
            yield

    running, open_one = reentering(), stubborn()
    next(open_one)
    return attempts(lambda: list(stopping()), lambda: next(running), lambda: open_one.close())


def form_a_dropped_generator_is_closed():
    notes = Notes()
    for _ in echo(notes):
        break
    notes("after the loop")
    generator = echo(notes)
    next(generator)
    del generator
    return notes("after del", notes)


def form_iterators():
    row = [1, 2, 3]
    numbers = iter(row)
    for first in numbers:
        break
    rest = operator.length_hint(numbers), list(numbers)
    row.append(4)
    return first, rest, next(numbers, "spent"), attempts(lambda: next(numbers)), [*reversed(row)]


def form_built_ins_that_call_back():
    row, stack = ["bb", "a", "ccc"], [0, 1, 2]
    return (
        (sorted(row, key=len), max(row, key=len), min([], key=len, default=0)),
        (list(map(str.upper, row)), list(filter(None, stack)), list(iter(stack.pop, 0))),
        (functools.reduce(operator.add, row), list(itertools.accumulate([1, 2], operator.mul))),
        [(size, list(group)) for size, group in itertools.groupby(row, len)],
        list(itertools.starmap(pow, zip([2, 3], itertools.count(2)))),
        (operator.attrgetter("real", "imag.real")(1), operator.methodcaller("split", "b")("abc")),
    )


def form_built_ins_that_look_into_items():
    rows = [[2, 1], [1, 3], []]
    return attempts(
        lambda: (sorted(iter(rows)), max(*rows), sum((r for r in rows), []), all(iter(rows))),
        lambda: (list(itertools.chain(*rows, "a")), list(itertools.chain.from_iterable(rows))),
        lambda: (dict(rows[:2], a=1), list(filter(None, rows)), list(itertools.product(*rows[:2]))),
        lambda: ("{0.real} {1[0]}".format(1, rows), [1, 3] in rows, rows.index([])),
        lambda: dict(rows),
        lambda: list(itertools.chain([], 1)),
        lambda: itertools.chain.from_iterable(1),
        lambda: max(iter([])),
    )


def form_itertools():
    first, second = itertools.tee("abc")
    makers = [
        itertools.zip_longest("a", [1, 2, 3], ()),
        itertools.islice(itertools.cycle([1, 2]), 5),
        itertools.compress(first, second),
        itertools.pairwise("abc"),
        itertools.combinations([1, 2, 3], 2),
        itertools.takewhile(bool, [1, 0]),
        zip("ab", itertools.repeat([])),
    ]
    return [[item for item in made] for made in makers]


def form_sorting_in_place():
    row = [3, 1, 2]
    seen = []
    row.sort(key=lambda x: seen.append(len(row)) or -x)
    meddled = attempts(lambda: row.sort(key=lambda x: row.append(x) or x))
    return seen, meddled, attempts(lambda: row.sort(key=lambda x: 1 / (x - 2))), row


def form_caches():
    notes = Notes()

    @functools.lru_cache(maxsize=2)
    def square(x):
        return notes(x, x * x)

    values = [square(x) for x in (1, 2, 1, 3, 2)]
    return values, square.cache_info(), attempts(lambda: square([])), notes


@types.coroutine
def pause(value):
    return (yield value)


def drive(coroutine):
    paused = []
    try:
        while True:
            paused.append(coroutine.send(len(paused) or None))
    except StopIteration as stop:
        return paused, stop.value


def form_async_statements():
    notes = Notes()

    @contextlib.asynccontextmanager
    async def manager():
        try:
            yield await pause("enter")
        finally:
            await pause("exit")

    async def numbers():
        for number in range(3):
            yield [number, await pause("next")]

    async def main():
        async with manager() as notes.entered:
            async for number, sent in numbers():
                if number == 1:
                    continue
                notes(sent)
            else:
                notes("else")
        total = 0
        while total < 3:
            total += await pause("while")
        lazily = (a async for a, _ in numbers() if await pause("if"))
        return [x async for x in lazily], {await pause("key"): f"{await pause('field')}"}

    return drive(main()), notes, notes.entered


def form_delegating_to_a_coroutine():
    async def inner():
        try:
            return await pause(await pause("first"))
        except KeyError:
            return "caught"

    class Awaitable:
        def __await__(self):
            return (yield from inner().__await__())

    async def main():
        return await Awaitable()

    thrown = main()
    thrown.send(None)
    return drive(main()), attempts(lambda: thrown.throw(KeyError))


def form_asyncio():
    class Later:
        def __init__(self, future):
            self.future = future

        def __await__(self):
            return (yield from self.future.__await__())

    async def wait(awaitable):
        return await awaitable

    async def main():
        future = asyncio.get_running_loop().create_future()
        waiting = asyncio.create_task(wait(Later(future)))
        async with asyncio.TaskGroup() as group:
            task = group.create_task(asyncio.sleep(0, "slept"))
        count = len(asyncio.all_tasks())
        waiting.cancel()
        ended = await asyncio.gather(waiting, return_exceptions=True)
        return task.result(), count, ended, future.cancelled()

    return asyncio.run(main())
