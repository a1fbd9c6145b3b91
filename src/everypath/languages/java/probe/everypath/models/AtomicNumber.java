package everypath.models;

import everypath.runtime.Cell;
import java.util.function.LongUnaryOperator;

/** An atomic int or long. The value is kept here as well as in the cell, for the sake of its shadow. */
@SuppressWarnings("serial")
public abstract class AtomicNumber extends Number {
    private final Cell cell;
    private final boolean isInt;
    private long value;

    AtomicNumber(long value, boolean isInt) {
        this.value = value;
        this.isInt = isInt;
        cell = new Cell(value, true);
    }

    @Override public int intValue() { return (int) read(); }
    @Override public long longValue() { return read(); }
    @Override public float floatValue() { return read(); }
    @Override public double doubleValue() { return read(); }
    @Override public String toString() { return Long.toString(read()); }

    final long read() {
        cell.read();
        return value;
    }

    final long swap(long next) {
        cell.write(next);
        long old = value;
        value = next;
        return old;
    }

    final long exchange(long expected, long next) {
        cell.compareAndExchange(expected, next);
        long old = value;
        if (old == expected) {
            value = next;
        }
        return old;
    }

    final long increase(long amount) {
        cell.change();
        value = isInt ? (int) value + (int) amount : value + amount;
        cell.holds(value);
        return value;
    }

    final long update(LongUnaryOperator function, boolean givesNew) {
        while (true) {
            long old = read();
            long next = function.applyAsLong(old);
            if (exchange(old, next) == old) {
                return givesNew ? next : old;
            }
        }
    }
}
