package everypath.models;

import everypath.runtime.ThreadState;
import java.util.Map;
import java.util.function.Supplier;

/** java.lang.ThreadLocal. */
public class ThreadLocal<T> {
    public ThreadLocal() {}

    public static <S> ThreadLocal<S> withInitial(Supplier<? extends S> supplier) {
        return new ThreadLocal<>() {
            @Override protected S initialValue() { return supplier.get(); }
        };
    }

    @SuppressWarnings("unchecked")
    public T get() {
        Map<ThreadLocal<?>, Object> locals = Thread.currentThread().locals;
        if (!locals.containsKey(this)) {
            store(initialValue());
        }
        return (T) locals.get(this);
    }

    public void set(T value) { store(value); }

    public void remove() {
        ThreadState.current().noteEffect();
        Thread.currentThread().locals.remove(this);
    }

    protected T initialValue() { return null; }

    private void store(T value) {
        ThreadState.current().noteEffect();
        Thread.currentThread().locals.put(this, value);
    }
}
