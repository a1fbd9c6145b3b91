"""test_bank.py with the check moved under the lock. No amount and no schedule overdraws it."""

import threading


class Account:
    def __init__(self, balance):
        self.balance = balance
        self.lock = threading.Lock()

    def withdraw(self, amount):
        with self.lock:
            if 0 < amount <= self.balance:
                self.balance -= amount


def test_withdraw(amount: int):
    account = Account(100)
    threads = [threading.Thread(target=account.withdraw, args=(amount,)) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert account.balance >= 0, "overdrawn"
