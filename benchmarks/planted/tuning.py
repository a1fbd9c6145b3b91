"""Races with a known cause, among harmless ones. Each docstring lists the functions at fault."""

import logging
import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from everypath import together

log = logging.getLogger("planted")


class Stock:
    def __init__(self, left):
        self.left = left
        self.is_open = False
        self.visits = 0

    def open(self):
        self.is_open = True

    def visit(self):
        self.visits += 1
        return self.is_open

    def sell(self):
        if self.left > 0:
            self.left -= 1
            return True
        return False


def test_a_flag_at_start_up():
    """culprits: Stock.sell"""
    stock, sold = Stock(1), []

    def customer():
        if stock.visit():
            sold.append(stock.sell())
        stock.visit()

    together(customer, customer, stock.open)
    assert sold.count(True) <= 1


class Tickets:
    def __init__(self):
        self.last = 0

    def issue(self):
        number = self.last + 1
        self.last = number
        return number


def test_results_and_logging_afterwards():
    """culprits: Tickets.issue"""
    tickets, results, progress = Tickets(), [], {"done": 0}

    def client():
        log.warning("asking")
        results.append(tickets.issue())
        for _ in range(3):
            progress["done"] += 1
        log.warning("done")

    together(client, client, client)
    assert len(set(results)) == 3


class Sessions:
    def __init__(self):
        self.by_user = {}

    def of(self, user):
        if user not in self.by_user:
            self.by_user[user] = []
        return self.by_user[user]


def test_jobs_of_a_pool():
    """culprits: Sessions.of"""
    sessions, seen = Sessions(), []

    def handle(user):
        seen.append(user)
        sessions.of(user).append("hit")

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(handle, ["ann", "bob", "ann", "bob"]))
    assert sum(map(len, sessions.by_user.values())) == 4


class Poller:
    def __init__(self):
        self.is_running = True
        self.sink = []
        self.rounds = 0

    def loop(self):
        while self.is_running:
            self.rounds += 1
            self.report()
            time.sleep(0.01)

    def report(self):
        if self.sink is not None:
            self.sink.append("alive")

    def detach(self):
        self.sink = None


def test_a_worker_that_polls():
    """culprits: Poller.report, Poller.detach"""
    poller = Poller()
    thread = threading.Thread(target=poller.loop)
    thread.start()
    time.sleep(0.02)
    poller.detach()
    poller.is_running = False
    thread.join()


class Client:
    def __init__(self):
        self.thread = None
        self.is_stopping = False
        self.inbox = queue.Queue()
        self.handled = 0

    def start(self):
        self.thread = threading.Thread(target=self.serve)
        self.thread.start()

    def serve(self):
        while not self.is_stopping:
            self.poll()
        self.thread = None

    def poll(self):
        try:
            self.inbox.get(timeout=0.05)
        except queue.Empty:
            return
        self.handled += 1

    def ask_to_stop(self):
        self.is_stopping = True

    def join(self):
        if self.thread is not None:
            self.thread.join()


def test_a_thread_that_forgets_itself():
    """culprits: Client.join, Client.serve"""
    client = Client()
    client.start()
    client.inbox.put("hello")
    client.ask_to_stop()
    client.join()


class Settings:
    def __init__(self):
        self.is_loaded = False
        self.values = {}
        self.lookups = 0

    def load(self):
        self.is_loaded = True
        self.values = {"port": 80}

    def count(self):
        self.lookups += 1

    def get(self, key):
        self.count()
        if not self.is_loaded:
            self.load()
        self.count()
        return self.values.get(key)


def test_published_too_soon():
    """culprits: Settings.load, Settings.get"""
    settings, ports = Settings(), []
    together(*[lambda: ports.append(settings.get("port"))] * 2)
    assert ports == [80, 80]


class Wallet:
    def __init__(self):
        self.lock = threading.Lock()
        self.coins = 0

    def read(self):
        with self.lock:
            return self.coins

    def store(self, coins):
        with self.lock:
            self.coins = coins

    def deposit(self):
        self.store(self.read() + 1)


def test_two_locked_halves_behind_a_queue():
    """culprits: Wallet.deposit"""
    wallet, jobs, done = Wallet(), queue.Queue(), []
    for job in ("a", "b", None, None):
        jobs.put(job)

    def work():
        while job := jobs.get():
            wallet.deposit()
            done.append(job)

    together(work, work)
    assert wallet.read() == len(done)


class Mailbox:
    def __init__(self):
        self.letters = []
        self.arrived = threading.Event()

    def post(self, letter):
        self.letters.append(letter)
        self.arrived.set()

    def collect(self):
        if not self.letters:
            self.arrived.clear()
            self.arrived.wait()
        return self.letters.pop()


def test_a_lost_wake_up():
    """culprits: Mailbox.collect, Mailbox.post"""
    box, notes = Mailbox(), []

    def reader():
        notes.append("reading")
        notes.append(box.collect())

    def writer():
        notes.append("writing")
        box.post("hi")
        notes.append("written")

    together(reader, writer)


class Ledger:
    def __init__(self):
        self.locks = {"a": threading.Lock(), "b": threading.Lock()}
        self.is_enabled = False
        self.audit = []

    def enable(self):
        self.is_enabled = True

    def move(self, source, target):
        with self.locks[source], self.locks[target]:
            pass

    def request(self, source, target):
        self.audit.append(source)
        if self.is_enabled:
            self.move(source, target)


def test_lock_order_behind_a_flag():
    """culprits: Ledger.move"""
    ledger = Ledger()
    together(partial(ledger.request, "a", "b"), partial(ledger.request, "b", "a"), ledger.enable)


class Exporter:
    def __init__(self):
        self.is_wanted = False
        self.rows = None
        self.ticks = 0

    def want(self):
        self.is_wanted = True

    def tick(self):
        self.ticks += 1
        return self.is_wanted

    def prepare(self):
        self.rows = [1, 2]

    def export(self):
        return len(self.rows)


def test_used_before_it_is_made():
    """culprits: Exporter.export, Exporter.prepare"""
    exporter = Exporter()

    def background():
        if exporter.tick():
            exporter.export()

    thread = threading.Thread(target=background)
    thread.start()
    exporter.want()
    exporter.tick()
    exporter.prepare()
    thread.join()


class Batch:
    def __init__(self):
        self.items = []
        self.sent = []
        self.is_closed = False

    def add(self, item):
        self.items.append(item)

    def flush(self):
        self.sent.extend(self.items)
        self.items = []

    def flush_until_closed(self):
        while not self.is_closed:
            self.flush()
            time.sleep(0.05)


def test_an_item_lost_in_a_flush():
    """culprits: Batch.flush, Batch.add"""
    batch = Batch()
    thread = threading.Thread(target=batch.flush_until_closed)
    thread.start()
    for item in range(3):
        batch.add(item)
        log.warning("added")
    batch.is_closed = True
    thread.join()
    batch.flush()
    assert batch.sent == [0, 1, 2]


class Average:
    def __init__(self):
        self.total = self.count = 0

    def add(self, value):
        self.total += value
        self.count += 1

    def read(self):
        return self.total, self.count


def test_a_torn_pair_that_is_checked_by_a_later_thread():
    """culprits: Average.add, Average.read"""
    average, samples, state = Average(), [], {"is_watching": False}

    def watch():
        state["is_watching"] = True
        samples.append(average.read())

    def check():
        if state["is_watching"]:
            for total, count in list(samples):
                assert total == 5 * count

    together(partial(average.add, 5), watch, check)
