package everypath.runtime;

import java.util.function.LongPredicate;

/** The steps in a thread's life: start, join, interrupt, sleep and park. */
public final class Threads {
    /** All that a thread does. */
    public interface Body {
        void run() throws Throwable;
    }

    private static final int MAX_THREADS = 2_000;

    private Threads() {}

    static void admit(Execution run, ThreadState thread, Body body) {
        run.scheduler.admit(thread, () -> {
            try {
                body.run();
            } catch (Throwable error) {
                Faults.fail(error);
            }
            Passage end = new Passage(thread.life, Site.END, Action.END, null);
            end.subject = thread.label;
            run.step(end);
            thread.life.set(ThreadState.ENDED);
            // The JVM now notifies the thread's monitor, so a wait on it may be no deadlock.
            Mutex monitor = run.monitors.get(thread.javaThread);
            run.hasStrangers |= monitor != null && monitor.isInUse();
        });
    }

    public static void start(ThreadState child, Body body) {
        Execution run = Execution.current();
        ThreadState me = run.thread;
        run.initialisation.mustBeObserved();
        if (run.scheduler.threads.size() >= MAX_THREADS) {
            run.cut(Limit.Kind.STEPS, "a run started more than 2,000 threads", null);
        }
        run.isAlone = false;
        Passage start = new Passage(child.life, me.call, Action.START, null);
        start.subject = child.label;
        run.step(start);
        if (child.life.get() != ThreadState.NEW) {
            throw new IllegalThreadStateException();
        }
        child.life.set(ThreadState.ALIVE);
        child.name = me.name + "." + ++me.children;
        child.startStep = me.lastStep;
        child.follows = me.lastStep;
        child.now = me.now;
        child.initialised.or(me.initialised);
        admit(run, child, body);
        run.scheduler.launch(child);
    }

    /** False if the time ran out first. */
    public static boolean join(ThreadState other, long nanos) throws InterruptedException {
        return join(other, nanos, life -> life != ThreadState.ALIVE);
    }

    /** As `join`, but it also waits for a thread that has yet to be started. */
    public static boolean awaitEnd(ThreadState other, long nanos) throws InterruptedException {
        return join(other, nanos, life -> life == ThreadState.ENDED);
    }

    public static boolean hasEnded(ThreadState thread) {
        return thread.life.read() == ThreadState.ENDED;
    }

    private static boolean join(ThreadState other, long nanos, LongPredicate isOver)
            throws InterruptedException {
        Execution run = Execution.current();
        ThreadState me = run.thread;
        Passage join = new Passage(other.life, me.call, Action.JOIN, isOver) {
            @Override
            boolean writes() {
                return false;
            }

            @Override
            String awaited() {
                return other.label + " to end";
            }

            @Override
            ThreadState holder() {
                return other;
            }
        };
        join.subject = other.label;
        if (!join.performUnlessInterrupted(nanos)) {
            throwIfInterrupted(me, null);
            return false;
        }
        me.joined.or(other.joined);
        me.initialised.or(other.initialised);
        if (me.number == 0 && me.joined.cardinality() == run.scheduler.threads.size()) {
            run.isAlone = true;
        }
        return true;
    }

    public static boolean isAlive(ThreadState thread) {
        boolean isAlive = thread.life.read() == ThreadState.ALIVE;
        Hooks.value(isAlive);
        return isAlive;
    }

    public static boolean hasStarted(ThreadState thread) {
        return thread.life.get() != ThreadState.NEW;
    }

    public static int aliveCount() {
        Execution run = Execution.current();
        run.thread.life.whole().read();
        int count = 0;
        for (ThreadState thread : run.scheduler.threads) {
            count += thread.life.get() == ThreadState.ALIVE ? 1 : 0;
        }
        Hooks.value(count);
        return count;
    }

    /** The name of its Thread.State. */
    public static String state(ThreadState thread) {
        long life = thread.life.read();
        if (life != ThreadState.ALIVE) {
            return life == ThreadState.NEW ? "NEW" : "TERMINATED";
        }
        Operation pending = thread.pending;
        if (pending == null) {
            return "RUNNABLE";
        }
        peek(Execution.current(), "asking whether a thread waits");
        if (pending.isReady() || pending instanceof SpinWait) {
            return "RUNNABLE";
        }
        if (pending.timer != null) {
            return "TIMED_WAITING";
        }
        return pending.awaited().startsWith(Mutex.MONITOR) ? "BLOCKED" : "WAITING";
    }

    /** Coming to a wait is no step, so the search cannot order it against this. */
    static void peek(Execution run, String what) {
        run.thread.clockReads++;
        if (!run.isAlone) {
            run.note(Limit.Kind.UNMODELLED, what + " was not tried at every moment" + Stacks.at(null));
        }
    }

    /** Reading or changing a name is no step, so a race on one is a limit. */
    public static void usesName(ThreadState thread, boolean writes) {
        Execution run = Execution.current();
        if (hasStarted(thread) && !run.isAlone) {
            thread.nameUsers.set(run.thread.number);
            thread.isRenamed |= writes;
            if (thread.isRenamed && thread.nameUsers.cardinality() > 1) {
                run.note(Limit.Kind.UNMODELLED, "a thread's name changes while others use it" + Stacks.at(null));
            }
        }
    }

    public static void interrupt(ThreadState thread) {
        thread.interrupt.write();
        thread.interrupt.set(1);
    }

    public static boolean isInterrupted(ThreadState thread) {
        boolean isSet = thread.interrupt.read() != 0;
        Hooks.value(isSet);
        return isSet;
    }

    /** Reads this thread's flag, and clears it. */
    public static boolean interrupted() {
        Gate flag = ThreadState.current().interrupt;
        boolean wasSet = flag.update(state -> state != 0) != 0;
        if (!wasSet) {
            Tracer.dropLast();
        }
        flag.set(0);
        return wasSet;
    }

    public static void sleep(long nanos) throws InterruptedException {
        Execution run = Execution.current();
        ThreadState me = run.thread;
        Operation sleep = new Operation(me.call, Action.TIMEOUT, me.interrupt.access(false)) {
            @Override
            boolean isReady() {
                return nanos <= 0 || me.interrupt.get() != 0;
            }
        };
        sleep.timer = nanos <= 0 ? null : run.clock.timer(me, nanos);
        run.step(sleep);
        throwIfInterrupted(me, "sleep interrupted");
    }

    public static void park(long nanos) {
        ThreadState me = ThreadState.current();
        Passage park = new Passage(me.permit, me.call, Action.WAIT, permit -> permit != 0) {
            @Override
            boolean writes() {
                return gate.get() != 0;
            }

            @Override
            String awaited() {
                return subject.startsWith("LockSupport") ? "an unpark" : subject + " to return";
            }
        };
        park.performUnlessInterrupted(nanos);
        me.permit.set(0);
    }

    public static void unpark(ThreadState thread) {
        if (hasStarted(thread) || isAlive(thread)) {
            thread.permit.update(permit -> permit == 0);
            thread.permit.set(1);
        }
    }

    /** The JVM may take any time to go down, so the other threads go on as daemons do. */
    public static void exit(int status) {
        Execution run = Execution.current();
        if (status != 0) {
            Faults.fail(new Faults.Exit(status));
        }
        run.initialisation.mustBeObserved();
        run.isExiting = true;
        run.halt();
    }

    private static void throwIfInterrupted(ThreadState me, String message) throws InterruptedException {
        if (me.interrupt.get() != 0) {
            interrupted();
            throw new InterruptedException(message);
        }
    }
}
