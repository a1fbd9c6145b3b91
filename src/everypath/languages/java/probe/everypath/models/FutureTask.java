package everypath.models;

import everypath.runtime.Gate;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.RunnableFuture;

/** java.util.concurrent.FutureTask. */
public class FutureTask<V> extends Outcome<V> implements RunnableFuture<V> {
    private final Callable<V> work;
    /** The runner waits for this, or the interrupt could hit the next task that it runs. */
    private final Gate interrupting = new Gate(0);
    private Thread runner;
    private boolean hasRun;

    public FutureTask(Callable<V> work) { this.work = Objects.requireNonNull(work); }
    public FutureTask(Runnable work, V result) { this(Executors.callable(work, result)); }

    @Override public void run() { attempt(true); }

    @Override
    public boolean cancel(boolean interrupts) {
        boolean wasOpen = settle(CANCELLED, null, null);
        if (wasOpen && interrupts && runner != null) {
            interrupting.set(1);
            runner.interrupt();
            interrupting.write();
            interrupting.set(0);
        }
        return announce(wasOpen);
    }

    protected boolean runAndReset() { return attempt(false); }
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
        // A second caller's step is a write, so that the search also lets it come first.
        if (state.update(_ -> settles && hasRun) != OPEN || runner != null) {
            return false;
        }
        hasRun = true;
        runner = Thread.currentThread();
        try {
            V result = work.call();
            if (settles) {
                set(result);
            }
            return settles || state.read() == OPEN;
        } catch (Throwable failure) {
            setException(failure);
            return false;
        } finally {
            if (state.get() == CANCELLED) {
                interrupting.awaitUninterruptibly(RESULT, now -> now == 0, Gate.FOREVER);
            }
            runner = null;
        }
    }
}
