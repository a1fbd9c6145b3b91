"""Ways to reach a file that do not name it. A docstring's first line is the verdict."""

import io
import os
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from everypath import together


@contextmanager
def empty_file():
    with TemporaryDirectory() as folder:
        path = Path(folder, "data")
        path.touch()
        yield path


def assert_empty_while_written(path, read):
    """Fails only if the write can come first, which is never the first schedule."""
    seen = []
    together(lambda: seen.append(read()), lambda: path.write_text("x"))
    assert not seen[0]


def test_loop_over_an_open_file():
    """fail assertion"""
    with empty_file() as path, path.open() as file:
        assert_empty_while_written(path, lambda: [line.strip() for line in file])


def test_seek_to_the_end():
    """fail assertion"""
    with empty_file() as path, path.open("rb") as file:
        assert_empty_while_written(path, lambda: file.seek(0, os.SEEK_END))


def test_read_at_an_offset():
    """fail assertion"""
    with empty_file() as path, path.open("rb") as file:
        assert_empty_while_written(path, lambda: os.pread(file.fileno(), 1, 0))


def test_entry_of_an_earlier_listing():
    """fail assertion"""
    with empty_file() as path:
        [entry] = os.scandir(path.parent)
        assert_empty_while_written(path, lambda: entry.stat().st_size)


def test_symbolic_link():
    """fail assertion"""
    with empty_file() as path:
        link = path.with_name("link")
        link.symlink_to(path)
        assert_empty_while_written(path, link.read_text)


def test_print_writes_the_line_end_by_itself():
    """fail assertion"""
    log = io.StringIO()
    together(lambda: print("a", file=log), lambda: print("b", file=log))
    assert sorted(log.getvalue().splitlines()) == ["a", "b"]


@contextmanager
def two_connections(**settings):
    with empty_file() as path:
        first, second = [sqlite3.connect(path, check_same_thread=False, **settings) for _ in "12"]
        with closing(first), closing(second):
            first.execute("pragma synchronous = off")
            second.execute("pragma synchronous = off")
            first.execute("create table users (name)")
            yield first, second


def sign_up_once(*statements, **settings):
    def sign_up(connection):
        for statement in statements:
            if connection.execute(statement).fetchall():
                break

    with two_connections(**settings) as (first, second):
        together(lambda: sign_up(first), lambda: sign_up(second))
        assert len(first.execute("select * from users").fetchall()) == 1


INSERT_IF_NEW = "insert into users select 'ann' where not exists (select * from users)"


def test_database_is_checked_and_then_changed():
    """fail assertion"""
    sign_up_once("select * from users", "insert into users values ('ann')", isolation_level=None)


def test_database_is_checked_and_changed_at_once():
    """pass in 2 runs"""
    sign_up_once(INSERT_IF_NEW, isolation_level=None)


def test_wait_for_a_transaction_is_no_failure():
    """incomplete blocked"""
    sign_up_once(INSERT_IF_NEW, "commit")


def test_connection_that_does_not_wait_is_refused():
    """fail exception"""
    sign_up_once(INSERT_IF_NEW, "commit", timeout=0)


def test_wait_for_an_exclusive_transaction_is_no_failure():
    """incomplete blocked"""
    sign_up_once("begin exclusive", INSERT_IF_NEW, "commit")


def test_trace_callback_hears_only_the_tests_statements():
    """pass"""
    heard = []
    with two_connections() as (first, second):
        first.set_trace_callback(heard.append)
        together(lambda: first.execute("select 1"), lambda: second.execute("select 2"))
    assert heard == ["select 1"]


def test_authorizer_is_asked_only_about_the_tests_statements():
    """pass"""
    asked = []
    with two_connections() as (first, second):
        first.set_authorizer(lambda action, *_: asked.append(action) or sqlite3.SQLITE_OK)
        together(lambda: first.execute("select 1"), lambda: second.execute("select 2"))
    assert asked == [sqlite3.SQLITE_SELECT]
