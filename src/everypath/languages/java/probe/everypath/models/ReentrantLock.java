package everypath.models;

import everypath.runtime.Mutex;
import everypath.runtime.ThreadState;
import java.util.concurrent.locks.Condition;

/** java.util.concurrent.locks.ReentrantLock. */
public class ReentrantLock extends MutexLock {
    public ReentrantLock() { this(false); }

    public ReentrantLock(boolean isFair) {
        super(new Mutex("lock"), false);
        mutex.gate.isFair = isFair;
    }

    public boolean isLocked() { return mutex.owner() != null; }
    public final boolean isFair() { return mutex.gate.isFair; }
    public final boolean hasQueuedThreads() { return getQueueLength() > 0; }
    public final int getQueueLength() { return mutex.gate.waiting(); }
    public boolean hasWaiters(Condition condition) { return getWaitQueueLength(condition) > 0; }
    public int getWaitQueueLength(Condition condition) { return ((LockCondition) condition).waiters.size(); }

    protected Thread getOwner() {
        ThreadState owner = mutex.owner();
        return owner == null ? null : (Thread) owner.javaThread;
    }
}
