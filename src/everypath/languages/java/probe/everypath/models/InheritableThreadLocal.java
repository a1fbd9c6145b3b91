package everypath.models;

/** java.lang.InheritableThreadLocal. */
public class InheritableThreadLocal<T> extends ThreadLocal<T> {
    public InheritableThreadLocal() {}

    protected T childValue(T parentValue) { return parentValue; }

    final T forChild() { return childValue(get()); }
}
