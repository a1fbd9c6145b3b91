import java.text.SimpleDateFormat;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

public class Containers {
    static int count;

    // fail assertion
    static void aHashMapLosesAnEntry() throws Exception {
        Map<String, Integer> map = new HashMap<>();
        Race.run(() -> map.put("a", 1), () -> map.put("b", 2));
        assert map.size() == 2 && map.containsKey("a") && map.containsKey("b");
    }

    // fail exception: ConcurrentModificationException
    static void aSynchronizedListIsNotSafeToGoThrough() throws Exception {
        List<Integer> list = Collections.synchronizedList(new ArrayList<>(List.of(1, 2)));
        Race.run(() -> list.add(3), () -> { for (int item : list) count += item; });
    }

    // pass in 2 runs
    static void aSynchronizedMapIsSafe() throws Exception {
        Map<String, Integer> map = Collections.synchronizedMap(new TreeMap<>());
        Race.run(() -> map.merge("a", 1, Integer::sum), () -> map.merge("a", 2, Integer::sum));
        assert map.get("a") == 3;
    }

    // fail exception
    static void aVectorsLastElement() throws Exception {
        Vector<Integer> vector = new Vector<>(List.of(1, 2));
        Race.run(() -> vector.get(vector.size() - 1), () -> vector.remove(vector.size() - 1));
    }

    // fail assertion
    static void aLinkedListLosesANode() throws Exception {
        Deque<Integer> deque = new LinkedList<>();
        Race.run(() -> deque.add(1), () -> deque.add(2));
        assert deque.size() == 2;
    }

    // pass in 1 runs
    static void readersDoNotConflict() throws Exception {
        Map<Integer, List<String>> map = new LinkedHashMap<>(Map.of(1, Arrays.asList("a", "b")));
        Race.Task read = () -> { for (var entry : map.entrySet()) assert String.join("", entry.getValue()).equals("ab"); };
        Race.run(read, read);
    }

    // pass in 1 runs
    static void differentKeysDoNotConflict() throws Exception {
        ConcurrentHashMap<String, Integer> map = new ConcurrentHashMap<>();
        Race.run(() -> map.put("a", 1), () -> map.merge("b", 2, Integer::sum));
        assert map.toString().equals("{a=1, b=2}") && map.equals(Map.of("a", 1, "b", 2));
        assert map.values().stream().mapToInt(i -> i).sum() == 3 && new ArrayList<>(map.keySet()).size() == 2;
    }

    // pass
    static void computeIfAbsentRunsOnce() throws Exception {
        Map<String, AtomicInteger> map = new ConcurrentHashMap<>();
        Race.Task add = () -> map.computeIfAbsent("a", key -> { count++; return new AtomicInteger(); }).incrementAndGet();
        Race.run(add, add);
        assert count == 1 && map.get("a").get() == 2;
    }

    // fail assertion
    static void functionsForDifferentKeysRunAtOnce() throws Exception {
        Map<String, Integer> ids = new ConcurrentHashMap<>();
        Race.run(() -> ids.computeIfAbsent("a", key -> count++), () -> ids.computeIfAbsent("b", key -> count++));
        assert !ids.get("a").equals(ids.get("b"));
    }

    // fail assertion
    static void goingThroughAConcurrentMapIsNoSnapshot() throws Exception {
        Map<String, Integer> accounts = new ConcurrentHashMap<>(Map.of("a", 1, "b", 0));
        Race.run(() -> { accounts.put("b", 1); accounts.put("a", 0); }, () -> { accounts.values().forEach(v -> count += v); });
        assert count != 2;
    }

    // pass
    static void copyOnWriteAndSkipLists() throws Exception {
        List<Integer> list = new CopyOnWriteArrayList<>();
        NavigableSet<Integer> sorted = new ConcurrentSkipListSet<>();
        Race.run(() -> { list.add(1); sorted.add(1); }, () -> { for (int item : list) assert item == 1; sorted.add(2); });
        assert sorted.toString().equals("[1, 2]");
    }

    // fail assertion
    static void aRaceWithArraycopy() throws Exception {
        int[] cells = {0, 0};
        int[] copy = new int[2];
        Race.run(() -> { cells[0] = 1; cells[1] = 1; }, () -> System.arraycopy(cells, 0, copy, 0, 2));
        assert copy[0] == copy[1];
    }

    // fail assertion
    static void aStringBufferIsAtomicButNotOrdered() throws Exception {
        StringBuffer text = new StringBuffer();
        Race.run(() -> text.append("a"), () -> text.append("b"));
        assert text.toString().equals("ab");
    }

    // pass in 2 runs
    static void aGuardedStringBuilder() throws Exception {
        StringBuilder text = new StringBuilder();
        Race.Task add = () -> { synchronized (text) { text.append("a"); } };
        Race.run(add, add);
        assert text.length() == 2;
    }

    // incomplete unmodelled: threads race on a java.text.SimpleDateFormat
    static void aSharedDateFormat() throws Exception {
        SimpleDateFormat format = new SimpleDateFormat("yyyy");
        Race.Task use = () -> format.format(new Date(0));
        Race.run(use, use);
    }

    // incomplete unmodelled: parallel streams
    static void aParallelStream() {
        assert List.of(1, 2, 3).parallelStream().mapToInt(i -> i).parallel().sum() == 6;
    }

    // incomplete unmodelled: ConcurrentHashMap.forEachKey
    static void aMethodThatNoModelHas() {
        try { new ConcurrentHashMap<String, String>().forEachKey(1, key -> {}); } catch (Throwable t) { assert false; }
    }

    // incomplete unmodelled: files
    static void aFile() {
        assert !new java.io.File("no such file").exists();
    }
}
