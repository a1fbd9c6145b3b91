package everypath.models;

/** Thread.ofVirtual and Thread.ofPlatform. A virtual thread is a daemon like any other. */
final class ThreadBuilder implements Thread.Builder.OfVirtual, Thread.Builder.OfPlatform {
    private final boolean isVirtual;
    private Boolean isDaemon;
    private String name;
    private long counter = -1;
    private Thread.UncaughtExceptionHandler handler;

    ThreadBuilder(boolean isVirtual) {
        this.isVirtual = isVirtual;
        name = isVirtual ? "" : null;
        isDaemon = isVirtual ? Boolean.TRUE : null;
    }

    @Override public ThreadBuilder name(String name) { return name(name, -1); }
    @Override public ThreadBuilder daemon() { return daemon(true); }
    @Override public ThreadBuilder priority(int priority) { return this; }
    @Override public ThreadFactory factory() { return this::unstarted; }

    @Override
    public ThreadBuilder name(String prefix, long start) {
        name = prefix;
        counter = start;
        return this;
    }

    @Override
    public ThreadBuilder daemon(boolean on) {
        isDaemon = on;
        return this;
    }

    @Override
    public ThreadBuilder uncaughtExceptionHandler(Thread.UncaughtExceptionHandler handler) {
        this.handler = handler;
        return this;
    }

    @Override
    public Thread unstarted(Runnable task) {
        Thread thread = name == null ? new Thread(task) : new Thread(task, counter < 0 ? name : name + counter++);
        thread.isVirtual = isVirtual;
        thread.setUncaughtExceptionHandler(handler);
        if (isDaemon != null) {
            thread.setDaemon(isDaemon);
        }
        return thread;
    }

    @Override
    public Thread start(Runnable task) {
        Thread thread = unstarted(task);
        thread.start();
        return thread;
    }
}
