"""Each test has an operation that takes more steps than it did in the first release."""

import functools
import io
import threading


class Item:
    def __repr__(self):
        return "item"


def see_flag_after(first, second):
    """Fails only if the switch comes right after the flag is set."""
    flag = [False]

    def flash():
        first()
        flag[0] = True
        flag[0] = False

    thread = threading.Thread(target=flash)
    thread.start()
    second()
    seen = flag[0]
    thread.join()
    assert not seen


def test_print():
    write = functools.partial(print, "a", "b", file=io.StringIO())
    see_flag_after(write, write)


def test_f_string():
    items = [Item(), Item()]
    see_flag_after(lambda: f"{items}", lambda: items.append(Item()))


def test_partial():
    add = functools.partial([].append, 1)
    see_flag_after(add, add)


def test_loop_whose_lock_was_seen_held():
    lock, stop, seen = threading.Lock(), [False], []

    def spin():
        while True:
            with lock:
                if stop[0]:
                    return

    def watch():
        seen.append(lock.locked() and not lock.locked())
        stop[0] = True

    try:
        see_flag_after(spin, watch)
    except AssertionError:
        assert seen != [True]
