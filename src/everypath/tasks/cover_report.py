"""Merges profiles and sums them up."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase

from everypath.cover import details, profiles, summaries
from everypath.cover.merging import merge
from everypath.model.cover.counts import Profile, ProfileError


def summarise(
    paths: Sequence[str], *, include: Sequence[str] = (), omit: Sequence[str] = ()
) -> summaries.Summary:
    """The patterns choose source files by the end of their path, as `lib/*.awk` does."""
    chosen = []
    for path in _profiles_among(paths):
        profile = profiles.read(path)
        files = tuple(
            file
            for file in profile.files
            if (not include or _matches(file.map.path, include))
            and not _matches(file.map.path, omit)
        )
        chosen.append(Profile(profile.mode, files))
    if include and not any(profile.files for profile in chosen):
        raise ProfileError(f"no measured file is left by --include {' '.join(include)}.")
    folders = [os.getcwd(), *(os.path.dirname(os.path.abspath(path)) for path in paths)]
    return summaries.summarise(merge(chosen), list(dict.fromkeys(folders)))


def _profiles_among(paths: Sequence[str]) -> list[str]:
    """`profiles/*` names what lies beside each profile too."""
    companions = {path + suffix for path in paths for suffix in (details.SUFFIX, ".inline")}
    return [path for path in paths if path not in companions]


def _matches(path: str, patterns: Sequence[str]) -> bool:
    return any(
        fnmatchcase(path, pattern) or fnmatchcase(path, "*/" + pattern.removeprefix("./"))
        for pattern in patterns
    )
