package everypath.models;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.concurrent.BlockingQueue;

/** java.util.concurrent.ArrayBlockingQueue. */
public class ArrayBlockingQueue<E> extends GatedQueue<E> implements BlockingQueue<E> {
    public ArrayBlockingQueue(int capacity) { this(capacity, false); }

    public ArrayBlockingQueue(int capacity, boolean isFair) {
        super(new ArrayDeque<>(), capacity);
        gate.isFair = isFair;
    }

    @SuppressWarnings("this-escape")
    public ArrayBlockingQueue(int capacity, boolean isFair, Collection<? extends E> first) {
        this(capacity, isFair);
        first.forEach(this::admit);
    }
}
