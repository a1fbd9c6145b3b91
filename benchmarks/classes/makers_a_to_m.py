"""Objects for a_to_m.toml. An adapter gives arguments and stubs, and the package does the work.

Packages are imported inside the functions, since each entry has only its own.
"""

import contextlib
import importlib
import logging
import queue
import threading
from types import SimpleNamespace

# These are slow to import, and an exported test would trace an import that its maker began.
for _module in (
    "aws_encryption_sdk",
    "braintrust.prompt_cache.disk_cache",
    "datadog",
    "diskcache",
    "elastic_transport",
    "h2.connection",
    "httpcore",
    "langsmith.prompt_cache",
    "langsmith.schemas",
    "ldclient",
    "loguru",
):
    with contextlib.suppress(ImportError):
        importlib.import_module(_module)


def atomos_atom():
    from atomos.atom import Atom

    return Atom(0)


def aws_caching_materials_manager():
    """Each data key may encrypt one message, so the second use of a key retires it."""
    import aws_encryption_sdk as sdk
    from aws_encryption_sdk.materials_managers import (
        EncryptionMaterials,
        EncryptionMaterialsRequest,
    )
    from aws_encryption_sdk.materials_managers.base import CryptoMaterialsManager
    from aws_encryption_sdk.structures import DataKey, MasterKeyInfo

    algorithm = sdk.Algorithm.AES_256_GCM_HKDF_SHA512_COMMIT_KEY
    key = DataKey(MasterKeyInfo("stub", b"key"), bytes(32), bytes(32))
    materials = EncryptionMaterials(algorithm, key, set(), {})
    request = EncryptionMaterialsRequest(
        encryption_context={},
        frame_length=4096,
        commitment_policy=sdk.CommitmentPolicy.REQUIRE_ENCRYPT_REQUIRE_DECRYPT,
        plaintext_length=1,
    )

    class Backing(CryptoMaterialsManager):
        def get_encryption_materials(self, request):
            return materials

        def decrypt_materials(self, request):
            raise NotImplementedError

    manager = sdk.CachingCryptoMaterialsManager(
        cache=sdk.LocalCryptoMaterialsCache(2),
        max_age=600.0,
        max_messages_encrypted=1,
        partition_name="one",
        backing_materials_manager=Backing(),
    )

    manager.get_encryption_materials(request)

    class Manager:
        def get_encryption_materials(self):
            return manager.get_encryption_materials(request) is materials

    return Manager()


def boltons_buffered_socket():
    """Each call tells which timeout the socket had when it was used."""
    from boltons.socketutils import BufferedSocket

    class Stub:
        timeout = None

        def gettimeout(self):
            return self.timeout

        def settimeout(self, timeout):
            self.timeout = timeout

        def recv(self, _size):
            return f"timeout {self.timeout}".encode()

        def send(self, data):
            return len(data)

    buffered = BufferedSocket(Stub())

    class Socket:
        def recv_with_timeout(self):
            return buffered.recv(100, timeout=5)

        def send_without_timeout(self):
            return buffered.send(b"a", timeout=None)

    return Socket()


def boltons_once():
    from boltons.funcutils import once

    calls = []

    @once
    def set_up():
        calls.append(None)
        return len(calls)

    return SimpleNamespace(set_up=set_up)


def braintrust_disk_cache():
    from braintrust.prompt_cache.disk_cache import DiskCache

    cache = DiskCache("cache", log_warnings=False)
    cache.set("key", 1)

    class Cache:
        def get(self):
            return cache.get("key")

        def set(self):
            cache.set("key", 2)

    return Cache()


def cached_property_with_ttl():
    from cached_property import threaded_cached_property_with_ttl

    class Owner:
        source = 0

        @threaded_cached_property_with_ttl(ttl=600)
        def value(self):
            return self.source

        def change_and_invalidate(self):
            self.source = 1
            del self.value

        def assign(self):
            self.value = 2

        def read(self):
            return self.value

    return Owner()


def cacheout_with_stats():
    from cacheout import Cache

    cache = Cache(enable_stats=True)

    class CacheWithStats:
        def get(self):
            return cache.get(1)

        def stats_info(self):
            return cache.stats.info().miss_count

    return CacheWithStats()


def cachetools_lru_cache():
    from cachetools.func import lru_cache

    return lru_cache(2)(lambda key: key)


def datadog_statsd():
    """The socket is a stub, which keeps what is sent."""
    from datadog.dogstatsd.base import DogStatsd

    packets = []
    client = DogStatsd(
        socket_path="unused",
        disable_telemetry=True,
        origin_detection_enabled=False,
        track_instance=False,
    )
    client.socket = SimpleNamespace(send=packets.append)

    class Client:
        def increment(self):
            """With buffering off, the metric is due by the end of any batch that is open."""
            client.increment("single")

        def batch(self):
            with client:
                pass

        def count_sent(self):
            with client._config_lock:
                return len(b"".join(packets).split())

    return Client()


def datadog_thread_stats():
    """The reporter is a stub, which keeps what is sent."""
    from datadog.threadstats.base import ThreadStats

    sent = []
    stats = ThreadStats()
    stats.start(flush_in_thread=False)
    stats.reporter = SimpleNamespace(flush_events=sent.extend)

    class Stats:
        def event(self):
            stats.event("title", "text")

        def flush(self):
            stats.flush(1)

        def count_sent(self):
            return len(sent)

    return Stats()


def _db_module(threadsafety):
    class Connection:
        def close(self):
            pass

        def rollback(self):
            pass

    def connect():
        return Connection()

    return SimpleNamespace(threadsafety=threadsafety, connect=connect)


def dbutils_shared_pool():
    """One connection, which any number of threads may share."""
    from dbutils.pooled_db import PooledDB

    pool = PooledDB(_db_module(2), maxshared=1, maxconnections=1, failures=(OSError,), ping=0)

    class Pool:
        def borrow_and_return(self):
            pool.connection().close()

    return Pool()


def dbutils_blocking_pool():
    from dbutils.pooled_db import PooledDB

    pool = PooledDB(
        _db_module(2), maxshared=1, maxconnections=1, blocking=True, failures=(OSError,), ping=0
    )

    class Pool:
        def borrow_shared(self):
            pool.connection().close()

        def borrow_dedicated(self):
            pool.dedicated_connection().close()

        def close(self):
            pool.close()

    return Pool()


def diskcache_values_in_files():
    """Writers take turns, since a wait for SQLite's lock is not modelled."""
    from diskcache import Cache

    cache = Cache("cache", disk_min_file_size=1)
    cache.set("key", "old")
    writing = threading.Lock()

    class Values:
        def get(self):
            return cache.get("key")

        def set(self):
            with writing:
                return cache.set("key", "new")

    return Values()


def django_local_memory_cache():
    from django.core.cache.backends import locmem

    for registry in (locmem._caches, locmem._expire_info, locmem._locks):
        registry.clear()
    return locmem.LocMemCache("one", {})


def dnspython_lru_cache():
    from dns.resolver import LRUCache

    answer = SimpleNamespace(expiration=float("inf"))

    class Cache(LRUCache):
        def put(self, key):
            super().put(key, answer)

        def get(self, key):
            return super().get(key) is answer

        def get_hits_for_key(self, key):
            return super().get_hits_for_key(key)

    return Cache(2)


def elastic_node_pool():
    """The nodes are stubs, with no connection."""
    from elastic_transport import BaseNode, NodeConfig, NodePool

    logging.disable()
    configs = [NodeConfig("http", f"{name}.invalid", 1) for name in "ab"]
    pool = NodePool(configs, BaseNode, randomize_nodes=False)
    first = pool.all()[0]

    class Pool:
        def get(self):
            return pool.get() is not None

        def mark_dead(self):
            pool.mark_dead(first)

        def mark_live(self):
            pool.mark_live(first)

    return Pool()


def flask_caching_simple_cache():
    from flask_caching.backends import SimpleCache

    class Cache(SimpleCache):
        def delete_many(self, key: str):
            return super().delete_many(key)

    return Cache()


def httpcore_http2_pool():
    """The network is a stub: a server in memory that answers every request with 200."""
    import h2.config
    import h2.connection
    import h2.events
    import httpcore

    class Stream(httpcore.NetworkStream):
        def __init__(self):
            self.answers = queue.SimpleQueue()
            self.server = h2.connection.H2Connection(h2.config.H2Configuration(client_side=False))
            self.server.initiate_connection()

        def write(self, buffer, timeout=None):
            for event in self.server.receive_data(buffer):
                if isinstance(event, h2.events.RequestReceived):
                    self.server.send_headers(event.stream_id, [(":status", "200")], end_stream=True)
            if answer := self.server.data_to_send():
                self.answers.put(answer)

        def read(self, max_bytes, timeout=None):
            return self.answers.get()

        def close(self):
            pass

    class Backend(httpcore.NetworkBackend):
        def connect_tcp(self, *_args, **_kwargs):
            return Stream()

    pool = httpcore.ConnectionPool(http1=False, http2=True, network_backend=Backend())

    class Pool:
        def request(self):
            return pool.request("GET", "http://stub.invalid/").status

    Pool().request()
    return Pool()


def httpx2_client():
    """The transport is a stub, which sets a cookie named after the path."""
    import httpx2

    def answer(request):
        return httpx2.Response(200, headers={"set-cookie": f"{request.url.path[1:]}=1"})

    client = httpx2.Client(transport=httpx2.MockTransport(answer), trust_env=False)
    client.get("http://stub.invalid/a")

    class Client:
        def build_request(self):
            client.build_request("GET", "http://stub.invalid/a")

        def get(self):
            return client.get("http://stub.invalid/b").status_code

    return Client()


def janus_queue():
    import janus

    return janus.Queue(2).sync_q


def langsmith_prompt_cache():
    from langsmith.prompt_cache import PromptCache

    class Cache(PromptCache):
        def dump(self):
            super().dump("prompts.json")

        def configure(self):
            """A size of 0 turns the cache off."""
            super().configure(max_size=0, ttl_seconds=None)

    return Cache(max_size=2, ttl_seconds=None)


def launchdarkly_feature_store():
    from ldclient.feature_store import InMemoryFeatureStore
    from ldclient.versioned_data_kind import VersionedDataKind

    kind = VersionedDataKind("things", "things", "things")
    store = InMemoryFeatureStore()

    class Store:
        def upsert(self, version: int):
            store.upsert(kind, {"key": "a", "version": version})

        def delete(self, version: int):
            store.delete(kind, "a", version)

        def get(self):
            return store.get(kind, "a")

        def all(self):
            return store.all(kind, dict)

    return Store()


def loguru_logger():
    from loguru import logger

    logger.remove()
    logger.add(len, format="{message}", colorize=True, catch=False)

    class Logger:
        def add_level(self):
            logger.level("NEW", no=30)

        def log_at_level(self):
            logger.log("NEW", "text")

    return Logger()


def memoization_unbounded():
    from memoization import cached

    return _memoized(cached(lambda key: key))


def memoization_lru():
    from memoization import cached

    return _memoized(cached(max_size=2)(lambda key: key))


def _memoized(function):
    """Two threads may both miss, so the counts of hits and misses are left out."""

    class Memoized:
        def call(self, key: int):
            return function(key)

        def cache_clear(self):
            function.cache_clear()

        def cache_remove_if(self):
            function.cache_remove_if(lambda *_: False)

    return Memoized()


def more_itertools_serialize():
    from more_itertools import serialize

    return serialize(number for number in range(3))
