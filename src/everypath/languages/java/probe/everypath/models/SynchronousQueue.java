package everypath.models;

import everypath.runtime.Gate;
import everypath.runtime.Wait;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.Iterator;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * java.util.concurrent.SynchronousQueue. Whoever comes first leaves an offer and waits on it, and
 * the other side settles it. A pool's idle threads are only counted, and get their tasks as items.
 */
public class SynchronousQueue<E> extends GatedQueue<E> implements BlockingQueue<E> {
    private static final class Offer<E> {
        final Gate settled = new Gate(0);
        final boolean isPut;
        E item;

        Offer(E item) {
            this.item = item;
            isPut = item != null;
        }
    }

    int idleWorkers;

    private final boolean isFair;
    private final Deque<Offer<E>> offers = new ArrayDeque<>();

    public SynchronousQueue() { this(false); }

    public SynchronousQueue(boolean isFair) {
        super(new ArrayDeque<>(), Integer.MAX_VALUE);
        this.isFair = isFair;
    }

    @Override public boolean offer(E item) { return settle(Objects.requireNonNull(item)) != null; }
    @Override public E poll() { return settle(null); }
    @Override public E peek() { return null; }
    @Override public int size() { return 0; }
    @Override public int remainingCapacity() { return 0; }
    @Override public Iterator<E> iterator() { return Collections.emptyIterator(); }

    @Override
    public boolean offer(E item, long time, TimeUnit unit) throws InterruptedException {
        return transfer(Objects.requireNonNull(item), unit.toNanos(time)) != null;
    }

    @Override
    public E poll(long time, TimeUnit unit) throws InterruptedException {
        return transfer(null, unit.toNanos(time));
    }

    @Override
    boolean admit(E item) {
        return items.size() < idleWorkers && super.admit(item);
    }

    /** The item that changed hands, if the other side was waiting. */
    private E settle(E item) {
        gate.write();
        if (offers.isEmpty() || offers.peek().isPut == (item != null)) {
            return null;
        }
        Offer<E> other = isFair ? offers.pollFirst() : offers.pollLast();
        other.item = item != null ? item : other.item;
        other.settled.write();
        other.settled.set(1);
        return other.item;
    }

    private E transfer(E item, long nanos) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        E passed = settle(item);
        if (passed != null) {
            return passed;
        }
        Offer<E> mine = new Offer<>(item);
        offers.add(mine);
        try {
            Wait other = Wait.toSee(mine.isPut ? "a taker from %s" : "an item in %s");
            return mine.settled.await(other, state -> state != 0, nanos) || !withdraw(mine) ? mine.item : null;
        } catch (InterruptedException interruption) {
            if (withdraw(mine)) {
                throw interruption;
            }
            Thread.currentThread().interrupt();
            return mine.item;
        }
    }

    private boolean withdraw(Offer<E> mine) {
        gate.write();
        return offers.remove(mine);
    }
}
