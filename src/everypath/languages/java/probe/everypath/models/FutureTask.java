package everypath.models;

import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.RunnableFuture;

/** java.util.concurrent.FutureTask. */
public class FutureTask<V> extends Outcome<V> implements RunnableFuture<V> {
    private final Callable<V> work;
    private Thread runner;

    public FutureTask(Callable<V> work) { this.work = Objects.requireNonNull(work); }
    public FutureTask(Runnable work, V result) { this(Executors.callable(work, result)); }

    @Override public void run() { attempt(true); }

    @Override
    public boolean cancel(boolean interrupts) {
        boolean wasOpen = settle(CANCELLED, null, null);
        if (wasOpen && interrupts && runner != null) {
            runner.interrupt();
        }
        return announce(wasOpen);
    }

    protected boolean runAndReset() { return attempt(false) && state.read() == OPEN; }
    protected void set(V result) { announce(settle(RETURNED, result, null)); }
    protected void setException(Throwable failure) { announce(settle(THREW, null, failure)); }
    protected void done() {}

    private boolean announce(boolean isNews) {
        if (isNews) {
            done();
        }
        return isNews;
    }

    private boolean attempt(boolean settles) {
        if (state.read() != OPEN || runner != null) {
            return false;
        }
        runner = Thread.currentThread();
        try {
            V result = work.call();
            if (settles) {
                set(result);
            }
            return true;
        } catch (Throwable failure) {
            setException(failure);
            return false;
        } finally {
            runner = null;
        }
    }
}
