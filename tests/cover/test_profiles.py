"""Profiles on disk: what is written, what is read back, and how they add up."""

import json
import os
import signal
from dataclasses import replace

import pytest

from everypath.cover import profiles
from everypath.cover.merging import merge
from everypath.model.cover.counts import (
    Block,
    Branch,
    CoverageMap,
    FileCoverage,
    Function,
    Mode,
    Profile,
    ProfileError,
    Searches,
)
from everypath.model.sources import Span

MAP = CoverageMap(
    "/src/é a.awk",
    b"function f(x) { if (x)\n  print '\xff' }\n",
    (Block(Span(2, 3, 2, 13), 1), Block(Span(1, 17, 2, 3), 1)),
    (Branch(Span(1, 21, 1, 22)),),
    (Function("f", Span(1, 1, 2, 14)),),
)
FILE = FileCoverage(MAP, (0, 3), ((0, 3),), (3,))
ONE_RUN = Profile(Mode.COUNT, (FILE,))
LINES = "/src/é a.awk:2.3,2.13 1 0\n/src/é a.awk:1.17,2.3 1 3\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "cover.out"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_the_profile_is_gos_and_the_rest_goes_beside_it(path):
    profiles.write(str(path), ONE_RUN)
    assert path.read_text() == "mode: count\n" + LINES
    assert sorted(os.listdir(path.parent)) == ["cover.out", "cover.out.everypath"]
    assert profiles.read(str(path)) == ONE_RUN


def test_set_mode_counts_to_one(path):
    for _ in range(2):
        profiles.write(str(path), Profile(Mode.SET, (FILE,)), append=True)
    assert profiles.read(str(path)).files == (FileCoverage(MAP, (0, 1), ((0, 1),), (1,)),)


def test_appending_adds_up(path):
    path.touch()
    for _ in range(3):
        profiles.write(str(path), ONE_RUN, append=True)
    assert profiles.read(str(path)).files == (FileCoverage(MAP, (0, 9), ((0, 9),), (9,)),)


@pytest.mark.parametrize("attempt", [profiles.write, profiles.check])
@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (Profile(Mode.SET, (FILE,)), "is in mode count, and this run is in mode set"),
        (Profile(Mode.COUNT, (replace(FILE, map=replace(MAP, source=b"")),)), "awk has changed"),
    ],
)
def test_a_refused_append_changes_nothing(path, attempt, other, reason):
    profiles.write(str(path), ONE_RUN)
    before = contents(path.parent)
    with pytest.raises(ProfileError, match=reason):
        attempt(str(path), other, append=True)
    assert contents(path.parent) == before


def test_without_details_the_blocks_show_a_change(path):
    path.write_text("mode: count\n" + LINES.replace("2.13", "2.14"))
    with pytest.raises(ProfileError, match="has changed"):
        profiles.write(str(path), ONE_RUN, append=True)


def test_lines_that_another_tool_added_make_the_branches_partial(path):
    profiles.write(str(path), ONE_RUN)
    path.write_text(path.read_text() + LINES)
    assert profiles.read(str(path)).files == (replace(FILE, blocks=(0, 6), partial=True),)


def test_details_of_an_overwritten_profile_are_not_used(path):
    profiles.write(str(path), ONE_RUN)
    path.write_text("mode: count\n" + LINES.replace("1 3", "1 2"))
    [file] = profiles.read(str(path)).files
    assert (file.blocks, file.branches, file.map.source) == ((0, 2), (), None)


def test_merging_remembers_which_searches_were_complete(path):
    for searches in Searches(frozenset("a")), Searches(incomplete=frozenset("b")), Searches():
        explored = Profile(Mode.COUNT, (replace(FILE, searches=searches),))
        profiles.write(str(path), explored, append=True)
    assert profiles.read(str(path)).files[0].searches == Searches(frozenset("a"), frozenset("b"))


def test_inline_programs_with_one_name_stay_apart():
    files = [replace(FILE, map=replace(MAP, path="/<cmdline>", source=s)) for s in (b"a", b"b")]
    merged = merge([Profile(Mode.COUNT, (file,)) for file in (*files, files[1])])
    assert [(file.map.path, file.blocks) for file in merged.files] == [
        ("/<cmdline>", (0, 3)),
        ("/<cmdline>-71beeff9", (0, 6)),
    ]


def test_a_profile_saved_on_windows_or_concatenated_reads_the_same(path):
    path.write_text(("\ufeffmode: atomic\n\n" + LINES) * 2, newline="\r\n")
    [file] = profiles.read(str(path)).files
    assert (file.map.path, file.blocks) == (MAP.path, (0, 6))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ":1: .* it is empty"),
        ("a:1.1,1.2 1 1\n", ":1: expected 'mode: set'"),
        ("mode: sum\n", ":1: expected 'mode: set'"),
        ("mode: set\n\na:1.1,1.2 1\n", ":3: expected PATH"),
        ("mode: set\na:1.1,1.2 1 -1\n", ":2: expected PATH"),
        ("mode: set\na:2.1,1.2 1 1\n", ":2: the block ends before it starts"),
        ("mode: set\na:1.1,99999999999.2 1 1\n", ":2: lines count from 1"),
        ("mode: set\na:1.1,1.2 1 1\na:1.1,1.2 2 1\n", ":3: an earlier line"),
        ("mode: set\nmode: count\n", ":2: the profile began in mode set"),
    ],
)
def test_a_malformed_profile_gets_its_line_number(path, text, message):
    path.write_text(text)
    with pytest.raises(ProfileError, match="cover.out" + message):
        profiles.read(str(path))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:50], "not valid JSON"),
        (lambda text: text.replace('"f",3', '"f","3"'), "is damaged"),
        (lambda text: json.dumps({"version": 2}), "of version 2"),
    ],
)
def test_damaged_details_are_refused(path, damage, message):
    profiles.write(str(path), ONE_RUN)
    beside = path.with_name("cover.out.everypath")
    beside.write_text(damage(beside.read_text()))
    with pytest.raises(ProfileError, match=message):
        profiles.read(str(path))


def test_a_profile_that_was_cut_short_is_refused_wherever_the_cut_is(path):
    profiles.write(str(path), Profile(Mode.COUNT, (replace(FILE, blocks=(0, 30)),)))
    whole = path.read_bytes().rstrip()
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(ProfileError, match=r"cover\.out:[1-3]: "):
            profiles.read(str(path))
    path.write_bytes(whole)
    assert profiles.read(str(path)).files[0].branches == FILE.branches


def test_ctrl_c_does_not_part_a_profile_from_its_details(path, monkeypatch):
    def interrupted(*names, rename=os.replace):
        rename(*names)
        signal.raise_signal(signal.SIGINT)

    profiles.write(str(path), ONE_RUN)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", interrupted)
        profiles.write(str(path), ONE_RUN, append=True)
    signal.signal(signal.SIGINT, before)
    assert profiles.read(str(path)) == merge([ONE_RUN, ONE_RUN])


def test_the_next_run_clears_what_a_killed_one_left(path, monkeypatch):
    profiles.write(str(path), ONE_RUN)
    with monkeypatch.context() as patch:  # as if it died between writing and renaming
        patch.setattr(os, "replace", lambda *_: None)
        patch.setattr(os, "unlink", lambda _: None)
        profiles.write(str(path), ONE_RUN, append=True)
    assert len(contents(path.parent)) == 4
    profiles.write(str(path), ONE_RUN, append=True)
    assert sorted(contents(path.parent)) == ["cover.out", "cover.out.everypath"]
    assert profiles.read(str(path)) == merge([ONE_RUN, ONE_RUN])
