"""Checks the flags of an exploration, whether they come from a command line, a call or a case."""

from dataclasses import fields, replace
from typing import Any

from everypath.model.targets import TASK_ORDERS, Options, Strategy

MAX_THREADS = 10_000
_DEFAULTS = Options()


class FlagError(ValueError):
    def __init__(self, flag: str, problem: str) -> None:
        super().__init__(f"{flag} {problem}")
        self.flag = flag
        self.problem = problem


def make_options(weaker: Options = _DEFAULTS, /, **flags: Any) -> Options:
    """These flags on top of the weaker ones."""
    known = [field.name for field in fields(Options) if field.name != "covers"]
    if unknown := sorted(flags.keys() - known):
        raise TypeError(f"there is no flag {unknown[0]!r}; the flags are {', '.join(known)}")
    if "atomic" in flags:
        modules = flags["atomic"]
        flags["atomic"] = (modules,) if isinstance(modules, str) else tuple(modules)
    try:
        flags["strategy"] = Strategy(flags.get("strategy", weaker.strategy))
    except ValueError:
        raise FlagError("strategy", f"must be one of {', '.join(Strategy)}") from None
    options = replace(weaker, **flags)
    check(options)
    return options


def check(options: Options) -> None:
    # Each test is written so that NaN fails it.
    if options.time is not None and not (_is_number(options.time) and options.time > 0):
        raise FlagError("time", "must be a number of seconds above 0")
    if not (_is_number(options.slack) and options.slack >= 0):
        raise FlagError("slack", "must be 0, a number of seconds, or inf")
    for flag, least in (("max_runs", 1), ("max_steps", 1), ("max_preemptions", 0), ("threads", 1)):
        value = getattr(options, flag)
        is_unset = value is None and flag not in ("max_steps", "threads")
        if not (is_unset or (isinstance(value, int) and value >= least)):
            raise FlagError(flag, f"must be a whole number, at least {least}")
    if options.threads > MAX_THREADS:
        raise FlagError("threads", f"must be at most {MAX_THREADS:,}")
    if not isinstance(options.seed, int):
        raise FlagError("seed", "must be a whole number")
    for flag in ("exhaustive", "keep_going", "vary_random", "outside"):
        if not isinstance(getattr(options, flag), bool):
            raise FlagError(flag, "must be true or false")
    if options.tasks not in TASK_ORDERS:
        raise FlagError("tasks", f"must be {' or '.join(TASK_ORDERS)}")
    for module in options.atomic:
        if not (isinstance(module, str) and all(map(str.isidentifier, module.split(".")))):
            raise FlagError("atomic", f"takes a module's name, such as logging, not {module!r}")
    if options.exhaustive and options.strategy not in (Strategy.AUTO, Strategy.DPOR):
        raise FlagError("strategy", f"{options.strategy} samples, so it cannot be exhaustive")


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
