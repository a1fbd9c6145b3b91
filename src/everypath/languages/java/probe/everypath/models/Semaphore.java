package everypath.models;

import everypath.runtime.Gate;
import everypath.runtime.Wait;
import java.util.concurrent.TimeUnit;
import java.util.function.LongPredicate;

/** java.util.concurrent.Semaphore. */
public class Semaphore {
    private static final Wait PERMIT = Wait.toTake("a permit of %s");

    private final Gate permits;

    public Semaphore(int permits) { this(permits, false); }

    public Semaphore(int permits, boolean isFair) {
        this.permits = new Gate(permits);
        this.permits.isFair = isFair;
    }

    public void acquire() throws InterruptedException { acquire(1); }
    public void acquireUninterruptibly() { acquireUninterruptibly(1); }
    public boolean tryAcquire() { return tryAcquire(1); }
    public void release() { release(1); }
    public void release(int count) { add(permits.write(), checked(count)); }
    public boolean isFair() { return permits.isFair; }
    public final boolean hasQueuedThreads() { return getQueueLength() > 0; }
    public final int getQueueLength() { return permits.waiting(); }

    public void acquire(int count) throws InterruptedException {
        take(permits.await(PERMIT, atLeast(count), Gate.FOREVER), count);
    }

    public void acquireUninterruptibly(int count) {
        take(permits.awaitUninterruptibly(PERMIT, atLeast(count), Gate.FOREVER), count);
    }

    public boolean tryAcquire(int count) {
        return take(permits.awaitUninterruptibly(PERMIT, atLeast(count), 0), count);
    }

    public boolean tryAcquire(long time, TimeUnit unit) throws InterruptedException {
        return tryAcquire(1, time, unit);
    }

    public boolean tryAcquire(int count, long time, TimeUnit unit) throws InterruptedException {
        return take(permits.await(PERMIT, atLeast(count), unit.toNanos(time)), count);
    }

    public int availablePermits() {
        permits.show(permits.read());
        return (int) permits.get();
    }

    public int drainPermits() {
        long drained = permits.update(left -> left != 0);
        permits.set(0);
        return (int) drained;
    }

    protected void reducePermits(int count) { add(permits.write(), -checked(count)); }

    private boolean take(boolean isGranted, int count) {
        if (isGranted) {
            permits.set(permits.get() - count);
        }
        return isGranted;
    }

    private void add(long present, long count) {
        permits.set(present + count);
        permits.show(permits.get());
    }

    private static LongPredicate atLeast(int count) {
        long wanted = checked(count);
        return left -> left >= wanted;
    }

    private static long checked(int count) {
        if (count < 0) {
            throw new IllegalArgumentException();
        }
        return Natives.plain(count);
    }
}
