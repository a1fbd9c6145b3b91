package everypath.models;

import java.util.function.IntBinaryOperator;
import java.util.function.IntUnaryOperator;

/** java.util.concurrent.atomic.AtomicInteger. */
@SuppressWarnings("serial")
public class AtomicInteger extends AtomicNumber {
    public AtomicInteger() { this(0); }
    public AtomicInteger(int value) { super(value, true); }

    public final int get() { return (int) read(); }
    public final int getPlain() { return get(); }
    public final int getOpaque() { return get(); }
    public final int getAcquire() { return get(); }
    public final int getAndSet(int next) { return (int) swap(next); }
    public final void set(int next) { swap(next); }
    public final void lazySet(int next) { set(next); }
    public final void setPlain(int next) { set(next); }
    public final void setOpaque(int next) { set(next); }
    public final void setRelease(int next) { set(next); }

    public final int compareAndExchange(int expected, int next) { return (int) exchange(expected, next); }
    public final boolean compareAndSet(int expected, int next) { return exchange(expected, next) == expected; }
    public final boolean weakCompareAndSet(int expected, int next) { return compareAndSet(expected, next); }
    public final boolean weakCompareAndSetPlain(int expected, int next) { return compareAndSet(expected, next); }
    public final boolean weakCompareAndSetVolatile(int expected, int next) { return compareAndSet(expected, next); }

    public final int addAndGet(int amount) { return (int) increase(amount); }
    public final int getAndAdd(int amount) { return addAndGet(amount) - amount; }
    public final int incrementAndGet() { return addAndGet(1); }
    public final int decrementAndGet() { return addAndGet(-1); }
    public final int getAndIncrement() { return getAndAdd(1); }
    public final int getAndDecrement() { return getAndAdd(-1); }

    public final int updateAndGet(IntUnaryOperator f) { return (int) update(old -> f.applyAsInt((int) old), true); }
    public final int getAndUpdate(IntUnaryOperator f) { return (int) update(old -> f.applyAsInt((int) old), false); }

    public final int accumulateAndGet(int value, IntBinaryOperator f) {
        return updateAndGet(old -> f.applyAsInt(old, value));
    }

    public final int getAndAccumulate(int value, IntBinaryOperator f) {
        return getAndUpdate(old -> f.applyAsInt(old, value));
    }
}
