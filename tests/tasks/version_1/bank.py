"""The test that case.json was saved from. Leave both as they are."""

import threading


class Account:
    def __init__(self, balance):
        self.balance = balance
        self.lock = threading.Lock()

    def withdraw(self, amount):
        if 0 < amount <= self.balance:
            with self.lock:
                self.balance -= amount


def test_withdraw(amount: int):
    account = Account(100)
    threads = [threading.Thread(target=account.withdraw, args=(amount,)) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert account.balance >= 0, "overdrawn"
