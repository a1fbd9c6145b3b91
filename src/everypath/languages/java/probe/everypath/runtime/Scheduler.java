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

    final List<ThreadState> strands = new ArrayList<>();
    final SchedulingStrategy steering;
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
        steering = new SchedulingStrategy(run.plan, strands, steps);
    }

    void admit(ThreadState strand, Runnable body) {
        strand.number = strands.size();
        strand.joined.set(strand.number);
        strands.add(strand);
        run.record.threads.add(strand.name);
        unfinished += strand.isDaemon ? 0 : 1;
        Runnable life = () -> {
            body.run();
            unfinished -= strand.isDaemon ? 0 : 1;
            run.strand = successor(strand);
        };
        strand.continuation = new Continuation(SCOPE, life) {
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
            run.strand.continuation.run();
        }
    }

    /** Runs a new thread up to its first step. */
    void launch(ThreadState child) {
        child.starter = run.strand;
        switchTo(child);
    }

    /** Lets the next thread run. Returns when this one's pending operation is picked. */
    void pause() {
        ThreadState me = run.strand;
        ThreadState next = successor(me);
        if (next != me || run.isOver) {
            switchTo(next);
        }
    }

    void switchTo(ThreadState next) {
        run.strand = next;
        Continuation.yield(SCOPE);
    }

    Step describe(ThreadState strand) {
        Operation operation = strand.pending;
        Step step = new Step(strand.number, operation.site, operation.accesses());
        if (strand.lastStep < 0 && strand.startStep >= 0) {
            step.after.add(strand.startStep);
        }
        operation.relate(step);
        if (operation.timer != null && !operation.isReady()) {
            step.after.addAll(operation.timer.barrier);
        }
        if (operation.timer != null && operation.timer.isDenied) {
            step.rivals.addAll(run.clock.earlySteps);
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
        take(strands.get(number), enabled, early);
        return strands.get(number);
    }

    /** The thread for the next step; or -1, and the run has ended. */
    private int pick(BitSet enabled, BitSet early) {
        int[] schedule = run.plan.schedule();
        int index = steps.size();
        if (index < schedule.length) {
            if (schedule[index] < 0 || !enabled.get(schedule[index])) {
                run.end(Ending.DIVERGED);
                return -1;
            }
            if (index == schedule.length - 1) {
                putToSleep(enabled);
            }
            return schedule[index];
        }
        BitSet awake = asleep.isEmpty() ? enabled : (BitSet) enabled.clone();
        awake.andNot(asleep);
        if (awake.isEmpty()) {
            run.end(enabled.isEmpty() ? Standstill.judge(run) : Ending.SLEEP_BLOCKED);
            return -1;
        }
        return steering.pick(awake, early);
    }

    /** Finds who can go, and who can only by ending a timer early. Passes time if nobody can. */
    private void survey(BitSet enabled, BitSet early) {
        List<ThreadState> timed = new ArrayList<>(0);
        boolean mayPassTime = unfinished > 0 && !run.isExiting;
        for (ThreadState strand : strands) {
            Operation pending = strand.pending;
            mayPassTime &= !strand.isStopped;
            if (pending == null) {
                continue;
            }
            if (pending.isReady() || pending.timer != null && pending.timer.isDue) {
                enabled.set(strand.number);
            } else if (pending.timer != null) {
                timed.add(strand);
            }
        }
        if (enabled.isEmpty() && mayPassTime && !timed.isEmpty()) {
            passTime(timed);
        }
        for (ThreadState strand : timed) {
            if (strand.pending.timer.isDue) {
                enabled.set(strand.number);
            } else if (run.clock.affords(strand, strand.pending.timer)) {
                early.set(strand.number);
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
        run.clock.advance(timed.stream().map(strand -> strand.pending.timer).toList(), strands);
    }

    private void putToSleep(BitSet enabled) {
        asleep.or(run.plan.asleep());
        asleep.and(enabled);
        for (int n = asleep.nextSetBit(0); n >= 0; n = asleep.nextSetBit(n + 1)) {
            strands.get(n).intended = strands.get(n).pending.accesses();
        }
    }

    private void wakeSleepers(BitSet enabled) {
        asleep.and(enabled);
        for (int n = asleep.nextSetBit(0); n >= 0; n = asleep.nextSetBit(n + 1)) {
            if (Access.conflict(strands.get(n).intended, steps.getLast().accesses)) {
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

    private void take(ThreadState strand, BitSet enabled, BitSet early) {
        Operation operation = strand.pending;
        Step step = describe(strand);
        step.enabled = enabled;
        step.early = early;
        step.asleep = asleep.isEmpty() ? step.asleep : (BitSet) asleep.clone();
        int index = steps.size();
        steps.add(step);
        strand.lastStep = index;
        strand.follows = index;
        strand.pending = null;
        strand.roundsSinceStep = 0;
        if (!strand.isDaemon) {
            daemonTicks = 0;
        }
        if (operation.timer != null && operation.isReady()) {
            strand.earlyInARow = 0;
        } else if (operation.timer != null) {
            run.clock.expire(strand, operation.timer, index);
        }
        operation.taken(index);
        run.clock.carry(strand, step.accesses);
    }
}
