package everypath.models;

import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** java.util.concurrent.Executors. */
public final class Executors {
    private static int pools;

    private Executors() {}

    public static ExecutorService newFixedThreadPool(int size) {
        return newFixedThreadPool(size, defaultThreadFactory());
    }

    public static ExecutorService newSingleThreadExecutor() { return newFixedThreadPool(1); }

    public static ExecutorService newSingleThreadExecutor(ThreadFactory factory) {
        return newFixedThreadPool(1, factory);
    }

    public static ExecutorService newCachedThreadPool() { return newCachedThreadPool(defaultThreadFactory()); }

    public static ExecutorService newThreadPerTaskExecutor(ThreadFactory factory) {
        return new PerTaskExecutor(factory);
    }

    public static ExecutorService newVirtualThreadPerTaskExecutor() {
        return new PerTaskExecutor(Thread.ofVirtual().factory());
    }

    public static ExecutorService newWorkStealingPool() { return new ForkJoinPool(); }
    public static ExecutorService newWorkStealingPool(int size) { return new ForkJoinPool(size); }
    public static ExecutorService unconfigurableExecutorService(ExecutorService pool) { return pool; }

    public static ScheduledExecutorService newScheduledThreadPool(int size) {
        return new ScheduledThreadPoolExecutor(size);
    }

    public static ScheduledExecutorService newSingleThreadScheduledExecutor() { return newScheduledThreadPool(1); }
    public static Callable<Object> callable(Runnable task) { return callable(task, null); }

    public static ExecutorService newFixedThreadPool(int size, ThreadFactory factory) {
        return new ThreadPoolExecutor(size, size, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), factory);
    }

    public static ExecutorService newCachedThreadPool(ThreadFactory factory) {
        return new ThreadPoolExecutor(0, Integer.MAX_VALUE, 60, TimeUnit.SECONDS, new SynchronousQueue<>(), factory);
    }

    public static ScheduledExecutorService newScheduledThreadPool(int size, ThreadFactory factory) {
        return new ScheduledThreadPoolExecutor(size, factory);
    }

    public static ScheduledExecutorService newSingleThreadScheduledExecutor(ThreadFactory factory) {
        return newScheduledThreadPool(1, factory);
    }

    public static ThreadFactory defaultThreadFactory() {
        return Thread.ofPlatform().daemon(false).name("pool-" + ++pools + "-thread-", 1).factory();
    }

    public static <T> Callable<T> callable(Runnable task, T result) {
        Objects.requireNonNull(task);
        return () -> {
            task.run();
            return result;
        };
    }
}
