package everypath.probe;

import everypath.rewrite.Loader;
import everypath.runtime.Execution;
import everypath.runtime.Limit;
import everypath.runtime.Stacks;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Watches for a run that is out of time, is blocked in the JDK, or has outlived its asker. */
final class Watchdog implements Runnable {
    private static final long TICK_MILLIS = 50;
    /** How long a run may be blocked, or may take to notice that its time is up. */
    private static final double PATIENCE = 2e9;
    /** A call that only polls now and then uses less time than this. */
    private static final long BUSY_NANOS = 1_000_000;

    private record Watched(Execution run, long began, double nanos, Loader loader, long loading) {}

    private final Thread runner;
    /** Told of a run that will not end by itself. */
    private final Consumer<List<Limit>> giveUp;
    private final long parent;
    private volatile Watched watched;

    Watchdog(Thread runner, long parent, Consumer<List<Limit>> giveUp) {
        this.runner = runner;
        this.parent = parent;
        this.giveUp = giveUp;
    }

    void begin(Execution run, double seconds, Loader loader) {
        watched = new Watched(run, System.nanoTime(), seconds * 1e9, loader, loader.nanos);
    }

    synchronized void end() {
        watched = null;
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
            boolean isYoung = time - now.began < PATIENCE / 2;
            if (!isYoung && ProcessHandle.current().parent().filter(it -> it.pid() != parent).isPresent()) {
                Runtime.getRuntime().halt(0);
            }
            if (isYoung || cpuTime() - used > BUSY_NANOS) {
                used = isYoung ? 0 : cpuTime();
                busyAt = time;
            }
            if (time - busyAt > PATIENCE / 2) {
                abandon(now, Limit.Kind.BLOCKED, "a call that is not modelled blocked for 2 s");
            } else if (late > PATIENCE) {
                abandon(now, Limit.Kind.TIME, "time ran out in the middle of a run");
            }
        }
    }

    private long cpuTime() {
        return ManagementFactory.getThreadMXBean().getThreadCpuTime(runner.threadId());
    }

    private synchronized void abandon(Watched stuck, Limit.Kind kind, String message) {
        if (watched == stuck) {
            List<Limit> limits = new ArrayList<>(stuck.run.record.limits);
            limits.add(new Limit(kind, message + Stacks.placeIn(runner.getStackTrace())));
            giveUp.accept(limits);
        }
    }
}
