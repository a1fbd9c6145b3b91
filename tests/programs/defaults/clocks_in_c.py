"""Readings of the clock that C code makes by itself, or is handed; and its random draws."""

import json
import random
import time
from collections import defaultdict
from datetime import datetime

from pydantic import BaseModel, Field

import everypath


class Entry(BaseModel):
    made: datetime = Field(default_factory=datetime.now)


class Ticket(BaseModel):
    number: float = Field(default_factory=random.random)


def test_real_time_is_compared_with_virtual_time():
    """incomplete unmodelled"""
    entry = Entry()
    assert entry.made <= datetime.now()


def test_a_race_is_found_beside_timestamps():
    """fail assertion"""
    log = []

    def add():
        if not log:
            log.append(Entry())

    everypath.together(add, add)
    assert len(log) == 1


def test_a_draw_is_not_varied():
    """incomplete random"""
    assert Ticket().number >= 0


def test_a_defaultdict_reads_virtual_time():
    """pass"""
    first_seen = defaultdict(time.time)
    assert first_seen["ann"] <= time.time()


def test_a_stamp_from_the_future_comes_back_from_text():
    """fail assertion"""
    store = {}

    def save():
        store["stamp"] = json.dumps(time.time())

    def check():
        now = time.time()
        assert json.loads(store.get("stamp", "0")) <= now

    everypath.together(save, check)


def test_an_error_from_c_after_a_reading_is_the_tests_own():
    """fail exception"""
    [time.time()].remove(None)
