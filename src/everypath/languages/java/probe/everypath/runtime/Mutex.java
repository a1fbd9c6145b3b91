package everypath.runtime;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A reentrant lock: a monitor, a ReentrantLock, or both sides of a read-write lock. */
public final class Mutex {
    static final String MONITOR = "the monitor of";
    /** The gate counts the threads that share it, or is this. */
    private static final long EXCLUSIVE = 1L << 32;

    public final Gate gate = new Gate(0);

    private final String noun;
    private Map<Strand, Integer> shares = Map.of();
    private WaitSet waitSet;
    private Strand owner;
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
        Strand me = Strand.current();
        return shared ? shares.getOrDefault(me, 0) : owner == me ? depth : 0;
    }

    public Strand owner() {
        gate.read();
        return owner;
    }

    public int sharedHolds() {
        gate.read();
        return shares.values().stream().mapToInt(count -> count).sum();
    }

    public boolean lock(boolean shared, long nanos) {
        return reenter(shared) || acquisition(shared).perform(nanos) && take(shared);
    }

    public boolean lockInterruptibly(boolean shared, long nanos) throws InterruptedException {
        if (holds(shared) > 0 && Threads.interrupted()) {
            throw new InterruptedException();
        }
        return reenter(shared) || acquisition(shared).performInterruptibly(nanos) && take(shared);
    }

    public void unlock(boolean shared) {
        Strand me = Strand.current();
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
        Strand me = Strand.current();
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

    private Passage acquisition(boolean shared) {
        Strand me = Strand.current();
        long most = !shared ? 0 : owner == me ? Long.MAX_VALUE : EXCLUSIVE - 1;
        Passage passage = new Passage(gate, me.call, Action.ACQUIRE, state -> state <= most) {
            @Override
            String awaited() {
                return noun + " " + subject;
            }

            @Override
            Strand holder() {
                return owner != null ? owner : Execution.current().scheduler.strands.stream()
                        .filter(each -> shares.getOrDefault(each, 0) > 0)
                        .findFirst()
                        .orElse(null);
            }

            @Override
            List<StackTraceElement> heldSince() {
                return owner != null ? takenAt : List.of();
            }
        };
        passage.subject = me.call.receiver;
        return passage;
    }

    private boolean take(boolean shared) {
        Execution run = Execution.current();
        Strand me = run.strand;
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
