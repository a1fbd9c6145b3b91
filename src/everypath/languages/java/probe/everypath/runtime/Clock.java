package everypath.runtime;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Virtual time, in nanoseconds since the run began. It passes only when no thread can run. A timer
 * may also end early, as long as the run's early endings add up to no more than the slack.
 */
final class Clock {
    static final int MAX_EARLY_IN_A_ROW = 8;
    /** Timeouts that were worked out from clock readings differ by a few readings' length. */
    private static final long SAME_MOMENT = 50_000;
    private static final long LONGEST = 1_000_000_000_000_000_000L / 8;

    static final class Timer {
        long duration;
        long deadline;
        boolean isDue;
        /** Whether it could have ended early from the start, and so orders nothing. */
        boolean isOffered;
        /** If not: the steps that had to be over before time could pass. */
        List<Integer> barrier = List.of();
        /** Whether other early endings used up the slack that it needed. */
        boolean isDenied;
    }

    final List<Integer> earlySteps = new ArrayList<>();
    long idleTime;
    boolean wasCapped;

    private final double slack;
    /** When each object was last touched; null until some timer has ended. */
    private Map<Integer, Long> stamps;
    private long spent;
    private long readings;
    private long drift;

    Clock(double slackSeconds) {
        slack = slackSeconds * 1e9;
    }

    /** Each reading is later than the last, so that no measured interval is zero. */
    long read(ThreadState thread) {
        drift += ++readings < 10_000 ? 1_000 : 100_000;
        thread.clockReads++;
        return timeOf(thread) + drift;
    }

    long timeOf(ThreadState thread) {
        return Math.max(thread.now, idleTime);
    }

    Timer timer(ThreadState thread, long nanos) {
        Timer timer = new Timer();
        timer.duration = Math.min(nanos, LONGEST);
        timer.deadline = timeOf(thread) + timer.duration;
        timer.isOffered = affords(thread, timer);
        return timer;
    }

    boolean affords(ThreadState thread, Timer timer) {
        if (Double.isInfinite(slack)) {
            wasCapped |= thread.earlyInARow >= MAX_EARLY_IN_A_ROW;
            return thread.earlyInARow < MAX_EARLY_IN_A_ROW;
        }
        long cost = cost(timer);
        timer.isDenied |= cost <= slack && slack < cost + spent;
        return cost + spent <= slack;
    }

    /** No thread can run: go on to the earliest deadline. */
    void advance(List<Timer> timers, List<ThreadState> threads) {
        long earliest = Long.MAX_VALUE;
        for (Timer timer : timers) {
            earliest = Math.min(earliest, timer.deadline);
        }
        idleTime = Math.max(idleTime, earliest);
        List<Integer> barrier = new ArrayList<>();
        for (ThreadState thread : threads) {
            if (thread.lastStep >= 0) {
                barrier.add(thread.lastStep);
            }
        }
        for (Timer timer : timers) {
            timer.isDue = timer.deadline <= idleTime + SAME_MOMENT;
            if (!timer.isOffered && (timer.isDue || cost(timer) + spent <= slack)) {
                timer.isOffered = true;
                timer.barrier = barrier;
            }
        }
    }

    void expire(ThreadState thread, Timer timer, int step) {
        if (!timer.isDue) {
            spent += cost(timer);
            earlySteps.add(step);
        }
        thread.earlyInARow = timer.isDue ? 0 : thread.earlyInARow + 1;
        thread.now = timer.deadline;
        thread.sleeps++;
        if (stamps == null) {
            stamps = new HashMap<>();
        }
    }

    /** Raises a thread's time along happens-before. */
    void carry(ThreadState thread, List<Access> accesses) {
        if (stamps != null) {
            for (Access access : accesses) {
                thread.now = stamps.merge(access.owner(), thread.now, Math::max);
            }
        }
    }

    private long cost(Timer timer) {
        return Math.min(timer.duration, timer.deadline - idleTime);
    }
}
