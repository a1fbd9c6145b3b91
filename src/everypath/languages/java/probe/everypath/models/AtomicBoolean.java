package everypath.models;

import everypath.runtime.Cell;

/** java.util.concurrent.atomic.AtomicBoolean. */
public class AtomicBoolean {
    private final Cell cell;

    public AtomicBoolean() { this(false); }
    public AtomicBoolean(boolean value) { cell = new Cell(value, true); }

    public final boolean get() { return (Boolean) cell.read(); }
    public final boolean getPlain() { return get(); }
    public final boolean getOpaque() { return get(); }
    public final boolean getAcquire() { return get(); }
    public final boolean getAndSet(boolean next) { return (Boolean) cell.write(next); }
    public final void set(boolean next) { cell.write(next); }
    public final void lazySet(boolean next) { set(next); }
    public final void setPlain(boolean next) { set(next); }
    public final void setOpaque(boolean next) { set(next); }
    public final void setRelease(boolean next) { set(next); }
    public boolean weakCompareAndSet(boolean expected, boolean next) { return compareAndSet(expected, next); }

    public final boolean compareAndSet(boolean expected, boolean next) {
        return compareAndExchange(expected, next) == expected;
    }

    public final boolean compareAndExchange(boolean expected, boolean next) {
        return (Boolean) cell.compareAndExchange(expected, next);
    }

    @Override public String toString() { return Boolean.toString(get()); }
}
