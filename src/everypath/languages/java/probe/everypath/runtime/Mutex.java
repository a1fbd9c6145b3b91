package everypath.runtime;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.LongPredicate;

/**
 * A reentrant lock: a monitor, a ReentrantLock, or both sides of a read-write lock. As in the JDK, a
 * writer that waits for readers holds up new ones, whether or not the lock is fair.
 */
public final class Mutex {
    private final class Acquisition extends Passage {
        final boolean isShared;

        Acquisition(boolean shared, boolean barges, long nanos) {
            super(Mutex.this.gate, ThreadState.current().call, Action.ACQUIRE, admits(shared, barges, nanos));
            isShared = shared;
            subject = site.receiver;
        }

        boolean joinsQueue() {
            return !isShared && gate.get() % QUEUED != 0;
        }

        @Override
        boolean writes() {
            return queued == thread || super.writes();
        }

        @Override
        Action shownAs() {
            return isOpen() && joinsQueue() ? Action.WRITE : super.shownAs();
        }

        @Override
        String awaited() {
            return noun + " " + subject + (isBehindWriter() ? " behind " + queued.label : "");
        }

        @Override
        ThreadState holder() {
            if (owner != null) {
                return owner;
            }
            return isBehindWriter() ? queued : Execution.current().scheduler.threads.stream()
                    .filter(each -> shares.getOrDefault(each, 0) > 0)
                    .findFirst()
                    .orElse(null);
        }

        @Override
        List<StackTraceElement> heldSince() {
            return owner != null ? takenAt : List.of();
        }

        private boolean isBehindWriter() {
            return isShared && owner == null && queued != null;
        }
    }

    static final String MONITOR = "the monitor of";
    // The gate counts the threads that share it, and adds these for a queued writer and for an owner.
    private static final long QUEUED = 1L << 32;
    private static final long EXCLUSIVE = 2 * QUEUED;

    public final Gate gate = new Gate(0);

    private final String noun;
    private Map<ThreadState, Integer> shares = Map.of();
    private WaitSet waitSet;
    private ThreadState owner;
    /** The first writer to wait for the readers. */
    private ThreadState queued;
    private int depth;
    /** Tells this hold from the last, so that a loop which let go meanwhile is not called idle. */
    private int turn;
    private List<StackTraceElement> takenAt = List.of();

    /** `noun` is what a deadlock's report puts before its name. */
    public Mutex(String noun) {
        this.noun = noun;
        gate.isLock = true;
    }

    static Mutex of(Object object) {
        if (object == null) {
            throw new NullPointerException("Cannot enter a synchronized block on null");
        }
        return Execution.current().monitors.computeIfAbsent(object, _ -> new Mutex(MONITOR));
    }

    public static WaitSet waitSetOf(Object object) {
        Mutex monitor = of(object);
        if (monitor.waitSet == null) {
            monitor.waitSet = new WaitSet(monitor, true);
        }
        return monitor.waitSet;
    }

    public static boolean holds(Object object) {
        return of(object).holds(false) > 0;
    }

    /** How often this thread holds it. */
    public int holds(boolean shared) {
        ThreadState me = ThreadState.current();
        return shared ? shares.getOrDefault(me, 0) : owner == me ? depth : 0;
    }

    public ThreadState owner() {
        gate.read();
        return owner;
    }

    public int sharedHolds() {
        gate.read();
        return shares.values().stream().mapToInt(count -> count).sum();
    }

    /** With no time to wait, it goes ahead of those who do. */
    public boolean lock(boolean shared, long nanos) {
        if (reenter(shared)) {
            return true;
        }
        Acquisition acquisition = new Acquisition(shared, nanos == 0, nanos);
        return acquire(acquisition, () -> acquisition.perform(nanos));
    }

    public boolean lockInterruptibly(boolean shared, long nanos) throws InterruptedException {
        if (holds(shared) > 0 && Threads.interrupted()) {
            throw new InterruptedException();
        }
        if (reenter(shared)) {
            return true;
        }
        Acquisition acquisition = new Acquisition(shared, false, nanos);
        boolean isTaken = acquire(acquisition, () -> acquisition.performUnlessInterrupted(nanos));
        acquisition.throwIfInterrupted();
        return isTaken;
    }

    public void unlock(boolean shared) {
        ThreadState me = ThreadState.current();
        int holds = holds(shared);
        if (holds == 0) {
            throw new IllegalMonitorStateException("current thread is not owner");
        }
        if (holds == 1) {
            Passage release = new Passage(gate, me.call, Action.RELEASE, null);
            release.subject = me.call.receiver;
            Execution.current().step(release);
            gate.set(gate.get() - (shared ? 1 : EXCLUSIVE));
        }
        if (shared) {
            shares.put(me, holds - 1);
            me.lockTurns -= gate.owner;
        } else if (--depth == 0) {
            owner = null;
            me.lockTurns -= turn;
        } else {
            me.lockTurns--;
        }
    }

    boolean isInUse() {
        return owner != null || waitSet != null && waitSet.hasWaiters();
    }

    /** Lets go however often it is held, and returns how often that was. */
    int surrender() {
        int holds = depth;
        owner.lockTurns -= holds - 1;
        depth = 1;
        unlock(false);
        return holds;
    }

    void regain(int holds) {
        lock(false, Gate.FOREVER);
        depth = holds;
        owner.lockTurns += holds - 1;
    }

    private boolean reenter(boolean shared) {
        ThreadState me = ThreadState.current();
        if (holds(shared) == 0) {
            return false;
        }
        if (shared) {
            shares.merge(me, 1, Integer::sum);
        } else {
            depth++;
        }
        me.lockTurns += shared ? gate.owner : 1;
        return true;
    }

    /** A writer may first take a step to join the queue. It leaves the queue however its wait ends. */
    private boolean acquire(Acquisition acquisition, BooleanSupplier perform) {
        ThreadState me = acquisition.thread;
        boolean isOpen = perform.getAsBoolean() && !acquisition.isInterrupted();
        if (isOpen && acquisition.joinsQueue()) {
            Tracer.describeLast("a writer waiting");
            queued = me;
            gate.set(gate.get() + QUEUED);
            isOpen = perform.getAsBoolean() && !acquisition.isInterrupted();
            queued = null;
            gate.set(gate.get() - QUEUED);
        }
        return isOpen && take(acquisition.isShared);
    }

    /** Of the gate's number, for a thread that does not hold this side. Null if it never waits. */
    private LongPredicate admits(boolean shared, boolean barges, long nanos) {
        ThreadState me = ThreadState.current();
        if (shared) {
            return owner == me ? null : state -> state < (barges ? EXCLUSIVE : QUEUED);
        }
        return state -> state == 0 || state == QUEUED || state < QUEUED && nanos > 0 && queued != me;
    }

    private boolean take(boolean shared) {
        Execution run = Execution.current();
        ThreadState me = run.thread;
        gate.set(gate.get() + (shared ? 1 : EXCLUSIVE));
        if (shared) {
            shares = shares.isEmpty() ? new HashMap<>() : shares;
            shares.put(me, 1);
            me.lockTurns += gate.owner;
        } else {
            owner = me;
            depth = 1;
            turn = run.nextNumber();
            me.lockTurns += turn;
            takenAt = run.tracer == null ? takenAt : run.tracer.stackOf(me);
        }
        return true;
    }
}
