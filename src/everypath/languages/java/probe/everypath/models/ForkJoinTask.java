package everypath.models;

import everypath.runtime.Gate;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;

/** java.util.concurrent.ForkJoinTask. */
public abstract class ForkJoinTask<V> extends Outcome<V> {
    private final Gate tag = new Gate(0);

    public ForkJoinTask() {}

    public static ForkJoinPool getPool() {
        return Thread.currentThread() instanceof ForkJoinWorkerThread worker ? worker.getPool() : null;
    }

    public static boolean inForkJoinPool() { return getPool() != null; }
    public static void invokeAll(ForkJoinTask<?> first, ForkJoinTask<?> second) { invokeAll(List.of(first, second)); }
    public static void invokeAll(ForkJoinTask<?>... tasks) { invokeAll(List.of(tasks)); }
    public static ForkJoinTask<?> adapt(Runnable task) { return adapt(task, null); }
    public static <T> ForkJoinTask<T> adapt(Runnable task, T result) { return adapt(Executors.callable(task, result)); }

    public static <T extends ForkJoinTask<?>> Collection<T> invokeAll(Collection<T> tasks) {
        List<T> all = List.copyOf(tasks);
        all.stream().skip(1).forEach(ForkJoinTask::fork);
        all.stream().limit(1).forEach(ForkJoinTask::perform);
        all.forEach(ForkJoinTask::join);
        return tasks;
    }

    public static <T> ForkJoinTask<T> adapt(Callable<? extends T> task) {
        return new ForkJoinTask<>() {
            private T result;

            @Override public T getRawResult() { return result; }
            @Override protected void setRawResult(T value) { result = value; }

            @Override
            protected boolean exec() {
                try {
                    result = task.call();
                    return true;
                } catch (RuntimeException unchecked) {
                    throw unchecked;
                } catch (Exception checked) {
                    throw new RuntimeException(checked);
                }
            }
        };
    }

    public abstract V getRawResult();
    protected abstract void setRawResult(V value);
    protected abstract boolean exec();

    public final ForkJoinTask<V> fork() {
        (inForkJoinPool() ? getPool() : ForkJoinPool.commonPool()).fork(this::perform);
        return this;
    }

    public final V invoke() {
        perform();
        return join();
    }

    public final void quietlyJoin() {
        ForkJoinPool.stand(getPool());
        state.awaitUninterruptibly(RESULT, now -> now != OPEN, Gate.FOREVER);
        ForkJoinPool.sit(getPool());
    }

    public final V join() {
        quietlyJoin();
        if (error instanceof Error failure) {
            throw failure;
        }
        if (state.get() != RETURNED) {
            throw error instanceof RuntimeException failure ? failure
                    : error == null ? new CancellationException() : new RuntimeException(error);
        }
        return value;
    }

    @Override public boolean cancel(boolean interrupts) { return settle(CANCELLED, null, null) || isCancelled(); }
    public final boolean isCompletedNormally() { return state.read() == RETURNED; }
    public final boolean isCompletedAbnormally() { return state.read() > RETURNED; }
    public final Throwable getException() { return isCancelled() ? new CancellationException() : error; }
    public void completeExceptionally(Throwable failure) { settle(THREW, null, failure); }
    public final void quietlyComplete() { settle(RETURNED, getRawResult(), null); }

    public void complete(V result) {
        setRawResult(result);
        quietlyComplete();
    }

    public final boolean compareAndSetForkJoinTaskTag(short expected, short next) {
        boolean matches = tag.update(now -> now == expected) == expected;
        if (matches) {
            tag.set(next);
        }
        return matches;
    }

    final void perform() {
        try {
            if (state.read() == OPEN && exec()) {
                quietlyComplete();
            }
        } catch (RuntimeException | Error failure) {
            completeExceptionally(failure);
        }
    }
}
