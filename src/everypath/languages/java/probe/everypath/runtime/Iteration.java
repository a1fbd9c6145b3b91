package everypath.runtime;

import java.util.Arrays;

/**
 * Turns a busy-wait loop into a wait. If a whole iteration left the loop's variables as they were and
 * changed nothing, the next can differ only if another thread writes something that this one read.
 */
public final class Iteration {
    /** A loop that takes no step for this many iterations may wait for a thread that has had no turn. */
    private static final int MAX_ITERATIONS_WITHOUT_STEP = 1_000;
    /** A loop that polls the clock waits this many nanoseconds, and then ever longer. */
    private static final long FIRST_POLL = 1_000_000;
    private static final long LONGEST_POLL = 100_000_000;

    // Where the iteration began.
    int logLength;
    int stepCount;
    private long effects = -1;
    private long reads;
    private long lockTurns;
    private int clockReads;
    private int sleeps;

    private long[] numbers = new long[2];
    private Object[] objects = {};
    private int kept;
    private boolean hasChanged;
    private int idleRounds;

    /** At the top of a loop. It is followed by `keep` for each variable, and then by `end`. */
    public static Iteration begin(Iteration last) {
        Iteration iteration = last == null ? new Iteration() : last;
        iteration.kept = 0;
        iteration.hasChanged = false;
        return iteration;
    }

    public Iteration keep(long value) {
        if (kept >= numbers.length) {
            numbers = Arrays.copyOf(numbers, 2 * kept);
        }
        hasChanged |= numbers[kept] != value;
        numbers[kept++] = value;
        return this;
    }

    public Iteration keep(double value) {
        return keep(Double.doubleToRawLongBits(value));
    }

    public Iteration keep(Object value) {
        if (kept >= objects.length) {
            objects = Arrays.copyOf(objects, kept + 2);
        }
        hasChanged |= objects[kept] != value;
        objects[kept++] = value;
        return this;
    }

    public void end(int site) {
        Execution run = Execution.current();
        ThreadState me = run.thread;
        tick();
        if (!hasChanged && effects == me.effects && lockTurns == me.lockTurns) {
            await(run, run.image.sites.get(site));
            idleRounds++;
        } else {
            idleRounds = 0;
        }
        effects = me.effects;
        reads = me.reads;
        lockTurns = me.lockTurns;
        clockReads = me.clockReads;
        sleeps = me.sleeps;
        logLength = run.log.entries.size();
        stepCount = run.record.steps.size();
    }

    /** All that is done for a loop whose variables are not known. */
    public static void tick() {
        Execution run = Execution.current();
        if (!run.burnFuel()) {
            run.stop(Ending.TRUNCATED);
        }
        boolean isShared = !run.isAlone && !run.initialisation.isUnobserved();
        if (isShared && ++run.thread.iterationsSinceStep > MAX_ITERATIONS_WITHOUT_STEP) {
            run.scheduler.strategy.endTurn();
            run.step(new Operation(Site.LONG_LOOP, Action.WAIT));
            Tracer.dropLast();
        }
    }

    private void await(Execution run, Site site) {
        ThreadState me = run.thread;
        boolean polls = clockReads != me.clockReads;
        if (polls && sleeps != me.sleeps) {
            return;
        }
        SpinWait spin = new SpinWait(run, site, this, reads == me.reads);
        if (polls) {
            long nanos = Math.min(FIRST_POLL << Math.min(idleRounds, 10), LONGEST_POLL);
            spin.timer = run.clock.timer(me, nanos);
        }
        run.step(spin);
    }
}
