"""Which values are secrets: all but those that are too short or too ordinary."""

import re
from collections.abc import Iterator
from os import F_OK, access, getcwd
from typing import Final

SHORTEST: Final = 6  # under a name such as PASSWORD
_SHORTEST_UNDER_ANY_NAME: Final = 8
_LONGEST_PHRASE: Final = 15

# Patterns are compiled on first use, which a passing test never comes to.
_MACHINE: Final = r"""(?x)
    _ | PATH | HOME | (OLD)?PWD | USER | LOGNAME | HOSTNAME | SHELL | SHLVL | TMPDIR | TE?MP | TZ
    | LANG | LANGUAGE | LOCPATH | LOCALE_ARCHIVE | (COLOR)?TERM | TERMINFO | COLUMNS | LINES
    | (NO|FORCE)_COLOR | LS_COLORS | VIRTUAL_ENV | CONDA_(PREFIX|DEFAULT_ENV) | JAVA_HOME
    | (DY)?LD_(LIBRARY_PATH|PRELOAD) | SSL_CERT_(FILE|DIR) | (REQUESTS|CURL)_CA_BUNDLE
    | LC_[A-Z]+ | XDG_(SESSION_\w+ | \w+_(HOME|DIRS?|DESKTOP)) | PYENV_(ROOT|VERSION|DIR)
    | \w+_NUM_THREADS | CUDA_(HOME|VISIBLE_DEVICES) | EVERYPATH_CACHE
    | PYTEST_(ADDOPTS|CURRENT_TEST|VERSION|PLUGINS|DISABLE_PLUGIN_AUTOLOAD|XDIST_\w+)
    | PYTHON([A-Z]+\d? | _(GIL|JIT|COLORS|CPU_COUNT|FROZEN_MODULES))
"""
_SENSITIVE: Final = r"""(?ix)
    secret | passw | passphrase | (token | key | credentials? | _pwd) [\d_]* $
    | (^|_) (pass | pw | pin | salt | auth | cookie) [\d_]* $
"""
_DEFAULTS: Final = frozenset(
    """changeme default development disabled enabled example password postgres production secret
    staging testing""".split()
)
_RUN: Final = r"[^\W_]+"
_WORDS: Final = r"(?:[A-Z]{1,15}|[A-Z]?[a-z]{1,15}|[a-z]{0,15}(?:[A-Z][a-z]{2,15})+)"
_NO_WORD_HAS: Final = r"(?i)[^aeiouy\d]{6}|q[^ul\d]|[jvx][^aeiouycpt\d]{2}"
_COMMON: Final = r"""(?x)
    -?\d{1,11} | \d{4}-\d\d-\d\d
    | [a-z]*[-_ ]?\d{1,5}(\.\d{1,5})+([-+._:]?[a-zA-Z]{0,8}\d{0,5}){0,2}  # a version or an address
    | [a-z]{1,12}:\d{2,5}  # a host and a port
    | [a-z]{2}(-[a-z]+){1,2}-\d  # a cloud's region
    | [a-z]{2}_[A-Z]{2}\.[\w-]{4,10}  # a locale
"""
_PUBLIC_URL: Final = r"[a-z][a-z\d+.-]*://[^@?#\s]*"
_PASSWORD_IN_URL: Final = r"://(?:[^/:@\s]*:)?([^\s/]+)@|://[^/:@\s]*:([^\s@]+)@"
_SETTING: Final = r"""(?<![\w-])([\w-]+)["']?\s*[=:]\s*(?="([^"]*)"|'([^']*)'|([^\s&;,]{1,500}))"""
_PATH_IN_TEXT: Final = r"(?<![\w/+])/[^\s:;,'\"]+"


def is_of_the_machine(name: str) -> bool:
    """Whether the variable describes a machine or a shell, and not a test."""
    return bool(re.fullmatch(_MACHINE, name)) and not is_sensitive(name)


def is_sensitive(name: str) -> bool:
    return bool(re.search(_SENSITIVE, name))


def is_secret(name: str, value: str) -> bool:
    value = value.strip()
    if is_sensitive(name):
        return len(value) >= SHORTEST and value.lower() not in _DEFAULTS and not _exists(value)
    if len(value) < _SHORTEST_UNDER_ANY_NAME or is_of_the_machine(name):
        return False
    return not _is_ordinary(value)


def secret_parts(name: str, value: str) -> Iterator[tuple[int, int]]:
    """Where it has secrets that a program takes out: passwords, settings and lines."""
    for found in re.finditer(_PASSWORD_IN_URL, value):
        if is_secret("password", found[found.lastindex or 0]):
            yield found.span(found.lastindex or 0)
    for found in re.finditer(_SETTING, value):
        if is_sensitive(found[1]) and is_secret(found[1], found[found.lastindex or 0]):
            yield found.span(found.lastindex or 0)
    for found in re.finditer(r"\S[^\r\n]*\S", value):
        if is_secret(name, found[0]):
            yield found.span()


def random_runs(text: str) -> Iterator[tuple[int, int]]:
    """Where it has letters and digits that are no word, no small number and no part of a path."""
    text = re.sub(_PATH_IN_TEXT, lambda m: " " * len(m[0]) if _is_path(m[0]) else m[0], text)
    for found in re.finditer(_RUN, text):
        is_word = _is_word(found[0].rstrip("0123456789")) and not re.search(r"\d{5}", found[0])
        if not (is_word or re.fullmatch(r"\d{1,5}", found[0])):
            yield found.span()


def is_readable(text: str) -> bool:
    return not any(random_runs(text))


def _is_ordinary(value: str) -> bool:
    if _exists(value) or all(map(_is_path, filter(None, value.split(":")))):
        return True
    if re.search(r"(?i)secret|passw|token", value):
        return value.lower() in _DEFAULTS
    if re.fullmatch(_COMMON, value) or _names_a_folder_of_ours(value):
        return True
    if re.fullmatch(_PUBLIC_URL, value):
        return is_readable(value)
    return len(value) <= _LONGEST_PHRASE and all(map(_is_word, re.findall(_RUN, value)))


def _is_word(run: str) -> bool:
    return bool(re.fullmatch(_WORDS, run)) and not re.search(_NO_WORD_HAS, run)


def _is_path(text: str) -> bool:
    if not re.fullmatch(r"(~|\.\.?)?/[^\s=]*", text):
        return _exists(text)
    top = re.match("/[^/]+/", text)
    is_plain = all(_is_word(run) or run.isdigit() for run in re.findall(_RUN, text))
    return is_plain or bool(top and _exists(top[0]))


def _exists(path: str) -> bool:
    try:
        return access(path, F_OK)
    except ValueError:
        return False


def _names_a_folder_of_ours(value: str) -> bool:
    """As a CI system's name for the project does. Masking it would garble every path."""
    try:
        return f"/{value}/" in f"{getcwd()}/"
    except OSError:
        return False
