package everypath.models;

import java.util.Collection;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.concurrent.BlockingQueue;

/** java.util.concurrent.PriorityBlockingQueue. */
public class PriorityBlockingQueue<E> extends GatedQueue<E> implements BlockingQueue<E> {
    private final Comparator<? super E> order;

    public PriorityBlockingQueue() { this(1, null); }
    public PriorityBlockingQueue(int room) { this(room, null); }

    /** Items are compared here and not by the JDK, so that inputs in them are followed. */
    public PriorityBlockingQueue(int room, Comparator<? super E> order) {
        super(new PriorityQueue<>(room, (a, b) -> Integer.compare(Sorting.compare(order, a, b), 0)), Integer.MAX_VALUE);
        this.order = order;
    }

    @SuppressWarnings("this-escape")
    public PriorityBlockingQueue(Collection<? extends E> first) {
        this();
        first.forEach(this::admit);
    }

    public Comparator<? super E> comparator() { return order; }
}
