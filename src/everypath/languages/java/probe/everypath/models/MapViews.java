package everypath.models;

import everypath.runtime.ThreadState;
import java.util.AbstractCollection;
import java.util.AbstractMap.SimpleEntry;
import java.util.AbstractSet;
import java.util.Collection;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Map.Entry;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Function;

/** The keys, values and entries of a ConcurrentHashMap. Each item that is gone through is a step. */
public final class MapViews {
    /** With a value for `added`, keys can be added too. */
    public static class Keys<K, V> extends AbstractSet<K> {
        private final ConcurrentHashMap<K, V> map;
        private final V added;

        Keys(ConcurrentHashMap<K, V> map, V added) {
            this.map = map;
            this.added = added;
        }

        @Override public int size() { return map.size(); }
        @Override public boolean contains(Object key) { return map.containsKey(key); }
        @Override public boolean remove(Object key) { return map.remove(key) != null; }
        @Override public Iterator<K> iterator() { return new Walk<>(map, Entry::getKey); }
        @Override public Spliterator<K> spliterator() { return unsized(this); }

        @Override
        public boolean add(K key) {
            if (added == null) {
                throw new UnsupportedOperationException();
            }
            return map.putIfAbsent(key, added) == null;
        }
    }

    /** Like the JDK's, it is one item ahead, and sees the keys that are added further on. */
    private static final class Walk<K, V, T> implements Iterator<T> {
        private final ConcurrentHashMap<K, V> map;
        private final Function<Entry<K, V>, T> view;
        private final Set<Object> seen = new HashSet<>();
        /** A table that grows is reordered, which must not hide the keys that were there at first. */
        private final Set<Object> original = new HashSet<>();
        private Entry<K, V> last;
        private Entry<K, V> next;

        Walk(ConcurrentHashMap<K, V> map, Function<Entry<K, V>, T> view) {
            this.map = map;
            this.view = view;
            advance();
        }

        @Override public boolean hasNext() { return next != null; }
        @Override public void remove() { map.remove(last.getKey()); }

        @Override
        public T next() {
            if (next == null) {
                throw new NoSuchElementException();
            }
            ThreadState.current().noteEffect();
            last = next;
            advance();
            return view.apply(last);
        }

        @SuppressWarnings({"unchecked", "serial"})
        private void advance() {
            map.all.read();
            if (seen.isEmpty()) {
                original.addAll(map.present.values());
            }
            next = null;
            ConcurrentHashMap<K, V>.Slot found = null;
            for (ConcurrentHashMap<K, V>.Slot slot : map.present.values()) {
                if (seen.contains(slot)) {
                    found = null;
                } else if (found == null) {
                    found = slot;
                }
                if (original.contains(slot) && !seen.contains(slot)) {
                    break;
                }
            }
            if (found != null) {
                seen.add(found);
                next = new SimpleEntry<>((K) found.key.value(), found.value) {
                    @Override
                    public V setValue(V value) {
                        map.put(getKey(), value);
                        return super.setValue(value);
                    }
                };
            }
        }
    }

    private MapViews() {}

    static <K, V> Collection<V> values(ConcurrentHashMap<K, V> map) {
        return new AbstractCollection<>() {
            @Override public int size() { return map.size(); }
            @Override public boolean contains(Object value) { return map.containsValue(value); }
            @Override public Iterator<V> iterator() { return new Walk<>(map, Entry::getValue); }
            @Override public Spliterator<V> spliterator() { return unsized(this); }
        };
    }

    static <K, V> Set<Entry<K, V>> entries(ConcurrentHashMap<K, V> map) {
        return new AbstractSet<>() {
            @Override public int size() { return map.size(); }
            @Override public Iterator<Entry<K, V>> iterator() { return new Walk<>(map, entry -> entry); }
            @Override public Spliterator<Entry<K, V>> spliterator() { return unsized(this); }
        };
    }

    /** A stream must not count on a size that another thread may change. */
    private static <T> Spliterator<T> unsized(Collection<T> items) {
        return Spliterators.spliteratorUnknownSize(items.iterator(), Spliterator.CONCURRENT);
    }
}
