"""Python only prints what a finaliser raises. That fails a run, as a thread's exception does."""

import sys
import threading
import weakref

from everypath import together


class Box:
    is_closed = False

    def close(self):
        self.is_closed = True


class Checked(Box):
    def __del__(self):
        assert self.is_closed


def close_unless_late(box):
    late = []
    together(lambda: late or box.close(), lambda: late.append(True))


def test_assertion_in_del():
    """fail assertion"""
    close_unless_late(Checked())


def test_assertion_in_del_of_a_cycle():
    """fail assertion"""
    box = Checked()
    box.itself = box
    close_unless_late(box)


def test_exception_in_finalize():
    """fail exception"""
    boxes, table = [Box()], {"key": 1}
    weakref.finalize(boxes[0], lambda: table["key"])
    together(boxes.clear, table.clear)


def test_assertion_in_a_weak_callback():
    """fail assertion"""
    boxes, ready = [Box()], []

    def check(_reference):
        assert ready

    weak = weakref.ref(boxes[0], check)
    together(lambda: ready.append(True), boxes.clear)
    assert weak() is None


def test_del_of_the_last_thread_itself():
    """incomplete unmodelled"""
    late = []

    class Worker(threading.Thread):
        def run(self):
            self.was_late = bool(late)

        def __del__(self):
            assert not self.was_late

    Worker().start()
    late.append(True)


def test_finaliser_that_never_raises():
    """pass"""
    box = Checked()
    together(box.close, box.close)


def test_own_hook_expects_the_exception():
    """pass"""
    caught = []
    sys.unraisablehook = lambda details: caught.append(details.exc_type)
    together(Checked)
    assert caught == [AssertionError]
