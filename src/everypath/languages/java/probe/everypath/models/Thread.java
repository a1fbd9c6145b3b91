package everypath.models;

import everypath.runtime.Faults;
import everypath.runtime.Gate;
import everypath.runtime.Mutex;
import everypath.runtime.ThreadState;
import everypath.runtime.Threads;
import java.time.Duration;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** java.lang.Thread. */
public class Thread implements Runnable {
    public static final int NORM_PRIORITY = 5;

    /** As in the JDK. */
    public enum State { NEW, RUNNABLE, BLOCKED, WAITING, TIMED_WAITING, TERMINATED }

    /** A program that sets one expects the exception, so that is no failure. */
    public interface UncaughtExceptionHandler {
        void uncaughtException(Thread thread, Throwable error);
    }

    /** As in the JDK. */
    public interface Builder {
        Builder name(String name);
        Builder name(String prefix, long start);
        Builder uncaughtExceptionHandler(UncaughtExceptionHandler handler);
        Thread unstarted(Runnable task);
        Thread start(Runnable task);
        ThreadFactory factory();

        /** As in the JDK. */
        interface OfVirtual extends Builder {
            @Override OfVirtual name(String name);
            @Override OfVirtual name(String prefix, long start);
            @Override OfVirtual uncaughtExceptionHandler(UncaughtExceptionHandler handler);
        }

        /** As in the JDK. */
        interface OfPlatform extends Builder {
            @Override OfPlatform name(String name);
            @Override OfPlatform name(String prefix, long start);
            @Override OfPlatform uncaughtExceptionHandler(UncaughtExceptionHandler handler);
            OfPlatform daemon();
            OfPlatform daemon(boolean on);
            OfPlatform priority(int priority);
        }
    }

    private static int unnamed;
    private static long lastId = 1;
    private static UncaughtExceptionHandler defaultHandler;

    final ThreadState threadState;
    final Map<ThreadLocal<?>, Object> locals = new IdentityHashMap<>();
    boolean isVirtual;

    private final Runnable task;
    private final long id;
    private String name;
    private int priority = NORM_PRIORITY;
    private UncaughtExceptionHandler handler;
    private ClassLoader loader = Thread.class.getClassLoader();

    public Thread() { this((Runnable) null); }
    public Thread(Runnable task) { this(task, "Thread-" + unnamed++); }
    public Thread(String name) { this((Runnable) null, name); }
    public Thread(ThreadGroup group, Runnable task) { this(task); }
    public Thread(ThreadGroup group, String name) { this(name); }
    public Thread(ThreadGroup group, Runnable task, String name) { this(task, name); }
    public Thread(ThreadGroup group, Runnable task, String name, long stack) { this(task, name); }

    public Thread(ThreadGroup group, Runnable task, String name, long stack, boolean inherits) {
        this(task, name);
        locals.keySet().removeIf(_ -> !inherits);
    }

    public Thread(Runnable task, String name) {
        this(new ThreadState(), ++lastId, task, Objects.requireNonNull(name));
        Thread parent = currentThread();
        threadState.isDaemon = parent.threadState.isDaemon;
        for (ThreadLocal<?> local : parent.locals.keySet()) {
            if (local instanceof InheritableThreadLocal<?> inherited) {
                locals.put(local, inherited.forChild());
            }
        }
    }

    @SuppressWarnings("this-escape")
    private Thread(ThreadState threadState, long id, Runnable task, String name) {
        this.threadState = threadState;
        this.id = id;
        this.task = task;
        threadState.javaThread = this;
        rename(name);
    }

    public static Thread currentThread() {
        ThreadState me = ThreadState.current();
        return me.javaThread != null ? (Thread) me.javaThread : new Thread(me, 1, null, "main");
    }

    public static Builder.OfVirtual ofVirtual() { return new ThreadBuilder(true); }
    public static Builder.OfPlatform ofPlatform() { return new ThreadBuilder(false); }
    public static Thread startVirtualThread(Runnable task) { return ofVirtual().start(task); }

    public static void yield() {}
    public static void onSpinWait() {}
    public static void dumpStack() {}
    public static boolean interrupted() { return Threads.interrupted(); }
    public static boolean holdsLock(Object object) { return Mutex.holds(object); }
    public static int activeCount() { return Threads.aliveCount(); }
    public static void sleep(long millis) throws InterruptedException { sleep(millis, 0); }

    public static void sleep(long millis, int nanos) throws InterruptedException {
        Threads.sleep(Natives.nanosOf(millis, nanos));
    }

    public static void sleep(Duration duration) throws InterruptedException {
        Threads.sleep(TimeUnit.NANOSECONDS.convert(duration));
    }

    public static UncaughtExceptionHandler getDefaultUncaughtExceptionHandler() { return defaultHandler; }
    public static void setDefaultUncaughtExceptionHandler(UncaughtExceptionHandler h) { defaultHandler = h; }

    /** Deals with what a thread did not catch. */
    public static void report(Throwable error) {
        Faults.inspect(error);
        Thread me = currentThread();
        UncaughtExceptionHandler chosen = me.handler != null ? me.handler : defaultHandler;
        if (chosen == null) {
            Faults.fail(error);
        } else {
            chosen.uncaughtException(me, error);
        }
    }

    public void start() {
        Threads.start(threadState, () -> {
            try {
                run();
            } catch (Throwable error) {
                report(error);
            }
        });
    }

    @Override
    public void run() {
        if (task != null) {
            task.run();
        }
    }

    public final void join() throws InterruptedException { join(0); }
    public final void join(long millis) throws InterruptedException { join(millis, 0); }

    public final void join(long millis, int nanos) throws InterruptedException {
        long whole = Natives.nanosOf(millis, nanos);
        Threads.join(threadState, whole == 0 ? Gate.FOREVER : whole);
    }

    public final boolean join(Duration duration) throws InterruptedException {
        return Threads.join(threadState, TimeUnit.NANOSECONDS.convert(duration));
    }

    public void interrupt() { Threads.interrupt(threadState); }
    public boolean isInterrupted() { return Threads.isInterrupted(threadState); }
    public final boolean isAlive() { return Threads.isAlive(threadState); }
    public State getState() { return State.valueOf(Threads.state(threadState)); }
    public final boolean isVirtual() { return isVirtual; }
    public final boolean isDaemon() { return threadState.isDaemon; }

    public final void setDaemon(boolean on) {
        if (Threads.hasStarted(threadState) && isAlive()) {
            throw new IllegalThreadStateException();
        }
        threadState.isDaemon = on;
    }

    public final String getName() {
        Threads.usesName(threadState, false);
        return name;
    }

    public final void setName(String name) {
        Threads.usesName(threadState, true);
        rename(name);
    }

    private void rename(String name) {
        ThreadState.current().noteEffect();
        this.name = name;
        threadState.label = name.isEmpty() ? "virtual-" + id : name;
    }

    public long getId() { return id; }
    public final long threadId() { return id; }
    public final int getPriority() { return priority; }
    public final void setPriority(int priority) { this.priority = priority; }
    public final ThreadGroup getThreadGroup() { return java.lang.Thread.currentThread().getThreadGroup(); }
    public ClassLoader getContextClassLoader() { return loader; }
    public void setContextClassLoader(ClassLoader loader) { this.loader = loader; }
    public StackTraceElement[] getStackTrace() { return new Throwable().getStackTrace(); }
    public void setUncaughtExceptionHandler(UncaughtExceptionHandler handler) { this.handler = handler; }

    public UncaughtExceptionHandler getUncaughtExceptionHandler() {
        return handler != null ? handler : (_, error) -> report(error);
    }

    @Override
    public String toString() {
        return "Thread[#" + id + "," + getName() + "," + priority + ",main]";
    }
}
