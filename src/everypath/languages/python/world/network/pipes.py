"""The calls of `os` on a descriptor that is no file."""

import os
from collections.abc import Callable, Sequence
from fcntl import F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_GETFL, F_SETFD, F_SETFL
from functools import partial
from operator import index
from typing import Any, Final

from everypath.languages.python import inputs
from everypath.languages.python.heap.flags import live
from everypath.languages.python.memory.accesses import invoke, observe
from everypath.languages.python.memory.declining import DECLINED
from everypath.languages.python.memory.registry import models
from everypath.languages.python.runtime import current
from everypath.languages.python.sandbox.descriptors import open_descriptors
from everypath.languages.python.sandbox.disk import status_of
from everypath.languages.python.sandbox.interception import real
from everypath.languages.python.world.network import buffers, descriptors, kinds, options, waiting
from everypath.languages.python.world.network.descriptions import Description
from everypath.model.accesses import Access, Site
from everypath.model.limits import LimitKind

CHUNK: Final = 1 << 16


@models("posix", "pipe pipe2")
def _make_pipe(site: Site, function: Any, /, *flags: Any) -> tuple[int, int]:
    descriptors.before_opening(site)
    reading, writing = function(*map(inputs.plain, flags))
    if not current.run.real_time:
        reader = descriptors.enter(reading, kinds.PipeReader(reading), is_exposed=True)
        descriptors.enter(writing, kinds.PipeWriter(writing, reader), is_exposed=True)
    return reading, writing


@models("posix", "eventfd")
def _make_counter(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> int:
    descriptors.before_opening(site)
    number: int = invoke(function, args, kwargs)
    if not current.run.real_time:
        descriptors.enter(number, kinds.Counter(number), is_exposed=True).settle()
    return number


def patience(site: Site, description: Description) -> float | None:
    """How long a call of `os` waits on it."""
    if live.watching:
        observe(f"{site} blocking", partial(_settings, description, False))
    return None if real.get_blocking(description.own) else 0


def _settings(description: Description, writes: bool) -> Sequence[Access]:
    return (description.settings.touched(writes),)


def on_descriptor(site: Site, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Returns `DECLINED` if the first argument is a file, or leads outside the run."""
    name, first = function.__name__, inputs.plain(args[0]) if args else None
    if not isinstance(first, int):
        return DECLINED
    model = _MODELS.get(name, _ask)
    numbers = [first, inputs.plain(args[1])] if name == "dup2" and len(args) > 1 else [first]
    if not any(descriptors.at(each) or descriptors.was_freed(each) for each in numbers):
        if name not in _WAITING or kinds.is_file(first):
            return DECLINED
    elif name in ("close", "dup2"):
        return model(site, function, *numbers, *args[len(numbers) :], **kwargs)
    descriptors.look_up(site, numbers)
    if description := kinds.find(first):
        with description:
            return model(site, function, description, *args[1:], **kwargs)
    return DECLINED if status_of(first) else invoke(function, args, kwargs)


def _receive(site: Site, description: Description, size: int, call: Callable[[], Any]) -> Any:
    if size <= 0 or not description.reads:
        return call()
    footprint = partial(description.getting, size, False)
    return waiting.get(site, description, footprint, patience(site, description), call)


def _read(site: Site, _function: Any, description: Description, size: Any, /) -> bytes:
    size = inputs.plain(size)
    data: bytes = _receive(site, description, size, partial(description.read, size))
    if size:
        waiting.show("receives", data)
    return data


def _read_into(site: Site, function: Any, description: Description, into: Any, /) -> int:
    views = buffers.writable(into if function.__name__ == "readv" else [into])
    return buffers.fill(site, views, _read(site, function, description, sum(map(len, views))))


def _write(site: Site, function: Any, description: Description, data: Any, /) -> int:
    is_many = getattr(function, "__name__", "") == "writev"
    data = buffers.contents(site, data if is_many else [data])
    if not description.writes:
        return description.write(memoryview(data))
    seconds = patience(site, description)
    return waiting.put(site, description, data, seconds, description.write, is_all=False)


def _read_counter(site: Site, function: Any, description: Description, /) -> Any:
    return _receive(site, description, 8, partial(description.without_blocking, function))


def _write_counter(site: Site, function: Any, description: Description, value: Any, /) -> None:
    def add(_bytes: memoryview) -> int:
        description.without_blocking(function, value)
        return 8

    value = inputs.plain(value)
    waiting.put(site, description, bytes(8), patience(site, description), add, is_all=True)


def _send_file(
    site: Site, function: Any, description: Description, /, in_fd: Any, offset: Any, count: Any
) -> int:
    start = buffers.call(site, os.lseek, in_fd, 0, os.SEEK_CUR) if offset is None else offset
    data = buffers.call(site, os.pread, in_fd, min(count, CHUNK), start)
    length = _write(site, function, description, data) if data else 0
    if offset is None:
        buffers.call(site, os.lseek, in_fd, start + length, os.SEEK_SET)
    return length


def close(site: Site, function: Any, descriptor: int, /) -> None:
    waiting.step(site, _closing, descriptor)
    descriptors.close(descriptor, partial(function, descriptor))


@models("_socket", "close")
def _close_socket(site: Site, function: Any, /, descriptor: Any) -> None:
    close(site, function, index(inputs.plain(descriptor)))


@models("posix", "closerange")
def _close_range(site: Site, function: Any, /, low: Any, high: Any) -> None:
    """Only the run's own: the others may be ours, or pytest's."""
    wanted = range(inputs.plain(low), inputs.plain(high))
    for descriptor in [each for each in sorted(descriptors.table) if each in wanted]:
        close(site, lambda each: function(each, each + 1), descriptor)
    if any(each in wanted for each in open_descriptors()):
        current.run.cut(LimitKind.UNMODELLED, "the test closes a range of descriptors")


def _closing(descriptor: int) -> Sequence[Access]:
    descriptors.expose([descriptor])
    return descriptors.closing(descriptor)


def _copy(site: Site, function: Any, description: Description, /, *args: Any) -> int:
    descriptors.before_opening(site)
    copy: int = function(description.own, *map(inputs.plain, args))
    descriptors.enter(copy, description)
    return copy


def _copy_to(site: Site, function: Any, old: int, new: int, /, *args: Any, **kwargs: Any) -> Any:
    waiting.step(
        site, lambda: [*_closing(new), *descriptors.naming([old]), descriptors.FREE.written]
    )
    if old == new or not status_of(old):
        return function(old, new, *args, **kwargs)
    if new not in descriptors.table and status_of(new):
        descriptors.borrowed.add(new)
    result = descriptors.close(new, partial(function, old, new, *args, **kwargs))
    if description := descriptors.at(old):
        descriptors.enter(new, description, is_exposed=True)
    return result


def _set_blocking(site: Site, function: Any, description: Description, /, *args: Any) -> Any:
    if live.watching:
        observe(site, partial(_settings, description, True))
    return function(description.own, *map(inputs.plain, args))


def _get_blocking(site: Site, _function: Any, description: Description, /) -> bool:
    return patience(site, description) is None


def _ask(site: Site, function: Any, description: Description, /, *args: Any, **kwargs: Any) -> Any:
    """Such as `fstat`, or a `pread` that is refused."""
    return invoke(function, (description.own, *args), kwargs)


def control(site: Site, function: Any, file: Any, /, *args: Any) -> Any:
    """`fcntl` or `ioctl`. Returns `DECLINED` if it is on no description."""
    number = descriptors.number_of(site, file)
    if not (args and descriptors.at(number)):
        return DECLINED
    options.check_control(function.__name__, *map(inputs.plain, args))
    descriptors.look_up(site, [number])
    command, description = args[0] if function.__name__ == "fcntl" else None, descriptors.at(number)
    if description is None or command in (F_GETFD, F_SETFD):
        return invoke(function, (number, *args), {})
    with description:
        if command in (F_DUPFD, F_DUPFD_CLOEXEC):
            return _copy(site, function, description, *args)
        if command in (F_GETFL, F_SETFL):
            return _set_blocking(site, function, description, *args)
        waiting.step(site, lambda: [*description.changing(), description.settings.written])
        description.inbox.use_room()  # it may have made a buffer smaller
        description.outbox.use_room()
        return invoke(function, (description.own, *args), {})


_WAITING: Final[dict[str, Any]] = {
    "read": _read,
    "readv": _read_into,
    "readinto": _read_into,
    "write": _write,
    "writev": _write,
    "eventfd_read": _read_counter,
    "eventfd_write": _write_counter,
    "sendfile": _send_file,
}
_MODELS: Final[dict[str, Any]] = {
    **_WAITING,
    "close": close,
    "dup": _copy,
    "dup2": _copy_to,
    "set_blocking": _set_blocking,
    "get_blocking": _get_blocking,
}
