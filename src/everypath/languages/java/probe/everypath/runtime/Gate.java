package everypath.runtime;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.LongPredicate;

/**
 * A number that threads read, change and wait on. Every synchroniser is built on it: a lock's holds,
 * a latch's count, a queue's size. A method takes the step, and the caller then does the rest,
 * before any other thread runs.
 */
public final class Gate {
    /** In place of a timeout. */
    public static final long FOREVER = Long.MAX_VALUE;

    /** A step that wrote it, and what it was until then. */
    record Change(int step, long before) {}

    /** Whether a thread that has waited since an earlier time goes first. */
    public boolean isFair;

    final int owner;
    final int part;
    final List<Change> history = new ArrayList<>(0);
    /** A loop that takes it and gives it back has changed nothing. */
    boolean isLock;

    private long state;

    public Gate(long state) {
        this(Execution.current().nextNumber(), 0);
        this.state = state;
    }

    Gate(int owner, int part) {
        this.owner = owner;
        this.part = part;
    }

    /** The gate of one more part of the same object. */
    public Gate part() {
        return new Gate(owner, Execution.current().nextNumber());
    }

    /** The gate whose steps conflict with those of all the object's parts. */
    public Gate whole() {
        return new Gate(owner, Access.WHOLE);
    }

    public long get() {
        return state;
    }

    public void set(long next) {
        state = next;
    }

    public long read() {
        return update(_ -> false);
    }

    public long write() {
        return update(_ -> true);
    }

    /** A step that is a write if the test holds then, and otherwise a read. */
    public long update(LongPredicate writes) {
        return update(writes, null);
    }

    long update(LongPredicate writes, Action shownAs) {
        Execution run = Execution.current();
        run.step(new Passage(this, run.thread.call, shownAs, null) {
            @Override
            boolean writes() {
                return writes.test(state);
            }
        });
        return state;
    }

    /** Gives the last step the value that a trace is to show. */
    public void show(Object value) {
        Hooks.value(value);
    }

    public void showItems(Collection<?> items) {
        if (Execution.current().tracer != null) {
            show(items.toArray());
        }
    }

    /** Waits until the first test holds, for a step that is a write if the second does. */
    public boolean pass(String awaited, LongPredicate test, LongPredicate writes, long nanos) {
        return passage(Wait.toChange(awaited), test, test.negate().or(writes)).perform(nanos);
    }

    /** Waits until the test holds. False if the time ran out first. */
    public boolean await(Wait wait, LongPredicate test, long nanos) throws InterruptedException {
        return passage(wait, test, _ -> wait.writes()).performInterruptibly(nanos);
    }

    public boolean awaitUninterruptibly(Wait wait, LongPredicate test, long nanos) {
        return passage(wait, test, _ -> wait.writes()).perform(nanos);
    }

    /**
     * Whether waiters have to queue. That costs steps, so it begins once a run has shown the need. A
     * traced run repeats an earlier one, and learns nothing.
     */
    public static boolean areQueuesNeeded(boolean isShown) {
        Execution run = Execution.current();
        boolean isKnown = Site.QUEUE.isIn(run.plan.racy());
        if (isShown && !isKnown && !run.isAlone && !run.plan.traced()) {
            run.record.racy.add(Site.QUEUE.name);
        }
        return isKnown;
    }

    /** How many threads wait on it now. */
    public int waiting() {
        Execution run = Execution.current();
        Threads.peek(run, "asking who waits");
        int count = 0;
        for (ThreadState thread : run.scheduler.threads) {
            if (thread.pending instanceof Passage each && each.gate == this && !each.isReady()) {
                count++;
            }
        }
        return count;
    }

    Access access(boolean writes) {
        return new Access(owner, part, writes);
    }

    private Passage passage(Wait wait, LongPredicate test, LongPredicate writes) {
        return new Passage(this, ThreadState.current().call, wait.action(), test) {
            @Override
            boolean writes() {
                return writes.test(state) && super.writes();
            }

            @Override
            String awaited() {
                return wait.awaited().replace("%s", site.receiver.isEmpty() ? "it" : site.receiver);
            }
        };
    }
}
