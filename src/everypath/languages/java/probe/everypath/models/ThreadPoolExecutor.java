package everypath.models;

import everypath.runtime.Faults;
import everypath.runtime.Gate;
import everypath.runtime.ThreadState;
import everypath.runtime.Surroundings;
import everypath.runtime.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;

/** java.util.concurrent.ThreadPoolExecutor. Its state changes in steps on its queue's gate. */
public class ThreadPoolExecutor extends Service {
    /** As in the JDK. */
    public static class AbortPolicy implements RejectedExecutionHandler {
        public AbortPolicy() {}

        @Override
        public void rejectedExecution(Runnable task, ThreadPoolExecutor pool) {
            throw new RejectedExecutionException("Task rejected from a pool that is full or shut down");
        }
    }

    /** As in the JDK. */
    public static class CallerRunsPolicy implements RejectedExecutionHandler {
        public CallerRunsPolicy() {}

        @Override
        public void rejectedExecution(Runnable task, ThreadPoolExecutor pool) {
            if (!pool.isShutdown()) {
                task.run();
            }
        }
    }

    /** As in the JDK. */
    public static class DiscardPolicy implements RejectedExecutionHandler {
        public DiscardPolicy() {}

        @Override public void rejectedExecution(Runnable task, ThreadPoolExecutor pool) {}
    }

    /** As in the JDK. */
    public static class DiscardOldestPolicy implements RejectedExecutionHandler {
        public DiscardOldestPolicy() {}

        @Override
        public void rejectedExecution(Runnable task, ThreadPoolExecutor pool) {
            if (!pool.isShutdown()) {
                pool.getQueue().poll();
                pool.execute(task);
            }
        }
    }

    final GatedQueue<Runnable> queue;
    int core;
    int workers;

    private int most;
    private int largest;
    private long keepAlive;
    private boolean coreTimesOut;
    private ThreadFactory factory;
    private RejectedExecutionHandler handler;

    public ThreadPoolExecutor(int core, int most, long time, TimeUnit unit, BlockingQueue<Runnable> queue) {
        this(core, most, time, unit, queue, Executors.defaultThreadFactory());
    }

    public ThreadPoolExecutor(int core, int most, long time, TimeUnit unit, BlockingQueue<Runnable> queue,
            ThreadFactory factory) {
        this(core, most, time, unit, queue, factory, new AbortPolicy());
    }

    public ThreadPoolExecutor(int core, int most, long time, TimeUnit unit, BlockingQueue<Runnable> queue,
            RejectedExecutionHandler handler) {
        this(core, most, time, unit, queue, Executors.defaultThreadFactory(), handler);
    }

    @SuppressWarnings("unchecked")
    public ThreadPoolExecutor(int core, int most, long time, TimeUnit unit, BlockingQueue<Runnable> queue,
            ThreadFactory factory, RejectedExecutionHandler handler) {
        if (core < 0 || most <= 0 || most < core || time < 0) {
            throw new IllegalArgumentException();
        }
        if (queue.getClass().getSuperclass() != GatedQueue.class) {
            Surroundings.unmodelled("a pool with a " + queue.getClass().getSimpleName());
        }
        this.queue = (GatedQueue<Runnable>) queue;
        this.core = core;
        this.most = most;
        this.factory = Objects.requireNonNull(factory);
        this.handler = Objects.requireNonNull(handler);
        keepAlive = unit.toNanos(time);
    }

    @Override
    public void execute(Runnable task) {
        Objects.requireNonNull(task);
        if (isClosed(queue.gate.write())) {
            reject(task);
        } else if (workers < core) {
            addWorker(task);
        } else if (queue.admit(task)) {
            addWorkerIf(workers == 0);
        } else if (workers < most) {
            addWorker(task);
        } else {
            reject(task);
        }
    }

    @Override
    public void shutdown() {
        closeQueue();
        announceShutdown();
    }

    @Override
    public List<Runnable> shutdownNow() {
        closeQueue();
        List<Runnable> left = new ArrayList<>(queue.items);
        left.forEach(queue::discard);
        interruptAll();
        announceShutdown();
        return left;
    }

    @Override public boolean isShutdown() { return isClosed(queue.gate.read()); }
    public boolean isTerminating() { return isShutdown() && !isTerminated(); }
    @SuppressWarnings("unchecked") public BlockingQueue<Runnable> getQueue() { return (BlockingQueue<Runnable>) queue; }
    public boolean remove(Runnable task) { return queue.remove(task); }
    public int getCorePoolSize() { return core; }
    public int getMaximumPoolSize() { return most; }
    public void setMaximumPoolSize(int most) { this.most = most; }
    public void setKeepAliveTime(long time, TimeUnit unit) { keepAlive = unit.toNanos(time); }
    public void allowCoreThreadTimeOut(boolean on) { coreTimesOut = on; }
    public ThreadFactory getThreadFactory() { return factory; }
    public void setThreadFactory(ThreadFactory factory) { this.factory = factory; }
    public void setRejectedExecutionHandler(RejectedExecutionHandler handler) { this.handler = handler; }

    public int getPoolSize() {
        if (isClosed(queue.gate.read())) {
            return (int) threads.stream().filter(thread -> !Threads.hasEnded(thread.threadState)).count();
        }
        return workers;
    }

    public int getLargestPoolSize() {
        queue.gate.read();
        return largest;
    }

    public boolean prestartCoreThread() { return addWorkerIf(!isClosed(queue.gate.write()) && workers < core); }

    public int prestartAllCoreThreads() {
        int started = 0;
        while (prestartCoreThread()) {
            started++;
        }
        return started;
    }

    protected void beforeExecute(Thread thread, Runnable task) {}
    protected void afterExecute(Runnable task, Throwable error) {}
    protected void terminated() {}

    static boolean isClosed(long state) {
        return (state & GatedQueue.CLOSED) != 0;
    }

    final void reject(Runnable task) {
        handler.rejectedExecution(task, this);
    }

    final boolean addWorkerIf(boolean isWanted) {
        if (isWanted) {
            addWorker(null);
        }
        return isWanted;
    }

    /** Null tells the worker to end. */
    Runnable nextTask() {
        if (queue instanceof SynchronousQueue<?> handOff) {
            queue.gate.write();
            handOff.idleWorkers++;
        }
        boolean hasTask = awaitTask();
        if (queue instanceof SynchronousQueue<?> handOff) {
            handOff.idleWorkers--;
        }
        return hasTask ? queue.takeOut() : null;
    }

    /** False once the worker is no longer needed. */
    final boolean awaitTask() {
        ThreadState me = ThreadState.current();
        while (true) {
            boolean isSpare = coreTimesOut || workers > core;
            me.isIdle = true;
            boolean isOpen = queue.gate.pass("a task", state -> GatedQueue.hasItems(state) || isClosed(state),
                    GatedQueue::hasItems, isSpare ? keepAlive : Gate.FOREVER);
            me.isIdle = false;
            long state = isOpen ? queue.gate.get() : queue.gate.write();
            if (GatedQueue.hasItems(state) || isClosed(state) || coreTimesOut || workers > core) {
                workers -= GatedQueue.hasItems(state) ? 0 : 1;
                return GatedQueue.hasItems(state);
            }
        }
    }

    void closeQueue() {
        queue.gate.set(queue.gate.write() | GatedQueue.CLOSED);
    }

    private void addWorker(Runnable first) {
        largest = Math.max(largest, ++workers);
        launch(factory.newThread(() -> work(first)));
    }

    private void work(Runnable first) {
        for (Runnable task = first != null ? first : nextTask(); task != null; task = nextTask()) {
            beforeExecute(Thread.currentThread(), task);
            try {
                task.run();
            } catch (RuntimeException | Error error) {
                Faults.inspect(error);
                afterExecute(task, error);
                Thread.report(error);
                continue;
            }
            afterExecute(task, null);
            Thread.interrupted();
        }
        if (workers == 0 && isClosed(queue.gate.get())) {
            terminated();
        }
    }
}
