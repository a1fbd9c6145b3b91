"""Each cache that is trusted gives real threads, which all find it empty, what it gives one."""

import encodings
import enum
import fnmatch
import re
import sys
import sysconfig
import typing
import urllib.parse
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

THREADS = 4
ROUNDS = 25


def patterns():
    re.purge()
    # More than it holds, so that threads evict each other's.
    [re.compile(f"filler{number}") for number in range(re._MAXCACHE - 2)]
    return lambda: [re.sub(f"(a){{{n}}}", r"<\1>", "baaaan", flags=re.I) for n in range(1, 5)]


def codecs():
    encodings._cache.clear()
    return lambda: [encodings.search_function(name).name for name in ("cp1252", "latin1")]


def flags():
    mode = enum.Flag("Mode", "R W X")
    return lambda: [mode.R | mode.W, ~mode.R, mode(7), ~(mode.R | mode.X)]


def escapes():
    urllib.parse._hextobyte = None
    return lambda: urllib.parse.unquote("%41%c3%A9")


def memoised():
    for clear in *typing._cleanups, fnmatch._compile_pattern.cache_clear, urllib.parse.clear_cache:
        clear()
    return lambda: [
        typing.Annotated[typing.Literal[1], "mark"],
        fnmatch.fnmatch("a.py", "*.py"),
        urllib.parse.urlsplit("http://a/b"),
        urllib.parse.quote("a b"),
    ]


def installation_paths():
    sysconfig.get_config_vars()
    return sysconfig.get_paths


@pytest.fixture
def frequent_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.usefixtures("frequent_switches")
@pytest.mark.parametrize(
    "emptied", [patterns, codecs, flags, escapes, memoised, installation_paths]
)
def test_threads_that_all_miss_get_what_one_thread_gets(emptied):
    barrier = Barrier(THREADS)

    def at_once(use):
        barrier.wait()
        return use()

    with ThreadPoolExecutor(THREADS) as pool:
        for _ in range(ROUNDS):
            use = emptied()
            assert list(pool.map(at_once, [use] * THREADS)) == [use()] * THREADS
