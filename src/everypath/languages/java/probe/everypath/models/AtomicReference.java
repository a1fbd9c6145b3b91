package everypath.models;

import everypath.runtime.Cell;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;

/** java.util.concurrent.atomic.AtomicReference. */
@SuppressWarnings("unchecked")
public class AtomicReference<V> {
    private final Cell cell;

    public AtomicReference() { this(null); }
    public AtomicReference(V value) { cell = new Cell(value, false); }

    public final V get() { return (V) cell.read(); }
    public final V getPlain() { return get(); }
    public final V getOpaque() { return get(); }
    public final V getAcquire() { return get(); }
    public final V getAndSet(V next) { return (V) cell.write(next); }
    public final void set(V next) { cell.write(next); }
    public final void lazySet(V next) { set(next); }
    public final void setPlain(V next) { set(next); }
    public final void setOpaque(V next) { set(next); }
    public final void setRelease(V next) { set(next); }

    public final V compareAndExchange(V expected, V next) { return (V) cell.compareAndExchange(expected, next); }
    public final boolean compareAndSet(V expected, V next) { return cell.compareAndSet(expected, next); }
    public final boolean weakCompareAndSet(V expected, V next) { return compareAndSet(expected, next); }
    public final boolean weakCompareAndSetPlain(V expected, V next) { return compareAndSet(expected, next); }
    public final boolean weakCompareAndSetVolatile(V expected, V next) { return compareAndSet(expected, next); }

    public final V updateAndGet(UnaryOperator<V> function) { return update(function, true); }
    public final V getAndUpdate(UnaryOperator<V> function) { return update(function, false); }
    public final V accumulateAndGet(V value, BinaryOperator<V> f) { return update(old -> f.apply(old, value), true); }
    public final V getAndAccumulate(V value, BinaryOperator<V> f) { return update(old -> f.apply(old, value), false); }

    @Override public String toString() { return String.valueOf(get()); }

    private V update(UnaryOperator<V> function, boolean givesNew) {
        while (true) {
            V old = get();
            V next = function.apply(old);
            if (compareAndSet(old, next)) {
                return givesNew ? next : old;
            }
        }
    }
}
