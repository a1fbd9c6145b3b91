"""Masks what pytest itself reports of each test: its output, errors, skips and warnings."""

from typing import Any

import pytest

from everypath.system.secrets.known import known, masked_name
from everypath.system.secrets.masks import Mask

# Where pytest's tracebacks keep text that may hold values, and the parts that have more of it.
_TEXTS = ("lines", "args", "message", "sections", "extraline")
_PARTS = "chain reprtraceback reprcrash reprentries reprfuncargs reprlocals reprfileloc".split()


class ReportMasking:
    def pytest_runtest_call(self) -> None:
        known.look()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        """Comes after the explorer's hook, and before those of the terminal and of JUnit."""
        report.everypath_target = masked_name(report.nodeid)  # only this process knows its secrets
        if report.sections or report.longrepr:
            mask = known.mask()
            report.sections = mask.data(report.sections)
            if isinstance(report.longrepr, str | tuple):
                report.longrepr = mask.data(report.longrepr)
            else:
                _mask_in_place(report.longrepr, mask)

    @pytest.hookimpl(tryfirst=True)
    def pytest_warning_recorded(self, warning_message: Any) -> None:
        text = str(warning_message.message)
        if (masked := known.mask().text(text)) != text:
            warning_message.message = masked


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
