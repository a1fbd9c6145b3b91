package everypath.models;

import everypath.runtime.Gate;
import everypath.runtime.Wait;
import java.util.concurrent.TimeUnit;

/** java.util.concurrent.CountDownLatch. */
public class CountDownLatch {
    private final Gate count;

    public CountDownLatch(int count) {
        if (count < 0) {
            throw new IllegalArgumentException("count < 0");
        }
        this.count = new Gate(count);
    }

    public void await() throws InterruptedException {
        await(Gate.FOREVER, TimeUnit.NANOSECONDS);
    }

    public boolean await(long time, TimeUnit unit) throws InterruptedException {
        return count.await(Wait.toSee("%s to reach zero"), left -> left == 0, unit.toNanos(time));
    }

    public void countDown() {
        count.set(Math.max(count.update(left -> left > 0) - 1, 0));
        count.show(count.get());
    }

    public long getCount() {
        count.show(count.read());
        return count.get();
    }
}
