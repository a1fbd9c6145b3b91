"""Runs the tests, and records a sample of them on the program and on its references."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import Final, TypeVar

from everypath.locate.spectra import Spectrum
from everypath.model.errors import EverypathError
from everypath.model.limits import Limit, LimitKind
from everypath.model.locate.recordings import (
    MAX_EVENTS,
    MAX_OUTPUT,
    Attempt,
    Ending,
    Program,
    Recording,
    Subject,
    Watch,
)

MAX_WITNESSES: Final = 40
_MAX_CONTROLS: Final = 12
_MAX_ENDLESS: Final = 3  # each recording of one takes a whole time limit
_EVENT_BUDGET: Final = 6 * MAX_EVENTS  # for one version's recordings
_NAMED: Final = 5

Item = TypeVar("Item")


class NothingToLocateError(EverypathError):
    """No test fails, or none fails reliably."""


@dataclass(slots=True)
class Witness:
    """A test that was recorded, and its recording on a reference where it passes."""

    attempt: Attempt
    recording: Recording
    again: Recording | None = None  # what differs between the two is chance
    reference: Program | None = None
    theirs: Recording | None = None


@dataclass(slots=True)
class Evidence:
    program: Program
    spectrum: Spectrum = field(default_factory=Spectrum)
    witnesses: list[Witness] = field(default_factory=list)  # of failure
    controls: list[Witness] = field(default_factory=list)  # these pass on both versions
    limits: list[Limit] = field(default_factory=list)


def gather(
    subject: Subject, references: Sequence[Subject], watch: Watch, side_by_side: bool = False
) -> Evidence:
    """With no reference, a passing test is recorded only if it is to be shown side by side."""
    evidence = Evidence(subject.program)
    spectrum = evidence.spectrum
    with closing(subject.survey()) as attempts:
        for done, attempt in enumerate(attempts, 1):
            spectrum.add(attempt)
            watch.progress("running", done, subject.size)
    if not spectrum.failing:
        raise no_failure(spectrum.passing, subject.program)
    sample = _sample(spectrum)
    controls = _controls(spectrum, sample, _MAX_CONTROLS if references else int(side_by_side))
    recorded = _record(subject, sample + controls, watch, controls=controls)
    ended = [name for name, attempt in recorded.items() if not attempt.ending.is_stopped]
    again = _record(subject, ended, watch) if references else {}
    flaky = [n for n in sample if any(n in run and run[n].passed for run in (recorded, again))]
    for name, attempt in recorded.items():
        if attempt.recording and name not in flaky and attempt.passed == (name in controls):
            witness = Witness(
                attempt, attempt.recording, again[name].recording if name in again else None
            )
            (evidence.controls if attempt.passed else evidence.witnesses).append(witness)
    _drop_flaky(evidence, flaky)
    _record_references(evidence, references, watch)
    evidence.limits += _limits_met(evidence)
    return evidence


def no_failure(passing: Sequence[Attempt], program: Program) -> NothingToLocateError:
    passed = len(passing)
    tests = "the one test passes" if passed == 1 else f"all {passed:,} tests pass"
    notes = "".join(f"\n  {limit.message}" for limit in program.limits)
    if passing and all(attempt.crash for attempt in passing):
        notes += f"\n  but each of them ends as the first does: {passing[0].crash}"
    found = tests if passed else "no test could be judged"
    return NothingToLocateError(f"No test fails, so there is no fault to locate: {found}.{notes}")


def named(tests: Sequence[str]) -> str:
    more = f" and {len(tests) - _NAMED:,} more" if len(tests) > _NAMED else ""
    return f"test{'s' * (len(tests) > 1)} {', '.join(tests[:_NAMED])}{more}"


def _sample(spectrum: Spectrum) -> list[str]:
    """Some from each cluster in turn, so that a rare fault is heard."""
    spread = [_evenly(cluster, MAX_WITNESSES) for cluster in spectrum.clusters()]
    turns = [attempt for attempt in chain(*zip_longest(*spread)) if attempt]
    endless = [attempt.test for attempt in turns if attempt.ending.is_stopped]
    names = [a.test for a in turns if a.test not in endless[_MAX_ENDLESS:]][:MAX_WITNESSES]
    # After the first turn, in the suite's order, as tests that share a fixture expect.
    first, rest = names[: len(spread)], set(names[len(spread) :])
    return first + [attempt.test for attempt in spectrum.failing if attempt.test in rest]


def _controls(spectrum: Spectrum, sample: list[str], most: int) -> list[str]:
    """Passing tests show which differences from a reference do no harm."""
    near = [a for a in spectrum.failing if a.test in sample[: (most + 2) // 3]]
    chosen = [*filter(None, map(spectrum.nearest_passing, near))]
    chosen += _evenly(spectrum.passing, most - len(chosen))
    return list(dict.fromkeys(attempt.test for attempt in chosen))


def _evenly(items: list[Item], most: int) -> list[Item]:
    count = min(most, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def _record(
    subject: Subject,
    tests: Sequence[str],
    watch: Watch,
    budget: int = _EVENT_BUDGET,
    controls: Sequence[str] = (),
) -> dict[str, Attempt]:
    found: dict[str, Attempt] = {}
    with closing(subject.record(tests)) as attempts:
        for attempt in attempts if tests else ():
            recording = attempt.recording
            if attempt.test in controls and recording and recording.cut:
                break  # the rest are controls too, and not worth that much memory
            found[attempt.test] = attempt
            watch.progress(f"recording {subject.program.version.label}", len(found), len(tests))
            budget -= len(recording.places) - recording.start if recording else 0
            if budget < 0:
                break
    return found


def _drop_flaky(evidence: Evidence, flaky: list[str]) -> None:
    if not flaky:
        return
    steady = [attempt for attempt in evidence.spectrum.failing if attempt.test not in flaky]
    found = f"{named(flaky)} failed, then passed when run again (flaky, or hurt by another test)"
    then = "left out" if steady else "ranked by the one failing run, as no other test fails"
    evidence.limits.append(Limit(LimitKind.NONDETERMINISTIC, f"{found}: {then}"))
    if steady:
        evidence.spectrum.failing = steady


def _record_references(evidence: Evidence, references: Sequence[Subject], watch: Watch) -> None:
    """For each failing test, take the first reference on which it passes."""
    for reference in references:
        wanted = [witness for witness in evidence.witnesses if witness.theirs is None]
        if not wanted:
            break
        wanted += [control for control in evidence.controls if control.theirs is None]
        answers = _record(
            reference, [each.attempt.test for each in wanted], watch, 3 * _EVENT_BUDGET
        )
        useful = [w for w in wanted if w.attempt.test in answers and answers[w.attempt.test].passed]
        if any(not witness.attempt.passed for witness in useful):
            for witness in useful:
                witness.reference = reference.program
                witness.theirs = answers[witness.attempt.test].recording
        evidence.limits += reference.program.limits
    unmatched = [w.attempt.test for w in evidence.witnesses if w.theirs is None]
    if references and unmatched:
        message = f"no reference passes {named(unmatched)}, so none was compared there"
        evidence.limits.append(Limit(LimitKind.SKIPPED, message))


def _limits_met(evidence: Evidence) -> list[Limit]:
    spectrum, limits = evidence.spectrum, list(evidence.program.limits)
    if not spectrum.passing:
        message = "no test passes, so the lines that ran say little: add tests that pass"
        limits.append(Limit(LimitKind.RUNS, message))
    limits += endless_limits(spectrum.failing)
    if cut := [w.attempt.test for w in evidence.witnesses if w.recording.cut]:
        limits.append(cut_limit(cut))
    if untraced := [attempt.test for attempt in spectrum.failing if not attempt.reached]:
        label = evidence.program.version.label
        message = f"{named(untraced)} failed, and ran no line of {label} or lost the trace by dying"
        limits.append(Limit(LimitKind.OUTSIDE, message))
    return limits


def endless_limits(failing: Sequence[Attempt]) -> list[Limit]:
    wording = {
        Ending.TIMED_OUT: "did not end in time (see --timeout)",
        Ending.FLOODED: f"printed more than the limit of {MAX_OUTPUT // 10**6} MB",
    }
    return [
        Limit(LimitKind.TIME, f"{named(tests)} {what}: stopped, and counted as failing")
        for ending, what in wording.items()
        if (tests := [attempt.test for attempt in failing if attempt.ending is ending])
    ]


def cut_limit(tests: Sequence[str]) -> Limit:
    message = f"of {named(tests)}, only the first {MAX_EVENTS:,} events were recorded in order"
    return Limit(LimitKind.STEPS, message)
