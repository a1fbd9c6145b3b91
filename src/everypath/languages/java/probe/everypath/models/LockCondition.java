package everypath.models;

import everypath.runtime.Gate;
import everypath.runtime.Mutex;
import everypath.runtime.Surroundings;
import everypath.runtime.WaitSet;
import java.util.Date;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;

/** A lock's condition. `signal` wakes the longest waiter, as the JDK's does. */
final class LockCondition implements Condition {
    final WaitSet waiters;

    LockCondition(Mutex mutex) {
        waiters = new WaitSet(mutex, false);
    }

    @Override public void await() throws InterruptedException { waiters.await(Gate.FOREVER); }
    @Override public void awaitUninterruptibly() { waiters.awaitUninterruptibly(); }
    @Override public void signal() { waiters.wake(false); }
    @Override public void signalAll() { waiters.wake(true); }

    @Override
    public boolean await(long time, TimeUnit unit) throws InterruptedException {
        return waiters.await(unit.toNanos(time));
    }

    @Override
    public long awaitNanos(long nanos) throws InterruptedException {
        long began = Surroundings.threadTime();
        return waiters.await(nanos) ? Math.max(nanos - (Surroundings.threadTime() - began), 1) : 0;
    }

    @Override
    public boolean awaitUntil(Date deadline) throws InterruptedException {
        return await(deadline.getTime() - Natives.currentTimeMillis(), TimeUnit.MILLISECONDS);
    }
}
