package everypath.models;

import everypath.runtime.Limit;
import everypath.runtime.Surroundings;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

/**
 * java.util.concurrent.ForkJoinPool, with a daemon thread for each task. The common pool runs any
 * number at once, as it may on some machine. Another runs as many as it was given.
 */
public class ForkJoinPool extends PerTaskExecutor {
    /** As in the JDK. */
    public interface ManagedBlocker {
        boolean block() throws InterruptedException;
        boolean isReleasable();
    }

    private static final ForkJoinPool COMMON = new ForkJoinPool(2, null);

    private final int parallelism;
    /** Null for the common pool. */
    private final Semaphore seats;

    public ForkJoinPool() { this(2, null); }
    public ForkJoinPool(int parallelism) { this(parallelism, new Semaphore(parallelism)); }

    private ForkJoinPool(int parallelism, Semaphore seats) {
        super(Thread::new);
        if (parallelism <= 0) {
            throw new IllegalArgumentException();
        }
        this.parallelism = parallelism;
        this.seats = seats;
    }

    public static ForkJoinPool commonPool() { return COMMON; }
    public static int getCommonPoolParallelism() { return COMMON.parallelism; }

    // These two are not public in the JDK. Its SubmissionPublisher calls them.
    public static ForkJoinPool asyncCommonPool() { return COMMON; }
    public static void helpAsyncBlocker(Executor executor, ManagedBlocker blocker) {}

    public static void managedBlock(ManagedBlocker blocker) throws InterruptedException {
        ForkJoinPool pool = ForkJoinTask.getPool();
        stand(pool);
        try {
            boolean isReleased = blocker.isReleasable();
            while (!isReleased) {
                isReleased = blocker.block() || blocker.isReleasable();
            }
        } finally {
            sit(pool);
        }
    }

    public int getParallelism() { return parallelism; }
    public <T> T invoke(ForkJoinTask<T> task) { return submit(task).join(); }
    public void execute(ForkJoinTask<?> task) { submit(task); }
    @Override public <T> ForkJoinTask<T> submit(Callable<T> task) { return submit(ForkJoinTask.adapt(task)); }
    @Override public ForkJoinTask<?> submit(Runnable task) { return submit(task, null); }

    @Override
    public <T> ForkJoinTask<T> submit(Runnable task, T result) {
        return submit(ForkJoinTask.adapt(task, result));
    }

    public <T> ForkJoinTask<T> submit(ForkJoinTask<T> task) {
        execute(task::perform);
        return task;
    }

    @Override
    public void execute(Runnable task) {
        if (this != COMMON && isShutdown()) {
            throw new RejectedExecutionException();
        }
        fork(Objects.requireNonNull(task));
    }

    @Override
    public void shutdown() {
        if (this != COMMON) {
            super.shutdown();
        }
    }

    @Override
    public void close() {
        if (this != COMMON) {
            super.close();
        }
    }

    /** A thread that waits for another task leaves its seat to the others. */
    static void stand(ForkJoinPool pool) {
        if (pool != null && pool.seats != null) {
            pool.seats.release();
        }
    }

    static void sit(ForkJoinPool pool) {
        if (pool != null && pool.seats != null) {
            pool.seats.acquireUninterruptibly();
        }
    }

    final void fork(Runnable task) {
        String name = this == COMMON ? "ForkJoinPool.commonPool-worker-" : "ForkJoinPool-worker-";
        launch(new ForkJoinWorkerThread(this, name + (threads.size() + 1), () -> {
            sit(this);
            try {
                task.run();
                if (!Thread.currentThread().locals.isEmpty()) {
                    Surroundings.limit(Limit.Kind.UNMODELLED,
                            "a task left a ThreadLocal set, which a later task of its pool may see");
                }
            } finally {
                stand(this);
            }
        }));
    }
}
