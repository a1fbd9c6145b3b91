"""State that the process or the interpreter keeps, and that code uses without naming it."""

import codecs
import contextvars
import csv
import functools
import io
import os
import queue
import random
import re
import socket
import sys
import threading
import warnings
import weakref

NAMES = {"ann", "bob"}
PAIRS = {("key", "ann"), ("key", "bob")}


def together(*jobs):
    threads = [threading.Thread(target=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def read_umask():
    os.umask(os.umask(0))


def make_folder():
    os.mkdir("made")
    assert os.stat("made").st_mode & 0o777 == 0o755


def locked(lock, job):
    def with_lock():
        with lock:
            job()

    return with_lock


def strict_for_a_while():
    with warnings.catch_warnings():
        warnings.simplefilter("error")


class Node:
    pass


def test_a_folder_is_made_while_the_umask_is_read():
    """fail assertion"""
    os.umask(0o022)
    together(make_folder, read_umask)


def test_the_same_under_a_lock():
    """pass in 2 runs"""
    os.umask(0o022)
    lock = threading.Lock()
    together(locked(lock, make_folder), locked(lock, read_umask))


def test_a_socket_takes_a_passing_default():
    """fail assertion"""

    def make():
        with socket.socket() as made:
            assert made.gettimeout() is None

    together(make, lambda: [socket.setdefaulttimeout(each) for each in (1, None)])


def test_a_loop_over_rows_meets_a_lowered_limit():
    """fail exception"""
    rows = csv.reader(["a long field"])
    together(lambda: [row for row in rows], lambda: csv.field_size_limit(csv.field_size_limit(2)))  # noqa: C416


def test_recursion_meets_a_lowered_limit():
    """fail exception"""

    def down(depth):
        return depth and down(depth - 1)

    before = sys.getrecursionlimit()
    together(lambda: down(250), lambda: [sys.setrecursionlimit(each) for each in (200, before)])


def test_an_error_handler_is_replaced():
    """fail assertion"""
    codecs.register_error("mark", lambda error: ("?", error.end))

    def encode():
        assert "é".encode("ascii", "mark") == b"?"

    together(encode, lambda: codecs.register_error("mark", lambda error: ("!", error.end)))


def test_a_refused_variable():
    """fail exception"""
    os.environ["A\0"] = "1"


def test_a_pattern_warns_while_warnings_are_errors():
    """fail exception; free-threaded: pass"""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        together(lambda: re.compile("[[a]b"), strict_for_a_while)


def test_c_code_warns_while_warnings_are_errors():
    """fail exception; free-threaded: pass"""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        together(lambda: codecs.unicode_escape_decode(b"\\q"), strict_for_a_while)


def test_a_warning_is_shown_once():
    """pass"""
    texts = ["old"]

    def warn():
        warnings.warn(texts[0], stacklevel=1)

    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("default")
        together(warn, warn, texts.reverse)
    assert [each.lineno for each in shown] == [warn.__code__.co_firstlineno + 1]


def test_a_cache_around_a_standard_class():
    """fail assertion"""
    get, got = functools.cache(queue.SimpleQueue), []
    together(*[lambda: got.append(get())] * 2)
    assert got[0] is got[1]


def test_a_cache_around_a_standard_class_under_a_lock():
    """pass in 2 runs"""
    get, got = functools.cache(queue.SimpleQueue), []
    together(*[locked(threading.Lock(), lambda: got.append(get()))] * 2)
    assert got[0] is got[1]
    assert get.cache_info().hits == 1


def test_a_cache_around_a_standard_function():
    """fail assertion"""
    get = functools.cache(os.getenv)
    together(lambda: get("LATE"), lambda: os.environ.update(LATE="1"))
    assert get("LATE") is None


def test_the_order_of_hits_decides_an_eviction():
    """fail assertion"""
    get = functools.lru_cache(40)(lambda key: Node())
    kept = [get("a"), get("b")]
    together(lambda: get("a"), lambda: get("b"))
    for key in range(39):
        get(key)
    assert get("b") is kept[1]


def test_hits_commute_while_nothing_is_evicted():
    """pass in 1 runs"""
    get = functools.lru_cache(2)(lambda key: Node())
    get("a"), get("b")
    together(lambda: get("a"), lambda: get("b"))


def test_a_local_is_itself_in_every_thread():
    """pass in 1 runs"""

    class Stack(threading.local):
        def __init__(self, first):
            self.items = [first]
            self.owner = self

        def push(self, item):
            self.items.append(item)
            return self

        @property
        def top(self):
            return self.items[-1]

    def use(item):
        assert stack.push(item) is stack is stack.owner
        assert stack.top == item
        assert vars(stack)["items"] == [0, item]

    stack = Stack(0)
    together(lambda: use(1), lambda: use(2))


def test_a_local_with_a_fallback_is_itself_too():
    """pass in 1 runs"""

    class Lazy(threading.local):
        def __getattr__(self, name):
            assert self is lazy
            setattr(self, name, [])
            return getattr(self, name)

    def use():
        lazy.items.append(1)
        assert lazy.items == [1]

    lazy = Lazy()
    together(use, use)


def test_the_slots_of_a_local_are_shared():
    """fail assertion"""

    class Request(threading.local):
        __slots__ = ("user",)

    def serve(user):
        request.user = user
        assert request.user == user

    request = Request()
    together(lambda: serve(1), lambda: serve(2))


def test_a_thread_takes_its_arguments_late():
    """fail assertion"""
    options, got = {"size": 1}, []
    thread = threading.Thread(target=lambda size: got.append(size), kwargs=options)
    thread.start()
    options["size"] = 2
    thread.join()
    assert got == [1]


def test_the_exception_hook_is_put_back_early():
    """fail exception"""
    before, threading.excepthook = threading.excepthook, lambda details: None
    thread = threading.Thread(target=lambda: 1 / 0)
    thread.start()
    threading.excepthook = before
    thread.join()


def test_a_thread_is_made_a_daemon_late():
    """fail exception"""
    thread = threading.Thread()
    together(lambda: setattr(thread, "daemon", True), thread.start)


def test_default_names_come_from_one_counter():
    """fail assertion"""
    names = [None, None]

    def make(at):
        names[at] = threading.Thread().name

    together(lambda: make(0), lambda: make(1))
    assert names == sorted(names)


def test_default_names_that_nothing_reads():
    """pass in 1 runs"""
    together(threading.Thread, threading.Thread)


def test_a_new_thread_inherits_a_lock_with_an_id():
    """fail assertion"""
    lock, got = threading.RLock(), []
    together(lock.acquire)
    together(lambda: got.append(lock.acquire(blocking=False)))
    assert got == [False]


def test_a_context_is_read_while_it_runs():
    """fail assertion"""
    level, context = contextvars.ContextVar("level"), contextvars.Context()

    def look():
        assert level not in context

    together(lambda: context.run(lambda: level.reset(level.set(1))), look)


def test_a_draw_falls_between_a_seed_and_its_use():
    """fail assertion"""
    expected = random.Random(1).randint(0, 1000)

    def seeded():
        random.seed(1)
        assert random.randint(0, 1000) == expected

    together(lambda: random.choice("ab"), seeded)


def test_a_saved_state_repeats_a_draw():
    """incomplete random"""
    state = random.getstate()
    first = random.randint(0, 3)
    random.setstate(state)
    assert random.randint(0, 3) == first


def test_c_code_with_no_model_sees_the_order_of_a_set():
    """pass in 2 runs"""
    text = io.StringIO()
    csv.writer(text).writerow(NAMES)
    assert text.getvalue().strip().split(",") == list(NAMES)


def test_a_slice_is_filled_from_a_set():
    """pass in 2 runs"""
    names = []
    names[:] = NAMES


def test_a_dict_is_made_of_a_set_of_pairs():
    """fail assertion"""
    assert dict(PAIRS) == {"key": "ann"}


def test_a_hash_that_is_worked_out_beforehand():
    """pass in 2 runs"""

    class Name:
        def __init__(self, text):
            self.text, self.code = text, hash(text)

        def __hash__(self):
            return self.code

    list({Name("ann"), Name("bob")})


def test_the_size_of_a_weak_set_with_garbage_in_it():
    """fail assertion"""

    def count():
        node = Node()
        node.next, nodes = node, weakref.WeakSet([node])
        del node
        return len(nodes)

    sizes = [count()]
    assert sizes[0] == 1


def test_a_subclass_that_nothing_holds():
    """fail assertion; free-threaded: pass"""

    class Plugin:
        pass

    type("Passing", (Plugin,), {})
    assert Plugin.__subclasses__()


def test_a_subclass_that_is_held():
    """pass in 1 runs"""

    class Plugin:
        pass

    class Lasting(Plugin):
        pass

    assert Plugin.__subclasses__() == [Lasting]
