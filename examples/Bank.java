import everypath.Input;

public class Bank {
    int balance = 100;

    void withdraw(int amount) {
        if (0 < amount && amount <= balance) {
            synchronized (this) {
                balance -= amount;
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Bank bank = new Bank();
        int amount = Input.anyInt();
        Thread first = new Thread(() -> bank.withdraw(amount));
        Thread second = new Thread(() -> bank.withdraw(amount));
        first.start();
        second.start();
        first.join();
        second.join();
        assert bank.balance >= 0 : "overdrawn";
    }
}
