package everypath.models;

import everypath.runtime.Faults;
import everypath.runtime.Gate;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;

/** How a CompletableFuture is completed, and runs what depends on it. */
public abstract class Stage<T> extends Outcome<T> {
    private final List<Runnable> dependents = new ArrayList<>(0);

    Stage() {}

    public boolean complete(T result) { return finish(result, null); }
    public boolean completeExceptionally(Throwable failure) { return finish(null, Objects.requireNonNull(failure)); }
    public boolean isCompletedExceptionally() { return state.read() > RETURNED; }

    @Override
    public boolean cancel(boolean interrupts) {
        return finish(null, new CancellationException()) || isCancelled();
    }

    public T getNow(T otherwise) { return isDone() ? resultOrThrow() : otherwise; }

    public T join() {
        ForkJoinPool.stand(ForkJoinTask.getPool());
        state.awaitUninterruptibly(RESULT, now -> now != OPEN, Gate.FOREVER);
        ForkJoinPool.sit(ForkJoinTask.getPool());
        return resultOrThrow();
    }

    @Override
    Throwable cause() {
        return error instanceof CompletionException && error.getCause() != null ? error.getCause() : error;
    }

    /** Runs it now if this is done, and else in the thread that completes this. */
    final void then(Runnable dependent) {
        if (state.update(now -> now == OPEN) == OPEN) {
            dependents.add(dependent);
        } else {
            dependent.run();
        }
    }

    /** The last to be added runs first, as in the JDK. */
    final boolean finish(T result, Throwable failure) {
        long ending = failure == null ? RETURNED : failure instanceof CancellationException ? CANCELLED : THREW;
        boolean isNews = settle(ending, result, failure);
        while (isNews && !dependents.isEmpty()) {
            dependents.removeLast().run();
        }
        return isNews;
    }

    /** Completes this as the other, which is done, was completed. */
    final void relay(Stage<? extends T> other) {
        finish(other.value, other.error == null ? null : wrapped(other.error));
    }

    final void failWith(Throwable failure) {
        Faults.inspect(failure);
        finish(null, wrapped(failure));
    }

    /** Completes this with the work's result. With no executor it is done in this thread. */
    final void compute(Executor executor, Callable<? extends T> work) {
        try {
            if (executor != null) {
                executor.execute(() -> compute(null, work));
            } else if (state.read() == OPEN) {
                finish(work.call(), null);
            }
        } catch (Throwable failure) {
            failWith(failure);
        }
    }

    private T resultOrThrow() {
        if (error != null) {
            throw error instanceof CancellationException cancelled ? cancelled : wrapped(error);
        }
        return value;
    }

    static CompletionException wrapped(Throwable failure) {
        return failure instanceof CompletionException already ? already : new CompletionException(failure);
    }
}
