package everypath.probe;

import everypath.rewrite.Loader;
import everypath.runtime.Ending;
import everypath.runtime.Execution;
import everypath.runtime.Limit;
import everypath.runtime.Record;
import everypath.runtime.Stacks;
import java.lang.management.ManagementFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;

/** Watches for a run that is out of time, is blocked in the JDK, or has outlived its asker. */
final class Watchdog implements Runnable {
    private static final long TICK_MILLIS = 50;
    /** How long a run may be blocked, or may take to notice that its time is up. */
    private static final double TIMEOUT_NANOS = 2e9;
    /** A call that only polls now and then uses less time than this. */
    private static final long BUSY_NANOS = 1_000_000;

    private record Watched(Execution run, long began, double nanos, Loader loader, long loading) {}

    private final Thread runner;
    /** Told of a run that will not end by itself. */
    private final BiConsumer<Record, Loader> giveUp;
    private final long parent;
    private volatile Watched watched;
    /** What a thread of the JDK's own was stopped for, between two runs. */
    private Limit overdue;

    Watchdog(Thread runner, long parent, BiConsumer<Record, Loader> giveUp) {
        this.runner = runner;
        this.parent = parent;
        this.giveUp = giveUp;
    }

    synchronized void begin(Execution run, double seconds, Loader loader) {
        watched = new Watched(run, System.nanoTime(), seconds * 1e9, loader, loader.nanos);
        if (overdue != null) {
            abandon(watched, overdue);
        }
    }

    synchronized void end() {
        watched = null;
    }

    /**
     * Ends the run from within a call into the JDK, and never returns. An exception could be caught,
     * and the JDK may hold locks or be initialising a class, so the JVM ends too.
     */
    void stop(Limit limit) {
        synchronized (this) {
            if (watched == null) {
                overdue = limit;
            } else if (Thread.currentThread() == runner) {
                giveUp.accept(watched.run.cutHere(limit), watched.loader);
            } else {
                abandon(watched, limit);
            }
        }
        while (true) {
            LockSupport.park();
        }
    }

    @Override
    public void run() {
        long used = 0;
        long busyAt = 0;
        while (runner.isAlive()) {
            try {
                runner.join(TICK_MILLIS);
            } catch (InterruptedException unexpected) {
                return;
            }
            Watched now = watched;
            if (now == null) {
                continue;
            }
            long time = System.nanoTime();
            double late = time - now.began - (now.loader.nanos - now.loading) - now.nanos;
            if (late > 0) {
                now.run.expire();
            }
            // Asking for the parent or for CPU time loads many classes, so only a long run does it.
            boolean isYoung = time - now.began < TIMEOUT_NANOS / 2;
            if (!isYoung && ProcessHandle.current().parent().filter(it -> it.pid() != parent).isPresent()) {
                Runtime.getRuntime().halt(0);
            }
            if (isYoung || cpuTime() - used > BUSY_NANOS) {
                used = isYoung ? 0 : cpuTime();
                busyAt = time;
            }
            if (time - busyAt > TIMEOUT_NANOS / 2) {
                abandon(now, Limit.Kind.BLOCKED, "a call that is not modelled blocked for 2 s");
            } else if (late > TIMEOUT_NANOS) {
                abandon(now, Limit.Kind.TIME, "time ran out in the middle of a run");
            }
        }
    }

    private long cpuTime() {
        return ManagementFactory.getThreadMXBean().getThreadCpuTime(runner.threadId());
    }

    private void abandon(Watched stuck, Limit.Kind kind, String message) {
        abandon(stuck, new Limit(kind, message + Stacks.placeIn(runner.getStackTrace())));
    }

    /** The runner may still be adding to the run's record, so only its limits are reported. */
    private synchronized void abandon(Watched stuck, Limit limit) {
        if (watched == stuck) {
            Record record = new Record();
            record.ending = Ending.TRUNCATED;
            record.threads.add("0");
            record.limits.addAll(stuck.run.record.limits);
            record.limits.add(limit);
            giveUp.accept(record, stuck.loader);
        }
    }
}
