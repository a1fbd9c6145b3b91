package everypath.models;

import everypath.runtime.Mutex;
import java.util.concurrent.locks.ReadWriteLock;

/** java.util.concurrent.locks.ReentrantReadWriteLock. */
public class ReentrantReadWriteLock implements ReadWriteLock {
    /** Its shared side. */
    public static class ReadLock extends MutexLock {
        ReadLock(Mutex mutex) { super(mutex, true); }
    }

    /** Its exclusive side. */
    public static class WriteLock extends MutexLock {
        WriteLock(Mutex mutex) { super(mutex, false); }
    }

    private final Mutex mutex = new Mutex("lock");
    private final ReadLock readLock = new ReadLock(mutex);
    private final WriteLock writeLock = new WriteLock(mutex);

    public ReentrantReadWriteLock() { this(false); }
    public ReentrantReadWriteLock(boolean isFair) { mutex.gate.isFair = isFair; }

    @Override public ReadLock readLock() { return readLock; }
    @Override public WriteLock writeLock() { return writeLock; }

    public final boolean isFair() { return mutex.gate.isFair; }
    public boolean isWriteLocked() { return mutex.owner() != null; }
    public boolean isWriteLockedByCurrentThread() { return mutex.holds(false) > 0; }
    public int getWriteHoldCount() { return mutex.holds(false); }
    public int getReadHoldCount() { return mutex.holds(true); }
    public int getReadLockCount() { return mutex.sharedHolds(); }
    public final boolean hasQueuedThreads() { return getQueueLength() > 0; }
    public final int getQueueLength() { return mutex.gate.waiting(); }
}
