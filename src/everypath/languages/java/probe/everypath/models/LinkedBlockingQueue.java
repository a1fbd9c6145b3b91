package everypath.models;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.concurrent.BlockingQueue;

/** java.util.concurrent.LinkedBlockingQueue. */
public class LinkedBlockingQueue<E> extends GatedQueue<E> implements BlockingQueue<E> {
    public LinkedBlockingQueue() { this(Integer.MAX_VALUE); }
    public LinkedBlockingQueue(int capacity) { super(new ArrayDeque<>(), capacity); }

    @SuppressWarnings("this-escape")
    public LinkedBlockingQueue(Collection<? extends E> first) {
        this();
        first.forEach(this::admit);
    }
}
