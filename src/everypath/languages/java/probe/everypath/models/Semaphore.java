package everypath.models;

import everypath.runtime.Gate;
import everypath.runtime.Surroundings;
import everypath.runtime.Wait;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongPredicate;

/**
 * java.util.concurrent.Semaphore. In the JDK only the first waiter can take permits, so one that wants
 * many holds up one that wants few. The queue is kept only where waiters want different numbers.
 */
public class Semaphore {
    private interface Waiting<E extends Exception> {
        boolean on(Gate gate, Wait wait, LongPredicate test, long nanos) throws E;
    }

    private static final Wait PERMIT = Wait.toTake("a permit of %s");
    private static final Wait TURN = Wait.toSee("its turn at %s, behind a thread that wants more permits");

    private final Gate permits;
    /** Holds the first ticket of the queue, or 0. */
    private final Gate first = new Gate(0);
    private final List<Long> tickets = new ArrayList<>();
    private long lastTicket;
    /** How many permits the latest waiter wanted, or -1. */
    private long lastWanted = -1;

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
    public final int getQueueLength() { return permits.waiting() + first.waiting(); }

    public void acquire(int count) throws InterruptedException {
        acquire(count, Gate.FOREVER, Gate::await);
    }

    public void acquireUninterruptibly(int count) {
        acquire(count, Gate.FOREVER, Gate::awaitUninterruptibly);
    }

    public boolean tryAcquire(int count) {
        long wanted = checked(count);
        return take(permits.awaitUninterruptibly(PERMIT, left -> left >= wanted, 0), count);
    }

    public boolean tryAcquire(long time, TimeUnit unit) throws InterruptedException {
        return tryAcquire(1, time, unit);
    }

    public boolean tryAcquire(int count, long time, TimeUnit unit) throws InterruptedException {
        return acquire(count, unit.toNanos(time), Gate::await);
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

    private <E extends Exception> boolean acquire(int count, long nanos, Waiting<E> waiting) throws E {
        long wanted = checked(count);
        LongPredicate suffices = left -> left >= wanted;
        boolean differs = lastWanted >= 0 && lastWanted != wanted;
        lastWanted = wanted;
        if (!Gate.areQueuesNeeded(differs)) {
            return take(waiting.on(permits, PERMIT, suffices, nanos), count);
        }
        boolean mayBarge = !permits.isFair || first.read() == 0;
        if (take(waiting.on(permits, PERMIT, left -> mayBarge && left >= wanted, 0), count)) {
            return true;
        }
        if (nanos <= 0) {
            return false;
        }
        long began = Surroundings.threadTime();
        first.write();
        Long ticket = ++lastTicket;
        tickets.add(ticket);
        first.set(tickets.getFirst());
        try {
            if (!waiting.on(first, TURN, number -> number == ticket, nanos)) {
                return false;
            }
            long left = nanos == Gate.FOREVER ? nanos : nanos - (Surroundings.threadTime() - began);
            return take(waiting.on(permits, PERMIT, suffices, left), count);
        } finally {
            first.write();
            tickets.remove(ticket);
            first.set(tickets.isEmpty() ? 0 : tickets.getFirst());
        }
    }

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

    private static long checked(int count) {
        if (count < 0) {
            throw new IllegalArgumentException();
        }
        return Natives.plain(count);
    }
}
