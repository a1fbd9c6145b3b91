package everypath.runtime;

import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;

/** The steps on an atomic variable. One that changes nothing is a read, so a spin lock can wait. */
public final class Cell {
    private final Gate gate = new Gate(0);
    /** Numbers are compared by value, and references by identity. */
    private final boolean isNumber;
    private Object value;

    public Cell(Object value, boolean isNumber) {
        this.value = value;
        this.isNumber = isNumber;
    }

    public Object read() {
        return step(() -> false, value -> value, null);
    }

    /** Returns what it held. */
    public Object write(Object next) {
        return step(() -> !isSurely(next), _ -> next, Action.WRITE);
    }

    /** Returns what it held. */
    public Object compareAndExchange(Object expected, Object next) {
        return step(() -> dependsOnInputs(expected) || is(expected) && !isSurely(next),
                old -> (isNumber ? is(expected) : Taints.same(old, expected)) ? next : old, null);
    }

    public boolean compareAndSet(Object expected, Object next) {
        return Taints.same(compareAndExchange(expected, next), expected);
    }

    /** A write whose value is not known until it is made, and is then given to `holds`. */
    public void change() {
        gate.write();
    }

    public void holds(Object next) {
        value = next;
        gate.show(next);
    }

    private Object step(BooleanSupplier writes, UnaryOperator<Object> change, Action action) {
        gate.update(_ -> writes.getAsBoolean(), action);
        Object old = value;
        holds(change.apply(old));
        return old;
    }

    private boolean is(Object other) {
        return isNumber ? value.equals(other) : value == other;
    }

    /** Two small boxes are one object if their values are equal. */
    private boolean dependsOnInputs(Object other) {
        return !isNumber && value != other && (Taints.isBox(value) || Taints.isBox(other));
    }

    /** Two numbers that come from inputs may be equal in this run only. */
    private boolean isSurely(Object other) {
        return is(other) && !Shadows.isMarked(value) && !Shadows.isMarked(other);
    }
}
