package everypath.models;

import java.util.ArrayDeque;
import java.util.Collection;

/** java.util.concurrent.ConcurrentLinkedQueue. */
public class ConcurrentLinkedQueue<E> extends GatedQueue<E> {
    public ConcurrentLinkedQueue() { super(new ArrayDeque<>(), Integer.MAX_VALUE); }

    @SuppressWarnings("this-escape")
    public ConcurrentLinkedQueue(Collection<? extends E> first) {
        this();
        first.forEach(this::admit);
    }
}
