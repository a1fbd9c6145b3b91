"""The options of an exploration. Each is declared once, as a field of `Options`.

The flags of the commands and of the pytest plugin, the marker, `[tool.everypath]` and the stored
files all follow from these fields. Every pytest session loads this module, so it imports little.

PYTEST_DONT_REWRITE
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple, TypeVar

DEFAULT_SECONDS = 10.0
# The kinds of limit that leave every run whole, and the search finished.
ACCEPTABLE = ("unmodelled", "outside", "random", "input", "solver", "timeouts", "warm")
_CUT_SHORT = "the search or a run was cut short, so a pass would prove nothing"
_UNACCEPTABLE = {
    **dict.fromkeys("time runs steps preemptions sampled interrupted blocked".split(), _CUT_SHORT),
    "skipped": "the test was not run",
    "unconfirmed": "a run failed",
    "nondeterministic": "a search of such a test can miss any path",
}
_T = TypeVar("_T")


class Strategy(StrEnum):
    AUTO = "auto"
    DPOR = "dpor"
    POS = "pos"
    PCT = "pct"
    RANDOM = "random"


class Effect(Enum):
    """What an option changes, which decides when two values of it are interchangeable."""

    BUDGET = auto()  # when a search is enough: a checkpoint may be resumed with another value
    SEARCH = auto()  # which runs are made
    LENGTH = auto()  # where a run is cut short
    MEANING = auto()  # what a run does: a failure under one value may be none under another


class Values(NamedTuple):
    """What an option takes."""

    kind: type  # `bool` for a switch, and `tuple` for a flag that may be repeated
    metavar: str
    problem: Callable[[Any], str]  # what is wrong with a value, or ""
    choices: tuple[str, ...] = ()


class Flag(NamedTuple):
    effect: Effect
    values: Values
    help: str = ""  # with none, it is only a keyword and a key of `[tool.everypath]`
    pytest_help: str = ""  # added to the help of `--everypath-NAME`


def _flag(default: _T, effect: Effect, values: Values, *helps: str) -> _T:
    return field(default=default, metadata={"flag": Flag(effect, values, *helps)})


def _seconds(allows: Callable[[float], bool], problem: str) -> Values:
    return Values(float, "SECONDS", lambda v: "" if _is_number(v) and allows(v) else problem)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _whole(least: float = -math.inf, most: float = math.inf, metavar: str = "N") -> Values:
    def problem(value: object) -> str:
        if isinstance(value, int) and value >= least:
            return f"must be at most {most:,}" if value > most else ""
        return "must be a whole number" + (f", at least {least}" if least > -math.inf else "")

    return Values(int, metavar, problem)


def _one_of(*choices: str, kind: type = str) -> Values:
    listed = " or ".join(choices) if len(choices) == 2 else f"one of {', '.join(choices)}"
    problem = f"must be {listed}"
    return Values(kind, "|".join(choices), lambda v: "" if v in choices else problem, choices)


def _module_problem(modules: tuple[object, ...]) -> str:
    for module in modules:
        if not (isinstance(module, str) and all(map(str.isidentifier, module.split(".")))):
            return f"takes a module's name, such as logging, not {module!r}"
    return ""


def _kind_problem(kinds: tuple[object, ...]) -> str:
    listed = f"{', '.join(ACCEPTABLE[:-1])} or {ACCEPTABLE[-1]}"
    for kind in kinds:
        if isinstance(kind, str) and kind in _UNACCEPTABLE:
            return f"cannot take {kind}, which means that {_UNACCEPTABLE[kind]}. It takes {listed}"
        if kind not in ACCEPTABLE:
            return f"takes {listed}, not {kind!r}"
    return ""


# The tests of seconds are written so that NaN fails them.
DURATION = _seconds(lambda seconds: seconds > 0, "must be a number of seconds above 0")
_SLACK = _seconds(lambda seconds: seconds >= 0, "must be 0, a number of seconds, or inf")
_SWITCH = Values(bool, "", lambda v: "" if isinstance(v, bool) else "must be true or false")
_MODULES = Values(tuple, "MODULE", _module_problem)
_TASK_ORDERS = _one_of("fifo", "any")
_STRATEGIES = _one_of(*map(str, Strategy), kind=Strategy)
_BUDGET, _SEARCH, _LENGTH, _MEANING = Effect


@dataclass(frozen=True, slots=True)
class Options:
    """A new option's default must keep the old behaviour: older stored files are given it."""

    time: float | None = _flag(
        None, _BUDGET, DURATION, f"Budget per test.  [default: {DEFAULT_SECONDS:g}]"
    )
    max_runs: int | None = _flag(None, _BUDGET, _whole(1), "Stop each test after this many runs.")
    max_steps: int = _flag(1_000_000, _LENGTH, _whole(1), "Cut a run short after this many steps.")
    max_preemptions: int | None = _flag(
        None, _SEARCH, _whole(0, metavar="K"), "Try only the schedules with up to K preemptions."
    )
    slack: float = _flag(
        0.3,
        _MEANING,
        _SLACK,
        "How early sleeps and timeouts may end; 0 and inf are allowed.",
        "The default is 0.3 for a marked test, and else 0.",
    )
    tasks: str = _flag("fifo", _MEANING, _TASK_ORDERS, "The order of asyncio's ready tasks.")
    gil: bool = _flag(
        False, _MEANING, _SWITCH, "Switch threads only where this release can with the GIL."
    )
    fail_on_race: bool = _flag(
        False, _MEANING, _SWITCH, "Fail on conflicting accesses that nothing synchronises."
    )
    atomic: tuple[str, ...] = _flag((), _MEANING, _MODULES, "Trust it: a call into it is one step.")
    accept: tuple[str, ...] = _flag(
        (),
        _BUDGET,
        Values(tuple, "KIND", _kind_problem),
        f"Trust a limit of this kind, and pass in spite of it: {', '.join(ACCEPTABLE)}.",
    )
    exhaustive: bool = _flag(
        False,
        _SEARCH,
        _SWITCH,
        "Search with no samples, and with no default budget.",
        "An incomplete search fails its test.",
    )
    keep_going: bool = _flag(
        False, _SEARCH, _SWITCH, "Go on after a failure; report each distinct one."
    )
    strategy: Strategy = _flag(Strategy.AUTO, _SEARCH, _STRATEGIES, "How to pick schedules.")
    seed: int = _flag(0, _SEARCH, _whole(), "Seeds the sampling.")
    threads: int = _flag(
        1, _MEANING, _whole(1, 10_000), "Run N copies of each test's body at once."
    )
    vary_random: bool = _flag(True, _MEANING, _SWITCH)
    outside: bool = _flag(
        False,
        _MEANING,
        _SWITCH,
        "Let each run start processes, reach real peers and change the real files.",
    )
    # Runs say which probes they reached. It is no flag itself: `--cover` and `locate` set it.
    covers: bool = False

    @property
    def seconds(self) -> float:
        """The time budget in force."""
        if self.time is not None:
            return self.time
        return math.inf if self.exhaustive else DEFAULT_SECONDS

    def having(self, *effects: Effect) -> dict[str, Any]:
        """The values of the options that have one of these effects."""
        return {name: getattr(self, name) for name in FLAGS if FLAGS[name].effect in effects}


DEFAULTS = Options()
FLAGS: dict[str, Flag] = {f.name: f.metadata["flag"] for f in fields(Options) if f.metadata}


class FlagError(ValueError):
    def __init__(self, flag: str, problem: str) -> None:
        super().__init__(f"{flag} {problem}")
        self.flag = flag
        self.problem = problem


def spelling(name: str, prefix: str = "--") -> str:
    """An option's name as it is typed on a command line."""
    return prefix + name.replace("_", "-")


def make_options(weaker: Options = DEFAULTS, /, **flags: Any) -> Options:
    """These flags, checked, on top of the weaker ones."""
    if unknown := sorted(flags.keys() - FLAGS.keys()):
        raise TypeError(f"there is no flag {unknown[0]!r}; the flags are {', '.join(FLAGS)}")
    options = replace(weaker, **{name: _checked(name, value) for name, value in flags.items()})
    if options.exhaustive and options.strategy not in (Strategy.AUTO, Strategy.DPOR):
        raise FlagError("strategy", f"{options.strategy} samples, so it cannot be exhaustive")
    if options.fail_on_race and options.gil:
        raise FlagError(
            "fail_on_race", "does not go with --gil, since a data race is one with the GIL too"
        )
    return options


def _checked(name: str, value: Any) -> Any:
    values = FLAGS[name].values
    if value is None and getattr(DEFAULTS, name) is None:
        return None
    if values.kind is tuple:
        is_several = isinstance(value, Iterable) and not isinstance(value, str)
        value = tuple(value) if is_several else (value,)
    if problem := values.problem(value):
        raise FlagError(name, problem)
    return values.kind(value) if values.choices else value


def encode_options(options: Options, *effects: Effect) -> dict[str, object]:
    """As JSON, which has no infinity. With effects, only the options that have one of them."""
    values = options.having(*effects or Effect)
    return {name: "inf" if value == math.inf else value for name, value in values.items()}


def decode_options(stored: Mapping[str, Any]) -> Options:
    """Raises `ValueError`, `TypeError` or `OverflowError` if they are damaged."""
    flags = {name: stored[name] for name in FLAGS if name in stored}
    seconds = [name for name in flags if FLAGS[name].values.kind is float]
    return make_options(**flags | {n: float(flags[n]) for n in seconds if flags[n] is not None})
