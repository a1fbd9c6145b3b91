"""Objects for standard_library.toml. An adapter supplies arguments or records effects."""

import io
import logging
import logging.handlers
import sched


class Marker(logging.Handler):
    def emit(self, record):
        record.marks += 1


def record():
    return logging.makeLogRecord({"levelno": logging.ERROR, "marks": 0})


class LoggerHandlers:
    """One handler comes and goes. The other stays, and marks each record."""

    def __init__(self):
        self._logger, self._other = logging.Logger("shop"), logging.NullHandler()
        self._logger.addHandler(self._other)
        self._logger.addHandler(Marker())

    def log(self):
        self._logger.handle(made := record())
        return made.marks

    def remove_other(self):
        self._logger.removeHandler(self._other)


class LoggerFilters:
    """One filter comes and goes. The other stays, and refuses every record."""

    def __init__(self):
        self._logger, self._other = logging.Logger("shop"), logging.Filter()
        self._logger.addFilter(self._other)
        self._logger.addFilter(lambda _record: False)
        self._logger.addHandler(Marker())

    def log(self):
        self._logger.handle(made := record())
        return made.marks

    def remove_other(self):
        self._logger.removeFilter(self._other)


class LoggerLevels:
    def __init__(self):
        root = logging.RootLogger(logging.WARNING)
        self._manager = logging.Manager(root)
        self._logger = self._manager.getLogger("shop")

    def lower_level(self):
        self._logger.setLevel(logging.INFO)

    def is_enabled(self):
        return self._logger.isEnabledFor(logging.INFO)


class HandlerStreams:
    def __init__(self):
        self._streams = [io.StringIO() for _ in range(3)]
        self._handler = logging.StreamHandler(self._streams[0])

    def set_stream(self, number: int):
        """The number of the stream that it replaced."""
        old = self._handler.setStream(self._streams[number])
        return old and self._streams.index(old)


class MemoryHandler:
    def __init__(self):
        self._handler = logging.handlers.MemoryHandler(2, logging.CRITICAL, Marker())

    def log(self):
        self._handler.handle(record())

    def buffered(self):
        return len(self._handler.buffer)

    def flush(self):
        self._handler.flush()

    def close(self):
        self._handler.close()


def queue_listener():
    import queue

    listener = logging.handlers.QueueListener(queue.Queue())
    listener.start()
    return listener


class Scheduler:
    """Its clock stands still."""

    def __init__(self):
        self._scheduler, self._done = sched.scheduler(lambda: 0, lambda _seconds: None), []

    def enter(self):
        self._scheduler.enter(0, 1, self._done.append, ["ran"])

    def run(self):
        self._scheduler.run(blocking=False)

    def waiting(self):
        return len(self._scheduler.queue)


def cached_function():
    import functools

    class Squares:
        def __init__(self):
            self._square = functools.lru_cache(2)(lambda number: number * number)

        def square(self, number: int):
            return self._square(number)

        def clear(self):
            self._square.cache_clear()

    return Squares()


class ThreadingMock:
    def __init__(self):
        from unittest import mock

        self._mock = mock.ThreadingMock(return_value=None)

    def call(self):
        self._mock()

    def call_count(self):
        return self._mock.call_count


class CookieJar:
    def __init__(self):
        from http import cookiejar

        self._jar, self._cookie = cookiejar.CookieJar(), cookiejar.Cookie
        self.set_cookie("a")

    def set_cookie(self, name: str):
        fields = (None, False, "shop", False, False, "/", False, False, None, True, None, None, {})
        self._jar.set_cookie(self._cookie(0, name, "1", *fields))

    def clear_session_cookies(self):
        self._jar.clear_session_cookies()

    def clear(self):
        self._jar.clear()


class WeakValues:
    def __init__(self):
        import weakref

        self._values, self._kept = weakref.WeakValueDictionary(), [Marker, Scheduler]

    def setdefault(self, number: int):
        return self._kept.index(self._values.setdefault("key", self._kept[number - 1]))


def buffered_random():
    import _pyio

    return _pyio.BufferedRandom(io.BytesIO(b"xyz"))


class EventLoop:
    """A loop with no selector, which is not running."""

    def __init__(self):
        import asyncio

        class Loop(asyncio.BaseEventLoop):
            def _write_to_self(self):
                pass

        self._loop = Loop()
        self._handle = self._loop.call_soon_threadsafe(int)

    def call_soon_threadsafe(self):
        self._loop.call_soon_threadsafe(int)

    def cancel(self):
        self._handle.cancel()

    def cancelled(self):
        return self._handle.cancelled()
