package everypath.models;

import everypath.runtime.Gate;
import everypath.runtime.ThreadState;
import everypath.runtime.Wait;
import java.util.AbstractQueue;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Queue;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.concurrent.TimeUnit;
import java.util.function.LongPredicate;

/** A concurrent queue whose every call is one step. A pool keeps its own state under this gate too. */
public abstract class GatedQueue<E> extends AbstractQueue<E> {
    /** The gate holds the size, whether the queue's pool is shut down, and a count of changes. */
    static final long SIZE = (1L << 31) - 1;
    static final long CLOSED = 1L << 31;
    private static final long CHANGE = 1L << 32;

    final Gate gate = new Gate(0);
    final Queue<E> items;

    private final long capacity;

    GatedQueue(Queue<E> items, int capacity) {
        if (capacity <= 0) {
            throw new IllegalArgumentException();
        }
        this.items = items;
        this.capacity = Natives.plain(capacity);
    }

    @Override
    public boolean offer(E item) {
        Objects.requireNonNull(item);
        gate.update(hasRoom());
        return admit(item);
    }

    public void put(E item) throws InterruptedException {
        offer(item, Gate.FOREVER, TimeUnit.NANOSECONDS);
    }

    public boolean offer(E item, long time, TimeUnit unit) throws InterruptedException {
        Objects.requireNonNull(item);
        return gate.await(Wait.toChange("room in %s"), hasRoom(), unit.toNanos(time)) && admit(item);
    }

    @Override
    public E poll() {
        gate.update(GatedQueue::hasItems);
        return takeOut();
    }

    @Override
    public E remove() {
        E item = poll();
        if (item == null) {
            throw new NoSuchElementException();
        }
        return item;
    }

    public E take() throws InterruptedException {
        return poll(Gate.FOREVER, TimeUnit.NANOSECONDS);
    }

    public E poll(long time, TimeUnit unit) throws InterruptedException {
        Wait item = Wait.toChange("an item in %s");
        return gate.await(item, GatedQueue::hasItems, unit.toNanos(time)) ? takeOut() : null;
    }

    @Override
    public E peek() {
        gate.read();
        show();
        return items.peek();
    }

    @Override
    public int size() {
        gate.read();
        show();
        return items.size();
    }

    public int remainingCapacity() { return (int) capacity - size(); }
    public int drainTo(Collection<? super E> target) { return drainTo(target, Integer.MAX_VALUE); }
    @Override public void clear() { drainTo(new ArrayList<>()); }
    @Override public boolean contains(Object item) { return find(snapshot(), item) != null; }
    @Override public Object[] toArray() { return snapshot().toArray(); }
    @Override public <T> T[] toArray(T[] array) { return snapshot().toArray(array); }

    @Override
    public Spliterator<E> spliterator() {
        return Spliterators.spliteratorUnknownSize(iterator(), Spliterator.ORDERED);
    }

    public int drainTo(Collection<? super E> target, int most) {
        gate.update(GatedQueue::hasItems);
        List<E> drained = new ArrayList<>();
        while (drained.size() < most && !items.isEmpty()) {
            drained.add(takeOut());
        }
        for (E item : drained) {
            target.add(item);
        }
        return drained.size();
    }

    @Override
    public boolean remove(Object item) {
        gate.update(GatedQueue::hasItems);
        return discard(find(new ArrayList<>(items), item));
    }

    /** It goes through the items that were there when it was made. */
    @Override
    public Iterator<E> iterator() {
        Iterator<E> rest = snapshot().iterator();
        return new Iterator<>() {
            private E last;

            @Override public boolean hasNext() { return rest.hasNext(); }

            @Override
            public E next() {
                ThreadState.current().noteEffect();
                last = rest.next();
                return last;
            }

            @Override
            public void remove() {
                gate.write();
                discard(last);
            }
        };
    }

    static boolean hasItems(long state) {
        return (state & SIZE) > 0;
    }

    // The rest takes no step: it belongs to the one that was just taken.

    boolean admit(E item) {
        boolean fits = items.size() < capacity;
        if (fits) {
            items.add(item);
            changed();
        }
        return fits;
    }

    final E takeOut() {
        E item = items.poll();
        if (item != null) {
            changed();
        }
        show();
        return item;
    }

    final boolean discard(Object item) {
        for (Iterator<E> each = items.iterator(); each.hasNext();) {
            if (each.next() == item) {
                each.remove();
                changed();
                return true;
            }
        }
        return false;
    }

    final void changed() {
        gate.set((gate.get() & ~SIZE) + CHANGE + items.size());
        show();
    }

    private void show() {
        gate.showItems(items);
    }

    private LongPredicate hasRoom() {
        long most = capacity;
        return state -> (state & SIZE) < most;
    }

    private List<E> snapshot() {
        gate.read();
        return new ArrayList<>(items);
    }

    private static <E> E find(List<E> among, Object wanted) {
        for (E item : among) {
            if (wanted != null && wanted.equals(item)) {
                return item;
            }
        }
        return null;
    }
}
