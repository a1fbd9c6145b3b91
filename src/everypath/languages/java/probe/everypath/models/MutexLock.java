package everypath.models;

import everypath.runtime.Gate;
import everypath.runtime.Mutex;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/** What a ReentrantLock and both sides of a read-write lock have in common. */
public abstract class MutexLock implements Lock {
    final Mutex mutex;

    private final boolean isShared;

    MutexLock(Mutex mutex, boolean isShared) {
        this.mutex = mutex;
        this.isShared = isShared;
    }

    @Override public void lock() { mutex.lock(isShared, Gate.FOREVER); }
    @Override public boolean tryLock() { return mutex.lock(isShared, 0); }
    @Override public void unlock() { mutex.unlock(isShared); }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        mutex.lockInterruptibly(isShared, Gate.FOREVER);
    }

    @Override
    public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
        return mutex.lockInterruptibly(isShared, unit.toNanos(time));
    }

    @Override
    public Condition newCondition() {
        if (isShared) {
            throw new UnsupportedOperationException();
        }
        return new LockCondition(mutex);
    }

    public int getHoldCount() { return mutex.holds(isShared); }
    public boolean isHeldByCurrentThread() { return mutex.holds(isShared) > 0; }
}
