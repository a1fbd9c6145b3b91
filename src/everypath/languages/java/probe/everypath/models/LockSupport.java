package everypath.models;

import everypath.runtime.Gate;
import everypath.runtime.Threads;

/** Parking. It never returns spuriously. */
public final class LockSupport {
    private LockSupport() {}

    public static void park() { Threads.park(Gate.FOREVER); }
    public static void park(Object blocker) { park(); }
    public static void parkNanos(Object blocker, long nanos) { parkNanos(nanos); }
    public static void parkUntil(Object blocker, long millis) { parkUntil(millis); }
    public static void parkUntil(long millis) { Threads.park((millis - Natives.currentTimeMillis()) * 1_000_000); }
    public static void setCurrentBlocker(Object blocker) {}

    public static void parkNanos(long nanos) {
        if (nanos > 0) {
            Threads.park(nanos);
        }
    }

    public static void unpark(Thread thread) {
        if (thread != null) {
            Threads.unpark(thread.threadState);
        }
    }
}
