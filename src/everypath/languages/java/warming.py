"""Has the JVM archive the classes that it needs, which halves the cost of each later start."""

from contextlib import closing, suppress
from pathlib import Path

from everypath.languages.java.building import Probe, built_probe, drafting
from everypath.languages.java.jdk import find_jdk
from everypath.languages.java.jvm import Jvm
from everypath.languages.java.requests import compile_request, open_request, run_request
from everypath.model.errors import TargetError
from everypath.model.options import Options
from everypath.model.plans import Plan

_SAMPLE = Path(__file__).with_name("WarmUp.java")


def ready_probe() -> Probe:
    probe = built_probe(find_jdk())
    if not probe.archive.exists():
        with drafting(probe.archive) as draft:
            if not probe.archive.exists():
                _rehearse(probe, draft).replace(probe.archive)
    return probe


def _rehearse(probe: Probe, draft: Path) -> Path:
    """The archive only saves time. A JVM that cannot make one leaves it empty."""
    archive, classes = draft / "archive", str(draft / "classes")
    with suppress(TargetError), closing(Jvm(probe, f"-XX:ArchiveClassesAtExit={archive}")) as jvm:
        jvm.ask(compile_request(str(_SAMPLE), str(draft), (), classes))
        jvm.ask(open_request([classes], _SAMPLE.stem, "", (), False))
        for plan in (Plan(), Plan(traced=True)):
            jvm.ask(run_request(plan, Options(), fresh=False, has_new_sites=False))
        jvm.finish()
    archive.touch()
    return archive
