"""Objects for n_to_z.toml. An adapter supplies arguments or records effects, and takes no lock."""

import threading
import time


class Resource:
    """Stands in for a file or a connection."""

    def __init__(self, *_args, **_kwargs):
        self.closed = 0

    def close(self):
        self.closed += 1

    dispose = close

    def rollback(self):
        pass


def filled(mapping, *keys):
    for key in keys:
        mapping[key] = 0
    return mapping


def paramiko_pipe():
    from paramiko.buffered_pipe import BufferedPipe

    pipe = BufferedPipe()
    pipe.feed(b"ab")
    return pipe


def persist_queue_sqlite():
    from persistqueue import SQLiteQueue

    return SQLiteQueue(":memory:", multithreading=True)


def persist_queue_ack():
    from persistqueue import SQLiteAckQueue

    return SQLiteAckQueue(":memory:", multithreading=True)


class PrometheusSummary:
    def __init__(self):
        from prometheus_client import Summary

        self._summary = Summary("size", "", registry=None)

    def observe(self):
        self._summary.observe(2)

    def collect(self):
        return [sample.value for sample in self._summary.collect()[0].samples[:2]]


class PybreakerBreaker:
    """Its listener records the changes of state."""

    def __init__(self):
        import pybreaker

        changes = self._changes = []

        class Listener(pybreaker.CircuitBreakerListener):
            def state_change(self, _breaker, old, new):
                changes.append((old.name, new.name))

        self._breaker = pybreaker.CircuitBreaker(listeners=[Listener()])

    def open(self):
        self._breaker.open()

    def state(self):
        return self._breaker.state.name, self._changes


class PykkaRegistry:
    """It holds one running actor."""

    def __init__(self):
        import pykka

        class Idle(pykka.ThreadingActor):
            use_daemon_thread = True

            def on_receive(self, _message):
                pass

        self._registry = pykka.ActorRegistry
        Idle.start()

    def broadcast(self):
        self._registry.broadcast("hello")

    def stop_all(self):
        self._registry.stop_all()


class MemcachedSockets:
    """A socket module, and its socket, which reaches nothing and never finds a key."""

    AF_UNIX = SOCK_STREAM = 1

    def socket(self, *_args):
        return self

    def recv(self, _size):
        return b"END\r\n"

    def connect(self, *_args):
        pass

    close = sendall = settimeout = connect


def pymemcache_pooled_client():
    from pymemcache import PooledClient

    return PooledClient("/stub", socket_module=MemcachedSockets())


class PymongoSessionPool:
    """It holds one session."""

    def __init__(self):
        from pymongo.client_session_shared import _ServerSessionPool

        self._pool = _ServerSessionPool()
        self._session = self._pool.get_server_session(30)
        self._pool.return_server_session(self._session)

    def is_reused(self):
        return self._pool.get_server_session(30) is self._session

    def pop_all(self):
        return len(self._pool.pop_all())


class PyrateLimiter:
    """It has two permits."""

    def __init__(self):
        from pyrate_limiter import InMemoryBucket, Limiter, Rate, SingleBucketFactory

        bucket = InMemoryBucket([Rate(2, 60_000)])
        self._limiter = Limiter(SingleBucketFactory(bucket, schedule_leak=False))

    def try_acquire(self):
        return self._limiter.try_acquire(blocking=False)


class DateutilRule:
    def __init__(self):
        from datetime import datetime

        from dateutil.rrule import DAILY, rrule

        self._rule = rrule(DAILY, datetime(2000, 1, 1), count=1, cache=True)

    def days(self):
        return [each.day for each in self._rule]


class StatemachineSwitch:
    def __init__(self):
        import statemachine

        class Switch(statemachine.StateMachine):
            off = statemachine.State(initial=True)
            on = statemachine.State()
            flip = off.to(on) | on.to(off)

            def after_flip(self):
                done.append("flipped")

        done = self._done = []
        self._switch = Switch()

    def flip(self):
        """The list is read when every call has returned, so either thread may do the work."""
        self._switch.send("flip")
        return self._done


class UlidGenerator:
    """Its clock ticks after the first reading, and its fresh randomness is always 0."""

    def __init__(self):
        from ulid import ULIDGenerator

        times = [1] + [2] * 20
        self._generator = ULIDGenerator(lambda: times.pop(0), lambda _time: bytes(10))

    def generate(self):
        return str(self._generator.generate())


def rate_limited_function():
    from ratelimit import limits

    class Service:
        @limits(calls=2, period=60)
        def call(self):
            pass

    return Service()


class ReactivexTrampoline:
    def __init__(self):
        from reactivex.scheduler import TrampolineScheduler

        self._scheduler, self._done = TrampolineScheduler(), []

    def schedule(self):
        """The list is read when every call has returned, so an action may run in either thread."""
        self._scheduler.schedule(lambda *_: self._done.append("ran"))
        return self._done


class ReactivexSingleAssignment:
    def __init__(self):
        from reactivex.disposable import SingleAssignmentDisposable

        self._holder = SingleAssignmentDisposable()

    def assign(self):
        resource = self._holder.disposable = Resource()
        return resource

    def dispose(self):
        self._holder.dispose()


class RedisBlockingPool:
    """Its one connection reaches nothing."""

    def __init__(self):
        import redis

        class Unconnected(redis.Connection):
            def connect(self, *_args, **_kwargs):
                pass

            disconnect = can_read = connect

        self._pool = redis.BlockingConnectionPool(1, None, Unconnected, host="stub.invalid")

    def use(self):
        self._pool.release(self._pool.get_connection())

    def disconnect_idle(self):
        self._pool.disconnect(inuse_connections=False)

    def reset(self):
        self._pool.reset()


def repoze_cache():
    from repoze.lru import LRUCache

    cache = LRUCache(2)
    cache.put(1, 0)
    cache.put(2, 0)
    return cache


class SqlalchemyPool:
    def __init__(self):
        from sqlalchemy.pool import QueuePool

        self._pool = QueuePool(Resource, pool_size=1, max_overflow=1)

    def use(self):
        self._pool.connect().close()

    def dispose(self):
        self._pool.dispose()


def sqlite_dict():
    from sqlitedict import SqliteDict

    return filled(SqliteDict(":memory:", outer_stack=False), 1)


def throttled_store():
    from throttled import MemoryStore

    store = MemoryStore(options={"MAX_SIZE": 1})
    store.set("a", 1, 2)
    return store


class TransitionsMachine:
    def __init__(self):
        from transitions.extensions import LockedMachine

        rows = [["flip", "off", "on"], ["flip", "on", "off"]]
        self._machine = LockedMachine(states=["off", "on"], initial="off", transitions=rows)

    def flip(self):
        return self._machine.flip()

    def is_on(self):
        return self._machine.is_on()


class TwistedHistory:
    def __init__(self):
        from twisted.logger import LimitedHistoryLogObserver

        self._history = LimitedHistoryLogObserver()
        self.log()

    def log(self):
        self._history({})

    def replay(self):
        events = []
        self._history.replayTo(events.append)
        return events


class TwistedPublisher:
    """One observer comes and goes. The other stays, and marks each event."""

    def __init__(self):
        from twisted.logger import LogPublisher

        self._publisher = LogPublisher(self._ignore, self._mark)

    def _ignore(self, event):
        pass

    def _mark(self, event):
        event["marks"] += 1

    def log(self):
        event = {"marks": 0}
        self._publisher(event)
        return event["marks"]

    def remove_other(self):
        self._publisher.removeObserver(self._ignore)


class TwistedEmptyPublisher(TwistedPublisher):
    def __init__(self):
        from twisted.logger import LogPublisher

        self._publisher = LogPublisher()

    def add(self):
        self._publisher.addObserver(self._mark)


def twisted_thread_worker():
    from queue import Queue

    from twisted._threads import ThreadWorker

    return ThreadWorker(lambda work: threading.Thread(target=work, daemon=True).start(), Queue())


def twisted_team():
    from twisted._threads import LockWorker, Team

    return Team(LockWorker(threading.Lock(), threading.local()), lambda: None, lambda: None)


class PopsWithDefault:
    def __init__(self, mapping):
        self._mapping = filled(mapping, 1)

    def pop(self):
        """Only an exception counts, and not two threads that both get the value."""
        self._mapping.pop(1, None)


class Urllib3Container(PopsWithDefault):
    def __init__(self):
        from urllib3._collections import RecentlyUsedContainer

        self._mapping = filled(RecentlyUsedContainer(2), 1)


class SqliteDictPop(PopsWithDefault):
    def __init__(self):
        self._mapping = sqlite_dict()


def xarray_cache():
    from xarray.backends.lru_cache import LRUCache

    return filled(LRUCache(2), 1)


def zict_buffer():
    """Key 1 has been moved to the slow mapping."""
    from zict import Buffer

    return filled(Buffer({}, {}, 1), 1, 2)


def zict_lru():
    from zict import LRU

    return filled(LRU(2, {}), 1)


def zict_cache():
    from zict import Cache

    return filled(Cache({}, {}), 1)


def zict_sieve():
    from zict import Sieve

    return filled(Sieve({0: {}, 1: {}}, lambda _key, value: value % 2), 1)


class ZictEviction:
    def __init__(self):
        from zict import LRU

        self._lru = filled(LRU(2, {}), 1, 2)

    def store_other(self):
        self._lru[3] = 0

    def store(self):
        self._lru[1] = 1

    def read(self):
        return self._lru.get(1)


class CanBus:
    """Its virtual interface sends nothing, and notes whether two sends overlap."""

    def __init__(self):
        import can

        self._bus = can.ThreadSafeBus(interface="virtual", ignore_config=True)
        self._bus.__wrapped__.send = self._transmit
        self._message, self._is_sending, self._overlaps = can.Message(), False, []

    def _transmit(self, msg, timeout=None):
        if self._is_sending:
            self._overlaps.append("overlap")
        self._is_sending = True
        time.sleep(0)  # as a driver's I/O does, this lets go of the GIL
        self._is_sending = False

    def send(self):
        self._bus.send(self._message)
        return self._overlaps

    def send_periodic(self):
        self._bus.send_periodic(self._message, 2, duration=1, store_task=False).thread.join()
        return self._overlaps


class ExemplarReservoir:
    def __init__(self):
        from opentelemetry.sdk.metrics import AlignedHistogramBucketExemplarReservoir

        self._reservoir = AlignedHistogramBucketExemplarReservoir([1])

    def offer(self, value: int):
        self._reservoir.offer(value, 0, None, {})

    def collect(self):
        return [exemplar.value for exemplar in self._reservoir.collect({})]


class RichProgress:
    def __init__(self):
        from rich.progress import Progress

        self._progress = Progress(disable=True, get_time=float)
        self._task = self._progress.add_task("work")

    def advance(self):
        self._progress.advance(self._task)

    def completed(self):
        return self._progress.tasks[0].completed


class Urllib3PoolManager:
    """It makes pools, and no connection."""

    def __init__(self):
        from urllib3 import PoolManager

        self._manager = PoolManager(1)

    def pool(self, name: str):
        return self._manager.connection_from_host(f"{name}.invalid").host

    def clear(self):
        self._manager.clear()


def wrapt_synchronized_counter():
    import wrapt

    class Counter:
        count = 0

        @wrapt.synchronized
        def increment(self):
            self.count += 1
            return self.count

    return Counter()


class ReadersAndWriter:
    def __init__(self):
        from readerwriterlock.rwlock import RWLockFair

        self._lock, self._count = RWLockFair(), 0

    def write(self):
        with self._lock.gen_wlock():
            self._count += 1
            self._count += 1

    def read(self):
        with self._lock.gen_rlock():
            return self._count
