package everypath.models;

import everypath.runtime.Gate;
import everypath.runtime.ThreadState;
import everypath.runtime.Taints;
import java.util.AbstractMap;
import java.util.Collection;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.LongPredicate;

/**
 * java.util.concurrent.ConcurrentHashMap. Each key has a gate, so calls on different keys do not
 * conflict. `compute` and its like lock the key against writers while the function runs.
 */
public class ConcurrentHashMap<K, V> extends AbstractMap<K, V> implements ConcurrentMap<K, V> {
    private static final long PRESENT = 1;
    private static final long LOCKED = 2;

    /** A key, with a hash that is the same in every run. */
    record Key(Object value, int hash) {
        @Override public int hashCode() { return hash; }
        @Override public boolean equals(Object other) { return Natives.areEqual(value, ((Key) other).value); }
    }

    /** All that is known of a key that has been asked for. */
    final class Slot {
        final Gate gate = all.part();
        Key key;
        V value;
        ThreadState locker;
    }

    /** Its keys, as a set. */
    public static final class KeySetView<K, V> extends MapViews.Keys<K, V> {
        KeySetView(ConcurrentHashMap<K, V> map, V added) { super(map, added); }
    }

    final Gate all = new Gate(0).whole();
    final Map<Key, Slot> present = new HashMap<>();

    private final Map<Key, Slot> slots = new HashMap<>();

    public ConcurrentHashMap() {}
    public ConcurrentHashMap(int room) {}
    public ConcurrentHashMap(int room, float load) {}
    public ConcurrentHashMap(int room, float load, int writers) {}

    @SuppressWarnings("this-escape")
    public ConcurrentHashMap(Map<? extends K, ? extends V> first) { putAll(first); }

    public static <K> KeySetView<K, Boolean> newKeySet() { return new ConcurrentHashMap<K, Boolean>().keySet(true); }
    public static <K> KeySetView<K, Boolean> newKeySet(int room) { return newKeySet(); }

    @Override
    public V get(Object key) {
        Slot slot = slot(key);
        slot.gate.read();
        slot.gate.show(slot.value);
        return slot.value;
    }

    @Override
    public V getOrDefault(Object key, V otherwise) {
        V value = get(key);
        return value != null ? value : otherwise;
    }

    @Override public boolean containsKey(Object key) { return get(key) != null; }
    @Override public V put(K key, V value) { return store(change(key, _ -> true), key, Objects.requireNonNull(value)); }
    @Override public V remove(Object key) { return store(change(key, state -> state == PRESENT), key, null); }

    @Override
    public V putIfAbsent(K key, V value) {
        Objects.requireNonNull(value);
        Slot slot = change(key, state -> state != PRESENT);
        return slot.value != null ? slot.value : store(slot, key, value);
    }

    @Override
    public V replace(K key, V value) {
        Objects.requireNonNull(value);
        Slot slot = change(key, state -> state == PRESENT);
        return slot.value == null ? null : store(slot, key, value);
    }

    @Override public boolean remove(Object key, Object value) { return exchange(key, value, null); }

    @Override
    public boolean replace(K key, V old, V value) {
        return exchange(key, old, Objects.requireNonNull(value));
    }

    @Override
    public V computeIfAbsent(K key, Function<? super K, ? extends V> function) {
        Slot slot = change(key, state -> state != PRESENT);
        return slot.value != null ? slot.value : locked(slot, key, (_, _) -> function.apply(key));
    }

    @Override
    public V computeIfPresent(K key, BiFunction<? super K, ? super V, ? extends V> function) {
        Slot slot = change(key, state -> state == PRESENT);
        return slot.value == null ? null : locked(slot, key, function);
    }

    @Override
    public V compute(K key, BiFunction<? super K, ? super V, ? extends V> function) {
        return locked(change(key, _ -> true), key, function);
    }

    @Override
    public V merge(K key, V value, BiFunction<? super V, ? super V, ? extends V> function) {
        Objects.requireNonNull(value);
        return compute(key, (_, old) -> old == null ? value : function.apply(old, value));
    }

    @Override
    public int size() {
        all.read();
        all.show(present.size());
        return present.size();
    }

    @Override
    public boolean containsValue(Object value) {
        for (V each : values()) {
            if (value.equals(each)) {
                return true;
            }
        }
        return false;
    }

    public long mappingCount() { return size(); }
    public boolean contains(Object value) { return containsValue(value); }
    public Enumeration<K> keys() { return Collections.enumeration(keySet()); }
    public Enumeration<V> elements() { return Collections.enumeration(values()); }
    public KeySetView<K, V> keySet(V added) { return new KeySetView<>(this, added); }
    @Override public KeySetView<K, V> keySet() { return keySet(null); }
    @Override public Collection<V> values() { return MapViews.values(this); }
    @Override public Set<Entry<K, V>> entrySet() { return MapViews.entries(this); }
    @Override public void clear() { keySet().removeIf(_ -> true); }

    private Slot slot(Object key) {
        Taints.pin(key);
        return slots.computeIfAbsent(new Key(key, (int) Natives.plain(Natives.hashOf(key))), known -> {
            Slot slot = new Slot();
            slot.key = known;
            return slot;
        });
    }

    /** The step of a call that may change the key's value, which it does if the test holds. */
    private Slot change(Object key, LongPredicate writes) {
        Slot slot = slot(key);
        if (slot.locker == ThreadState.current()) {
            throw new IllegalStateException("Recursive update");
        }
        slot.gate.pass("the update of a key of %s to end", state -> state < LOCKED, writes, Gate.FOREVER);
        slot.gate.show(slot.value);
        return slot;
    }

    private V store(Slot slot, Object key, V value) {
        V old = slot.value;
        slot.value = value;
        slot.gate.set(value == null ? 0 : PRESENT);
        slot.gate.show(value);
        if (value == null) {
            present.remove(slot.key);
        } else if (old == null) {
            slot.key = new Key(key, slot.key.hash);
            present.put(slot.key, slot);
        }
        return old;
    }

    private boolean exchange(Object key, Object expected, V value) {
        Slot slot = change(key, state -> state == PRESENT);
        boolean matches = slot.value != null && Natives.areEqual(expected, slot.value);
        if (matches) {
            store(slot, key, value);
        }
        return matches;
    }

    private V locked(Slot slot, K key, BiFunction<? super K, ? super V, ? extends V> function) {
        V value = slot.value;
        slot.gate.set(slot.gate.get() | LOCKED);
        slot.locker = ThreadState.current();
        try {
            value = function.apply(key, value);
            return value;
        } finally {
            slot.gate.write();
            slot.locker = null;
            store(slot, key, value);
        }
    }
}
