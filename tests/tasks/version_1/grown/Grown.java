import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Each method has an operation that takes more steps than it did in the first release. */
public class Grown {
    static int count;

    static class Base { static int number = count++; }
    static class Derived extends Base { static void use() {} }

    static void initialiser() throws Exception {
        Thread thread = new Thread(() -> Derived.use());
        thread.start();
        count++;
        thread.join();
        assert count == 2;
    }

    static void upgrade() {
        var lock = new ReentrantReadWriteLock();
        new Thread(() -> count = 1).start();
        lock.readLock().lock();
        if (count == 1) {
            lock.writeLock().lock();
        }
    }
}
