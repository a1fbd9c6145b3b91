package everypath.models;

import everypath.runtime.Gate;
import everypath.runtime.Wait;
import java.util.concurrent.BrokenBarrierException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** java.util.concurrent.CyclicBarrier. */
public class CyclicBarrier {
    private static final long OPEN = 0;
    private static final long TRIPPED = 1;
    private static final long BROKEN = 2;
    private static final Wait TURN = Wait.toTake("the action of %s to end");

    private final int parties;
    private final Runnable action;
    /** 1 while the last to arrive runs the action. The other fields change only in its steps. */
    private final Gate busy = new Gate(0);
    private Gate generation = new Gate(OPEN);
    private int waiting;

    public CyclicBarrier(int parties) { this(parties, null); }

    public CyclicBarrier(int parties, Runnable action) {
        if (parties <= 0) {
            throw new IllegalArgumentException();
        }
        this.parties = parties;
        this.action = action;
    }

    public int getParties() { return parties; }

    public int getNumberWaiting() {
        busy.read();
        return waiting;
    }

    public boolean isBroken() {
        busy.read();
        return generation.read() == BROKEN;
    }

    public void reset() {
        enter();
        close(BROKEN, true);
    }

    public int await() throws InterruptedException, BrokenBarrierException {
        try {
            return await(Gate.FOREVER, TimeUnit.NANOSECONDS);
        } catch (TimeoutException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    public int await(long time, TimeUnit unit)
            throws InterruptedException, BrokenBarrierException, TimeoutException {
        boolean isInterrupted = Thread.interrupted();
        enter();
        Gate mine = generation;
        if (mine.get() == BROKEN) {
            if (isInterrupted) {
                Thread.currentThread().interrupt();
            }
            throw new BrokenBarrierException();
        }
        if (isInterrupted) {
            close(BROKEN, false);
            throw new InterruptedException();
        }
        int index = parties - ++waiting;
        if (index == 0) {
            trip();
            return 0;
        }
        try {
            Wait others = Wait.toSee("the other parties of %s");
            if (!mine.await(others, state -> state != OPEN, unit.toNanos(time)) && gaveUp(mine)) {
                throw new TimeoutException();
            }
        } catch (InterruptedException interruption) {
            if (gaveUp(mine)) {
                throw interruption;
            }
            Thread.currentThread().interrupt();
        }
        if (mine.get() == BROKEN) {
            throw new BrokenBarrierException();
        }
        return index;
    }

    private void enter() {
        busy.awaitUninterruptibly(TURN, state -> state == 0, Gate.FOREVER);
    }

    private boolean gaveUp(Gate mine) {
        enter();
        boolean isOpen = mine.get() == OPEN;
        if (isOpen) {
            close(BROKEN, false);
        }
        return isOpen;
    }

    private void trip() {
        boolean hasRun = false;
        busy.set(1);
        try {
            if (action != null) {
                action.run();
            }
            hasRun = true;
        } finally {
            close(hasRun ? TRIPPED : BROKEN, hasRun);
        }
    }

    private void close(long state, boolean renews) {
        busy.set(1);
        generation.write();
        generation.set(state);
        busy.write();
        busy.set(0);
        waiting = 0;
        generation = renews ? new Gate(OPEN) : generation;
    }
}
