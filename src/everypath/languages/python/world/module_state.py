"""Functions of the standard library's C modules that have no model of their own.

A module is a location, unless it is known to keep no state. A function that is not known to only
read that state writes it, and since the change cannot be undone, each run then gets a fork. Any
other C code may consult that state, as `str.encode` does the registry of error handlers.
"""

import re
from dataclasses import replace
from functools import cache
from typing import Any

from everypath.languages.python.heap.flags import live, preexisting
from everypath.languages.python.heap.identity import FILES, object_number
from everypath.languages.python.memory.native_calls import STORING, UNKNOWN
from everypath.languages.python.memory.registry import declare
from everypath.languages.python.memory.settings import SETTINGS, touching_settings
from everypath.languages.python.runtime import current
from everypath.model.accesses import WHOLE, Access, Site

_READING = re.compile(
    r"_*(get|is|list|lookup|search|current|stat|fstat|read(?:er|link)|writer|find|(.*_)?(en|de)code$)"
)
_OUTSIDE = replace(UNKNOWN, outside=True)


@cache
def _module_of(function: Any) -> str:
    return str(getattr(function.__self__, "__name__", None) or function.__module__)


def _using_module(site: Site, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if isinstance(function, type) or not live.watching or not hasattr(function, "__self__"):
        return _OUTSIDE(site, function, *args, **kwargs)
    run, module = current.run, _module_of(function)
    writes = not _READING.match(function.__name__)
    accesses: list[Access] = [(object_number(_using_module), module, writes)]
    if module in ("posix", "fcntl"):
        accesses.append((FILES, WHOLE, writes))
    elif writes and module != "atexit":
        run.rebind(SETTINGS)
        accesses += touching_settings(True)
        if preexisting:
            run.needs.leaks = True
            run.start_over()
    return _OUTSIDE.touching(accesses)(site, function, *args, **kwargs)


declare("<stdlib>", {"*": _using_module})
# These modules' results depend on their arguments alone.
declare(
    """builtins math cmath _operator operator _functools functools _bisect _struct _json _pickle
    marshal binascii _hashlib _hmac _md5 _sha1 _sha2 _sha256 _sha512 _sha3 _blake2 zlib _bz2 _lzma
    _zstd unicodedata _string _sre _stat _statistics _collections collections types decimal datetime
    _datetime _ast _opcode _symtable _tokenize _suggestions _sysconfig _elementtree pyexpat array
    _codecs_cn _codecs_hk _codecs_iso2022 _codecs_jp _codecs_kr _codecs_tw _multibytecodec
    _decimal math.integer _math_integer""",
    {"*": UNKNOWN},
)
# These keep what they are given, or use it only as its own lock allows.
declare("_abc _weakref weakref _contextvars _queue _thread", {"*": STORING})
declare("_asyncio", {"*": replace(STORING, outside=True)})
declare("_io io _uuid _ssl _sqlite3 time pwd grp _imp _warnings select", {"*": _OUTSIDE})
declare("sys", {"intern audit getsizeof exit excepthook unraisablehook": STORING})
declare(
    "posix",
    {
        """fsync fdatasync isatty strerror uname sysconf confstr device_encoding sched_yield
        sched_getaffinity getppid geteuid getgid getegid getgroups getlogin getloadavg
        get_terminal_size get_inheritable set_inheritable register_at_fork
        waitstatus_to_exitcode _path_splitroot_ex _path_abspath _is_inputhook_installed""": _OUTSIDE
    },
)
declare(
    "_socket",
    {"inet_aton inet_ntoa inet_pton inet_ntop htons htonl ntohs ntohl": _OUTSIDE},
)
