package everypath.models;

import everypath.runtime.Faults;
import everypath.runtime.Gate;
import everypath.runtime.Wait;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A result that is set once, and waited for. */
public abstract class Outcome<V> implements Future<V> {
    static final long OPEN = 0;
    static final long RETURNED = 1;
    static final long THREW = 2;
    static final long CANCELLED = 3;
    static final Wait RESULT = Wait.toSee("the result of %s");

    final Gate state = new Gate(OPEN);
    V value;
    Throwable error;

    Outcome() {}

    @Override public boolean isCancelled() { return state.read() == CANCELLED; }

    @Override
    public boolean isDone() {
        state.show(state.read() != OPEN);
        return state.get() != OPEN;
    }

    @Override
    public V get() throws InterruptedException, ExecutionException {
        await(Gate.FOREVER);
        return report();
    }

    @Override
    public V get(long time, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        if (!await(unit.toNanos(time))) {
            throw new TimeoutException();
        }
        return report();
    }

    /** False if it had been settled before. */
    final boolean settle(long ending, V result, Throwable failure) {
        if (failure != null) {
            Faults.inspect(failure);
        }
        boolean isOpen = state.update(now -> now == OPEN) == OPEN;
        if (isOpen) {
            state.set(ending);
            value = result;
            error = failure;
        }
        return isOpen;
    }

    Throwable cause() {
        return error;
    }

    /** A ForkJoinPool goes on with its other tasks meanwhile, unless the wait is for a FutureTask. */
    private boolean await(long nanos) throws InterruptedException {
        ForkJoinPool pool = this instanceof FutureTask ? null : ForkJoinTask.getPool();
        ForkJoinPool.stand(pool);
        try {
            return state.await(RESULT, now -> now != OPEN, nanos);
        } finally {
            ForkJoinPool.sit(pool);
        }
    }

    private V report() throws ExecutionException {
        if (state.get() == CANCELLED) {
            throw new CancellationException();
        }
        if (state.get() == THREW) {
            throw new ExecutionException(cause());
        }
        return value;
    }
}
