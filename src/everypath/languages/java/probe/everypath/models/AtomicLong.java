package everypath.models;

import java.util.function.LongBinaryOperator;
import java.util.function.LongUnaryOperator;

/** java.util.concurrent.atomic.AtomicLong. */
@SuppressWarnings("serial")
public class AtomicLong extends AtomicNumber {
    public AtomicLong() { this(0); }
    public AtomicLong(long value) { super(value, false); }

    public final long get() { return read(); }
    public final long getPlain() { return get(); }
    public final long getOpaque() { return get(); }
    public final long getAcquire() { return get(); }
    public final long getAndSet(long next) { return swap(next); }
    public final void set(long next) { swap(next); }
    public final void lazySet(long next) { set(next); }
    public final void setPlain(long next) { set(next); }
    public final void setOpaque(long next) { set(next); }
    public final void setRelease(long next) { set(next); }

    public final long compareAndExchange(long expected, long next) { return exchange(expected, next); }
    public final boolean compareAndSet(long expected, long next) { return exchange(expected, next) == expected; }
    public final boolean weakCompareAndSet(long expected, long next) { return compareAndSet(expected, next); }
    public final boolean weakCompareAndSetPlain(long expected, long next) { return compareAndSet(expected, next); }
    public final boolean weakCompareAndSetVolatile(long expected, long next) { return compareAndSet(expected, next); }

    public final long addAndGet(long amount) { return increase(amount); }
    public final long getAndAdd(long amount) { return addAndGet(amount) - amount; }
    public final long incrementAndGet() { return addAndGet(1); }
    public final long decrementAndGet() { return addAndGet(-1); }
    public final long getAndIncrement() { return getAndAdd(1); }
    public final long getAndDecrement() { return getAndAdd(-1); }

    public final long updateAndGet(LongUnaryOperator f) { return update(old -> f.applyAsLong(old), true); }
    public final long getAndUpdate(LongUnaryOperator f) { return update(old -> f.applyAsLong(old), false); }

    public final long accumulateAndGet(long value, LongBinaryOperator f) {
        return updateAndGet(old -> f.applyAsLong(old, value));
    }

    public final long getAndAccumulate(long value, LongBinaryOperator f) {
        return getAndUpdate(old -> f.applyAsLong(old, value));
    }
}
