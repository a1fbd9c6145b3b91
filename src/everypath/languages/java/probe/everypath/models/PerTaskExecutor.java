package everypath.models;

import everypath.runtime.Gate;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;

/** An executor that starts a thread for each task. */
public class PerTaskExecutor extends Service {
    private final ThreadFactory factory;
    /** Starting a task reads it, so that the order of two starts does not matter. */
    private final Gate closed = new Gate(0);

    PerTaskExecutor(ThreadFactory factory) {
        this.factory = Objects.requireNonNull(factory);
    }

    @Override
    public void execute(Runnable task) {
        Thread thread = factory.newThread(Objects.requireNonNull(task));
        if (isShutdown()) {
            throw new RejectedExecutionException();
        }
        launch(thread);
    }

    @Override public boolean isShutdown() { return closed.read() != 0; }

    @Override
    public void shutdown() {
        closed.write();
        closed.set(1);
        announceShutdown();
    }

    @Override
    public List<Runnable> shutdownNow() {
        shutdown();
        interruptAll();
        return new ArrayList<>();
    }
}
