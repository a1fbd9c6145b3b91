"""Built-in callables that a class uses as its methods. A docstring's first line is the verdict."""

import operator
import threading
from types import SimpleNamespace

from everypath import together


def guard_of(lock):
    class Guard:
        __enter__ = lock.acquire

        def __exit__(self, *_):
            lock.release()

    return Guard()


def test_acquire_as_enter_excludes():
    """pass in 2 runs"""
    guard, total = guard_of(threading.Lock()), SimpleNamespace(value=0)

    def add():
        with guard:
            total.value += 1

    together(add, add)
    assert total.value == 2


def test_acquire_as_enter_can_deadlock():
    """fail deadlock"""
    guards = [guard_of(threading.Lock()) for _ in range(2)]

    def take(first, second):
        with first, second:
            pass

    together(lambda: take(*guards), lambda: take(*guards[::-1]))


class Record(dict):
    __getattr__ = dict.__getitem__
    __setattr__ = dict.__setitem__
    __delattr__ = dict.__delitem__


SETTINGS = Record(retries=0)


def test_attribute_that_is_an_item():
    """fail assertion"""
    record, seen = Record(state="new"), []
    together(lambda: seen.append(record["state"]), lambda: setattr(record, "state", "done"))
    assert seen == ["new"]


def test_item_read_as_an_attribute():
    """fail assertion"""
    record, seen = Record(state="new"), []
    together(lambda: seen.append(record.state), lambda: record.update(state="done"))
    assert seen == ["new"]


def test_item_stored_as_an_attribute_is_put_back():
    """pass"""
    lock = threading.Lock()

    def retry():
        with lock:
            SETTINGS.retries += 1

    together(retry, retry)
    assert SETTINGS == {"retries": 2}


def facade_of(items):
    class Facade:
        __len__ = items.__len__
        __getitem__ = items.__getitem__
        __setitem__ = items.__setitem__
        __contains__ = items.__contains__
        __call__ = items.clear

    return Facade()


def sees_both(look):
    items, seen = {"key": 1}, []
    facade = facade_of(items)
    together(lambda: seen.append(look(facade)), lambda: items.update(key=2, other=3))
    assert seen == [look(facade_of({"key": 1}))]


def test_bound_len():
    """fail assertion"""
    sees_both(len)


def test_bound_getitem():
    """fail assertion"""
    sees_both(lambda facade: facade["key"])


def test_bound_contains():
    """fail assertion"""
    sees_both(lambda facade: "other" in facade)


def test_bound_call():
    """fail assertion"""
    items, seen = [1], []
    together(lambda: seen.append(len(items)), facade_of(items))
    assert seen == [1]


class Account:
    _balance = 0
    balance = property(operator.attrgetter("_balance"))


def test_property_whose_getter_is_native():
    """fail assertion"""
    account, seen = Account(), []
    together(lambda: seen.append(account.balance), lambda: setattr(account, "_balance", 1))
    assert seen == [0]


def test_repr_shows_who_holds_a_lock():
    """pass"""

    def look():
        for lock in (threading.Lock(), threading.RLock()):
            assert repr(lock).startswith("<unlocked")
            with lock:
                assert all(
                    text.startswith("<locked") for text in (repr(lock), f"{lock}", str(lock))
                )
        with lock, lock:
            assert f"owner={threading.get_ident()} count=2" in repr(lock)

    together(look, look)


def test_repr_of_a_lock_is_a_read():
    """fail assertion"""
    lock, seen = threading.Lock(), []
    together(lambda: seen.append(repr(lock)), lock.acquire)
    assert seen[0].startswith("<unlocked")


def test_repr_shows_that_a_thread_has_ended():
    """pass"""
    go = threading.Event()
    thread = threading.Thread(target=go.wait)
    assert "initial" in repr(thread)
    thread.start()
    assert "started" in repr(thread)
    go.set()
    thread.join()
    assert "stopped" in repr(thread)
