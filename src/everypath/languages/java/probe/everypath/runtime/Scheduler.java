package everypath.runtime;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import jdk.internal.vm.Continuation;
import jdk.internal.vm.ContinuationScope;

/**
 * Decides which thread takes each step, and records the steps. Threads are continuations on one
 * real thread. The one that comes to a scheduling point picks the next, and just goes on if that is
 * itself. When a run ends they are dropped where they stand, so no `finally` block runs.
 */
final class Scheduler {
    private static final ContinuationScope SCOPE = new ContinuationScope("everypath");
    /** How long daemons may go on alone: in steps at the end, and in ticks while others wait. */
    private static final int MAX_DAEMON_STEPS = 2_000;
    private static final int MAX_DAEMON_TICKS = 1_000;

    final List<ThreadState> threads = new ArrayList<>();
    final SchedulingStrategy strategy;
    /** The threads that keep the JVM alive. */
    int unfinished;

    private final Execution run;
    private final List<Step> steps;
    private final BitSet asleep = new BitSet();
    private int daemonSteps;
    private int daemonTicks;

    Scheduler(Execution run) {
        this.run = run;
        steps = run.record.steps;
        strategy = new SchedulingStrategy(run.plan, threads, steps);
    }

    void admit(ThreadState thread, Runnable body) {
        thread.number = threads.size();
        thread.joined.set(thread.number);
        threads.add(thread);
        run.record.threads.add(thread.name);
        unfinished += thread.isDaemon ? 0 : 1;
        Runnable life = () -> {
            body.run();
            unfinished -= thread.isDaemon ? 0 : 1;
            run.thread = successor(thread);
        };
        thread.continuation = new Continuation(SCOPE, life) {
            @Override
            protected void onPinned(Pinned reason) {
                run.unmodelled("a switch of threads inside a call from native code");
                run.end(Ending.TRUNCATED);
                throw new Execution.RunAborted();
            }
        };
    }

    void runAll() {
        while (!run.isOver) {
            run.thread.continuation.run();
        }
    }

    /** Runs a new thread up to its first step. */
    void launch(ThreadState child) {
        child.starter = run.thread;
        switchTo(child);
    }

    /** Lets the next thread run. Returns when this one's pending operation is picked. */
    void pause() {
        ThreadState me = run.thread;
        ThreadState next = successor(me);
        if (next != me || run.isOver) {
            switchTo(next);
        }
    }

    void switchTo(ThreadState next) {
        run.thread = next;
        Continuation.yield(SCOPE);
    }

    Step describe(ThreadState thread) {
        Operation operation = thread.pending;
        Step step = new Step(thread.number, operation.site, operation.accesses());
        if (thread.lastStep < 0 && thread.startStep >= 0) {
            step.enabledBy.add(thread.startStep);
        }
        operation.relate(step);
        if (operation.timer != null && !operation.isReady()) {
            step.enabledBy.addAll(operation.timer.barrier);
        }
        if (operation.timer != null && operation.timer.isDenied) {
            step.racesWith.addAll(run.clock.earlySteps);
        }
        return step;
    }

    private ThreadState successor(ThreadState me) {
        if (me.starter != null) {
            ThreadState starter = me.starter;
            me.starter = null;
            return starter;
        }
        BitSet enabled = new BitSet();
        BitSet early = new BitSet();
        survey(enabled, early);
        wakeSleepers(enabled);
        if (run.isOver || !hasFuel()) {
            return me;
        }
        int number = pick(enabled, early);
        if (number < 0) {
            return me;
        }
        take(threads.get(number), enabled, early);
        return threads.get(number);
    }

    /** The thread for the next step; or -1, and the run has ended. */
    private int pick(BitSet enabled, BitSet early) {
        int[] prefix = run.plan.prefix();
        int index = steps.size();
        if (index < prefix.length) {
            if (prefix[index] < 0 || !enabled.get(prefix[index])) {
                run.end(Ending.DIVERGED);
                return -1;
            }
            if (index == prefix.length - 1) {
                putToSleep(enabled);
            }
            return prefix[index];
        }
        BitSet awake = asleep.isEmpty() ? enabled : (BitSet) enabled.clone();
        awake.andNot(asleep);
        if (awake.isEmpty()) {
            run.end(enabled.isEmpty() ? NoThreadEnabled.judge(run) : Ending.SLEEP_BLOCKED);
            return -1;
        }
        return strategy.pick(awake, early);
    }

    /** Finds who can go, and who can only by ending a timer early. Passes time if nobody can. */
    private void survey(BitSet enabled, BitSet early) {
        List<ThreadState> timed = new ArrayList<>(0);
        boolean mayPassTime = unfinished > 0 && !run.isExiting;
        for (ThreadState thread : threads) {
            Operation pending = thread.pending;
            mayPassTime &= !thread.isStopped;
            if (pending == null) {
                continue;
            }
            if (pending.isReady() || pending.timer != null && pending.timer.isDue) {
                enabled.set(thread.number);
            } else if (pending.timer != null) {
                timed.add(thread);
            }
        }
        if (enabled.isEmpty() && mayPassTime && !timed.isEmpty()) {
            passTime(timed);
        }
        for (ThreadState thread : timed) {
            if (thread.pending.timer.isDue) {
                enabled.set(thread.number);
            } else if (run.clock.affords(thread, thread.pending.timer)) {
                early.set(thread.number);
            }
        }
        enabled.or(early);
    }

    private void passTime(List<ThreadState> timed) {
        if (timed.stream().allMatch(s -> s.isDaemon) && ++daemonTicks > MAX_DAEMON_TICKS) {
            run.note(Limit.Kind.TIMEOUTS,
                    "a daemon thread kept ticking while the others waited, perhaps for ever");
            run.end(Ending.TRUNCATED);
        }
        run.clock.advance(timed.stream().map(thread -> thread.pending.timer).toList(), threads);
    }

    private void putToSleep(BitSet enabled) {
        asleep.or(run.plan.asleep());
        asleep.and(enabled);
        for (int n = asleep.nextSetBit(0); n >= 0; n = asleep.nextSetBit(n + 1)) {
            threads.get(n).intended = threads.get(n).pending.accesses();
        }
    }

    private void wakeSleepers(BitSet enabled) {
        asleep.and(enabled);
        for (int n = asleep.nextSetBit(0); n >= 0; n = asleep.nextSetBit(n + 1)) {
            if (Access.conflict(threads.get(n).intended, steps.getLast().accesses)) {
                asleep.clear(n);
            }
        }
    }

    private boolean hasFuel() {
        if (!run.burnFuel()) {
            run.end(Ending.TRUNCATED);
        } else if ((unfinished == 0 || run.isExiting) && ++daemonSteps > MAX_DAEMON_STEPS) {
            run.note(Limit.Kind.TIMEOUTS, "a thread never came to rest after the program's end");
            run.end(Ending.COMPLETE);
        }
        return !run.isOver;
    }

    private void take(ThreadState thread, BitSet enabled, BitSet early) {
        Operation operation = thread.pending;
        Step step = describe(thread);
        step.enabled = enabled;
        step.early = early;
        step.asleep = asleep.isEmpty() ? step.asleep : (BitSet) asleep.clone();
        int index = steps.size();
        steps.add(step);
        thread.lastStep = index;
        thread.follows = index;
        thread.pending = null;
        thread.iterationsSinceStep = 0;
        if (!thread.isDaemon) {
            daemonTicks = 0;
        }
        if (operation.timer != null && operation.isReady()) {
            thread.earlyInARow = 0;
        } else if (operation.timer != null) {
            run.clock.expire(thread, operation.timer, index);
        }
        operation.taken(index);
        run.clock.carry(thread, step.accesses);
    }
}
