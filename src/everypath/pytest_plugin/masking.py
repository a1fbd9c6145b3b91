"""Masks what pytest itself reports of a test that was explored: its output, and a plain failure."""

from typing import Any

import pytest

from everypath.model.secrets.known import known
from everypath.model.secrets.masks import Mask
from everypath.pytest_plugin.findings import Standing

# Where pytest's tracebacks keep text that may hold values, and the parts that have more of it.
_TEXTS = ("lines", "args", "message", "sections", "extraline")
_PARTS = "chain reprtraceback reprcrash reprentries reprfuncargs reprlocals reprfileloc".split()


class ReportMasking:
    def __init__(self) -> None:
        self._failed = ""  # its later reports repeat what it printed

    def pytest_runtest_call(self) -> None:
        known.look()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        """Comes after the explorer's hook, and before those of the terminal and of JUnit."""
        standing = getattr(report, "everypath", {}).get("standing", Standing.NOTHING)
        if report.failed and standing != Standing.NOTHING:
            self._failed = report.nodeid
        if report.nodeid == self._failed:
            mask = known.mask()
            report.sections = mask.data(report.sections)
            _mask_in_place(report.longrepr, mask)


def _mask_in_place(part: object, mask: Mask) -> None:
    if isinstance(part, list | tuple):
        for each in part:
            _mask_in_place(each, mask)
    elif hasattr(part, "__dict__"):
        for name, value in vars(part).items():
            if name in _TEXTS:
                vars(part)[name] = mask.data(value)
            elif name in _PARTS:
                _mask_in_place(value, mask)
