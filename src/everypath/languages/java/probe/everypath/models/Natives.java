package everypath.models;

import everypath.runtime.Calls;
import everypath.runtime.Gate;
import everypath.runtime.Handles;
import everypath.runtime.Hooks;
import everypath.runtime.Limit;
import everypath.runtime.Mutex;
import everypath.runtime.Stacks;
import everypath.runtime.Surroundings;
import everypath.runtime.Taints;
import everypath.runtime.Threads;
import java.lang.ref.Cleaner;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Collection;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** What is called in place of single methods of the JDK's. A receiver is the first argument. */
public final class Natives {
    /** Every run begins on 1 January 2026, on every machine. */
    private static final long EPOCH_MILLIS = 1_767_225_600_000L;
    private static final int PROCESSORS = 2;
    private static final String HOMES =
            "java.lang. java.util. java.util.concurrent. java.util.concurrent.atomic. java.util.concurrent.locks.";

    private Natives() {}

    public static void monitorWait(Object monitor) throws InterruptedException {
        Mutex.waitSetOf(monitor).await(Gate.FOREVER);
    }

    public static void monitorWait(Object monitor, long millis) throws InterruptedException {
        monitorWait(monitor, millis, 0);
    }

    public static void monitorWait(Object monitor, long millis, int nanos) throws InterruptedException {
        long whole = nanosOf(millis, nanos);
        Mutex.waitSetOf(monitor).await(whole == 0 ? Gate.FOREVER : whole);
    }

    public static void monitorNotify(Object monitor) { Mutex.waitSetOf(monitor).wake(false); }
    public static void monitorNotifyAll(Object monitor) { Mutex.waitSetOf(monitor).wake(true); }

    public static int hashOf(Object object) {
        if (object instanceof Integer number) {
            return number.intValue();
        }
        if (object instanceof Long number) {
            return (int) (number.longValue() ^ number.longValue() >>> 32);
        }
        if (object instanceof Enum<?> constant) {
            return constant.name().hashCode() | 1;
        }
        Taints.pin(object);
        if (!Hooks.hasOwnHash(object)) {
            return Hooks.identity(object);
        }
        Calls.compared(object, null);
        return object.hashCode();
    }

    public static int hashOrZero(Object object) { return object == null ? 0 : hashOf(object); }
    public static int identityHashCode(Object object) { return Hooks.identity(object); }

    public static boolean areEqual(Object a, Object b) {
        if (a == b || a == null) {
            return a == b;
        }
        if (Hooks.hasOwnHash(a)) {
            Calls.compared(a, b);
        }
        return a.equals(b);
    }

    public static long nanoTime() { return 1_000_000_000L + Surroundings.nanoTime(); }
    public static long currentTimeMillis() { return EPOCH_MILLIS + Surroundings.nanoTime() / 1_000_000; }
    public static Clock systemUtc() { return clockIn(ZoneOffset.UTC); }
    public static Clock systemDefaultZone() { return clockIn(ZoneId.systemDefault()); }

    public static Clock clockIn(ZoneId zone) {
        return new Clock() {
            @Override public ZoneId getZone() { return zone; }
            @Override public Clock withZone(ZoneId other) { return clockIn(other); }

            @Override
            public Instant instant() {
                return Instant.ofEpochMilli(EPOCH_MILLIS).plusNanos(Surroundings.nanoTime());
            }
        };
    }

    public static void sleep(TimeUnit unit, long time) throws InterruptedException {
        if (time > 0) {
            Threads.sleep(unit.toNanos(time));
        }
    }

    public static void timedWait(TimeUnit unit, Object monitor, long time) throws InterruptedException {
        if (time > 0) {
            Mutex.waitSetOf(monitor).await(unit.toNanos(time));
        }
    }

    public static void timedJoin(TimeUnit unit, Thread thread, long time) throws InterruptedException {
        if (time > 0) {
            Threads.join(thread.threadState, unit.toNanos(time));
        }
    }

    public static void exit(int status) { Threads.exit(status); }
    public static void exit(Runtime runtime, int status) { Threads.exit(status); }
    public static int availableProcessors(Runtime runtime) { return PROCESSORS; }

    /** What the JDK's own classes are told, so that they do not spin before they wait. */
    public static int oneProcessor(Runtime runtime) { return 1; }

    public static void addShutdownHook(Runtime runtime, Thread hook) {
        Surroundings.limit(Limit.Kind.UNMODELLED, "a shutdown hook was not run");
    }

    public static Class<?> forName(String name) throws ClassNotFoundException {
        return forName(name, true, Natives.class.getClassLoader());
    }

    public static Class<?> forName(String name, boolean initialises, ClassLoader loader)
            throws ClassNotFoundException {
        Class<?> type = Class.forName(name, initialises, loader);
        if (initialises) {
            Handles.initialise(type);
        }
        return type;
    }

    /** A stand-in goes by the name of the class that it stands in for. */
    public static String nameOf(Class<?> type) {
        String name = Stacks.plain(type.getName());
        for (String home : type.getName().startsWith(Stacks.MODELS) ? HOMES.split(" ") : new String[0]) {
            if (Class.forName(Object.class.getModule(), home + name) != null) {
                return home + name;
            }
        }
        return name;
    }

    /** Nothing is collected during a run, so the action runs only if it is asked to. */
    public static Cleaner.Cleanable register(Cleaner cleaner, Object object, Runnable action) {
        Gate done = new Gate(0);
        return () -> {
            if (done.write() == 0) {
                done.set(1);
                action.run();
            }
        };
    }

    public static long seed() {
        Surroundings.limit(Limit.Kind.RANDOM, "a random draw was too wide to try in full");
        return Surroundings.randomBits();
    }

    public static double random() { return (seed() >>> 11) * 0x1.0p-53; }

    public static UUID randomUuid() {
        return new UUID(seed() & ~0xF000L | 0x4000L, seed() >>> 2 | Long.MIN_VALUE);
    }

    public static <E> Stream<E> parallelStream(Collection<E> items) {
        Surroundings.limit(Limit.Kind.UNMODELLED, "parallel streams are run in one thread");
        return items.stream();
    }

    /** A switch on patterns: the first label from `start` on that the value matches. */
    public static int firstMatch(Object value, int start, Object[] labels) {
        if (value == null) {
            return -1;
        }
        int index = start;
        while (index < labels.length && !matches(value, labels[index])) {
            index++;
        }
        return index;
    }

    static long nanosOf(long millis, int nanos) {
        if (millis < 0 || nanos < 0 || nanos > 999_999) {
            throw new IllegalArgumentException("timeout value is negative, or out of range");
        }
        return Math.min(TimeUnit.MILLISECONDS.toNanos(millis), Long.MAX_VALUE - nanos) + nanos;
    }

    /** The value without its shadow, for a test that the scheduler is to make. It is pinned. */
    static long plain(long value) {
        return Long.reverse(Long.reverse(value));
    }

    private static boolean matches(Object value, Object label) {
        if (label instanceof Class<?> type) {
            return type.isInstance(value);
        }
        if (label instanceof Enum.EnumDesc<?> wanted) {
            return value instanceof Enum<?> constant && constant.name().equals(wanted.constantName())
                    && constant.getDeclaringClass().descriptorString()
                            .equals(wanted.constantType().descriptorString());
        }
        if (label instanceof Integer wanted) {
            return value instanceof Number number && number.intValue() == wanted
                    || value instanceof Character letter && letter.charValue() == wanted;
        }
        return label.equals(value instanceof Enum<?> constant ? constant.name() : value);
    }
}
