package everypath.models;

import everypath.runtime.Gate;
import everypath.runtime.Surroundings;
import everypath.runtime.Threads;
import everypath.runtime.Wait;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.TimeUnit;

/** How an executor ends: it is shut down, and then its threads end. */
public abstract class Service extends AbstractExecutorService {
    /** Written once, after the step that stops new tasks. */
    final Gate shutDown = new Gate(0);
    /** Every thread that it has made. After a shutdown only one of those adds to it. */
    final List<Thread> threads = new ArrayList<>();

    Service() {}

    @Override
    public boolean isTerminated() {
        if (shutDown.read() == 0) {
            return false;
        }
        for (int index = 0; index < threads.size(); index++) {
            if (!Threads.hasEnded(threads.get(index).threadState)) {
                return false;
            }
        }
        return true;
    }

    @Override
    public boolean awaitTermination(long time, TimeUnit unit) throws InterruptedException {
        long nanos = unit.toNanos(time);
        long began = Surroundings.threadTime();
        boolean isOver = shutDown.await(Wait.toSee("%s to be shut down"), state -> state != 0, nanos);
        for (int index = 0; isOver && index < threads.size(); index++) {
            long left = nanos == Gate.FOREVER ? nanos : nanos - (Surroundings.threadTime() - began);
            isOver = Threads.awaitEnd(threads.get(index).threadState, left);
        }
        return isOver;
    }

    @Override
    public void close() {
        shutdown();
        boolean wasInterrupted = false;
        for (boolean isOver = false; !isOver;) {
            try {
                isOver = awaitTermination(Gate.FOREVER, TimeUnit.NANOSECONDS);
            } catch (InterruptedException interruption) {
                shutdownNow();
                wasInterrupted = true;
            }
        }
        if (wasInterrupted) {
            Thread.currentThread().interrupt();
        }
    }

    final void launch(Thread thread) {
        threads.add(thread);
        thread.start();
    }

    final void interruptAll() {
        new ArrayList<>(threads).forEach(Thread::interrupt);
    }

    final void announceShutdown() {
        shutDown.update(state -> state == 0);
        shutDown.set(1);
    }
}
