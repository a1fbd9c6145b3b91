package everypath.models;

import everypath.runtime.Surroundings;
import everypath.runtime.Wait;
import java.util.ArrayList;
import java.util.concurrent.Callable;
import java.util.concurrent.Delayed;
import java.util.concurrent.Future;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;

/** java.util.concurrent.ScheduledThreadPoolExecutor, on the virtual clock. */
public class ScheduledThreadPoolExecutor extends ThreadPoolExecutor implements ScheduledExecutorService {
    private final class Timed<V> extends FutureTask<V> implements RunnableScheduledFuture<V> {
        /** Above zero a fixed rate, below it a fixed delay, and zero for a task that runs once. */
        final long period;
        long due;
        long turn;

        Timed(Callable<V> work, long delay, long period) {
            super(work);
            this.period = period;
            due = Surroundings.threadTime() + Math.clamp(delay, 0, Long.MAX_VALUE / 4);
        }

        @Override public boolean isPeriodic() { return period != 0; }
        @Override public long getDelay(TimeUnit unit) { return unit.convert(left(), TimeUnit.NANOSECONDS); }

        @Override
        public int compareTo(Delayed other) {
            Timed<?> timed = (Timed<?>) other;
            return due != timed.due ? Long.compare(due, timed.due) : Long.compare(turn, timed.turn);
        }

        @Override
        public boolean cancel(boolean interrupts) {
            boolean wasOpen = super.cancel(interrupts);
            queue.remove(this);
            return wasOpen;
        }

        @Override
        public void run() {
            if (period == 0) {
                super.run();
            } else if (runAndReset()) {
                due = period > 0 ? due + period : Surroundings.threadTime() - period;
                if (!enqueue(this)) {
                    super.cancel(false);
                }
            }
        }

        long left() {
            return due - Surroundings.threadTime();
        }
    }

    private long turns;

    public ScheduledThreadPoolExecutor(int core) { this(core, Executors.defaultThreadFactory()); }
    public ScheduledThreadPoolExecutor(int core, ThreadFactory factory) { this(core, factory, new AbortPolicy()); }

    public ScheduledThreadPoolExecutor(int core, RejectedExecutionHandler handler) {
        this(core, Executors.defaultThreadFactory(), handler);
    }

    public ScheduledThreadPoolExecutor(int core, ThreadFactory factory, RejectedExecutionHandler handler) {
        super(core, Integer.MAX_VALUE, 10, TimeUnit.MILLISECONDS, new PriorityBlockingQueue<>(), factory, handler);
    }

    @Override public void execute(Runnable task) { submit(task); }
    @Override public Future<?> submit(Runnable task) { return submit(task, null); }
    @Override public <T> Future<T> submit(Runnable task, T result) { return submit(Executors.callable(task, result)); }
    @Override public <T> Future<T> submit(Callable<T> task) { return schedule(task, 0, TimeUnit.NANOSECONDS); }
    public void setRemoveOnCancelPolicy(boolean on) {}

    @Override
    public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
        return schedule(Executors.callable(task), delay, unit);
    }

    @Override
    public <V> ScheduledFuture<V> schedule(Callable<V> task, long delay, TimeUnit unit) {
        return accept(new Timed<>(task, unit.toNanos(delay), 0));
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, long delay, long period, TimeUnit unit) {
        return accept(new Timed<>(Executors.callable(task), unit.toNanos(delay), positive(period, unit)));
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, long delay, long gap, TimeUnit unit) {
        return accept(new Timed<>(Executors.callable(task), unit.toNanos(delay), -positive(gap, unit)));
    }

    @Override
    public void shutdown() {
        closeQueue();
        for (Runnable task : new ArrayList<>(queue.items)) {
            if (task instanceof Timed<?> timed && timed.isPeriodic()) {
                timed.cancel(false);
            }
        }
        announceShutdown();
    }

    @Override
    Runnable nextTask() {
        while (awaitTask()) {
            long left = ((Timed<?>) queue.items.peek()).left();
            if (left <= 0) {
                return queue.takeOut();
            }
            long seen = queue.gate.get();
            queue.gate.awaitUninterruptibly(Wait.toSee("a task's time"), state -> state != seen, left);
        }
        return null;
    }

    private <V> Timed<V> accept(Timed<V> task) {
        if (enqueue(task)) {
            addWorkerIf(workers < Math.max(core, 1));
        } else {
            reject(task);
        }
        return task;
    }

    private boolean enqueue(Timed<?> task) {
        boolean isOpen = !isClosed(queue.gate.write());
        task.turn = turns++;
        return isOpen && queue.admit(task);
    }

    private static long positive(long time, TimeUnit unit) {
        if (time <= 0) {
            throw new IllegalArgumentException();
        }
        return unit.toNanos(time);
    }
}
