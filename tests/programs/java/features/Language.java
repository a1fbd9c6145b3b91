import java.util.*;
import java.util.function.*;
import java.util.stream.*;

public class Language {
    static int count;

    enum Colour { RED, GREEN { @Override int weight() { return 2; } }; int weight() { return 1; } }
    enum Registry { INSTANCE; int hits; }
    sealed interface Shape permits Circle, Square, Dot {}
    record Circle(int radius) implements Shape {}
    record Square(int side, Colour colour) implements Shape {}
    enum Dot implements Shape { ONLY }
    interface Named { List<String> NAMES = new ArrayList<>(); default int size() { return NAMES.size(); } }
    static class Broken { static int value = 1 / count; }
    static class First { static int value = Second.value + 1; }
    static class Second { static int value = First.value + 1; }
    static class Plain { static final int[] TABLE = {1, 2, 3}; static void use() { assert TABLE[1] == 2; } }
    static class Leaky { final int value; Leaky() { Race.start(() -> { assert get() == 1; }); value = 1; } int get() { return value; } }
    class Inner { void add() { total++; } }

    int total;

    // pass in 2 runs
    static void enumsAreFreshInEachRun() throws Exception {
        assert Registry.INSTANCE.hits == 0 && Registry.valueOf("INSTANCE") == Registry.INSTANCE;
        assert EnumSet.allOf(Colour.class).iterator().next() == Colour.RED;
        Race.Task hit = () -> { synchronized (Registry.INSTANCE) { Registry.INSTANCE.hits++; } };
        Race.run(hit, hit);
        Map<Colour, Integer> weights = new EnumMap<>(Colour.class);
        weights.put(Colour.GREEN, Colour.GREEN.weight());
        assert weights.toString().equals("{GREEN=2}");
    }

    static int measure(Shape shape) {
        return switch (shape) {
            case Circle(int radius) when radius > 5 -> -1;
            case Circle circle -> circle.radius();
            case Square(int side, Colour colour) -> switch (colour) { case RED -> side; case GREEN -> 2 * side; };
            case Dot.ONLY -> 0;
        };
    }

    // pass in 2 runs
    static void recordsAndPatternSwitches() throws Exception {
        Race.run(() -> count = 1, () -> count = 2);
        assert measure(new Circle(2)) == 2 && measure(new Circle(9)) == -1 && measure(Dot.ONLY) == 0;
        assert measure(new Square(3, Colour.GREEN)) == 6;
        assert new HashSet<>(List.of(new Square(1, Colour.RED))).contains(new Square(1, Colour.RED));
        assert (new Circle(1) + " " + 1.5 + 'c').equals("Circle[radius=1] 1.5c");
        assert switch ("b" + count / 5) { case "a0" -> false; case "b0" -> true; default -> false; };
    }

    // pass in 2 runs
    static void anInterfacesFieldsAreFreshInEachRun() throws Exception {
        Named.NAMES.add("x");
        Race.run(() -> count = 1, () -> count = 2);
        assert new Named() {}.size() == 1;
    }

    // pass
    static void lambdasAndMethodReferences() {
        Supplier<List<Integer>> make = ArrayList::new;
        Function<Integer, Long> widen = Integer::longValue;
        ToLongFunction<String> length = String::length;
        IntFunction<int[]> array = int[]::new;
        BinaryOperator<Integer> sum = Integer::sum;
        Runnable ignoring = new StringBuilder("ab")::reverse;
        Comparator<String> order = Comparator.comparing(String::length);
        Runnable marked = (Runnable & java.io.Serializable) () -> count++;
        ignoring.run();
        marked.run();
        assert make.get().isEmpty() && widen.apply(3) == 3L && length.applyAsLong("abc") == 3;
        assert array.apply(2).length == 2 && sum.apply(1, 2) == 3 && order.compare("a", "bb") < 0;
        ArrayList<Integer> squares = (ArrayList<Integer>) IntStream.range(0, 4).mapToObj(i -> i * i).collect(Collectors.toList());
        assert squares.equals(List.of(0, 1, 4, 9));
        assert Stream.of("a", "bb", "cc").collect(Collectors.groupingBy(String::length, Collectors.counting())).get(2) == 2;
    }

    // fail assertion
    void anInnerClassRacesOnItsOuterObject() throws Exception {
        Race.run(new Inner()::add, new Inner()::add);
        assert total == 2;
    }

    synchronized void failInside() {
        total++;
        throw new IllegalStateException();
    }

    // pass in 2 runs
    void anExceptionReleasesTheMonitor() throws Exception {
        Race.Task task = () -> { try { failInside(); } catch (IllegalStateException e) { assert !Thread.holdsLock(this); } };
        Race.run(task, task);
        assert total == 2;
    }

    // pass in 1 runs
    static void itDoesNotMatterWhoRunsAPlainInitialiser() throws Exception {
        Race.run(Plain::use, Plain::use);
    }

    // fail deadlock
    static void initialisersThatNeedEachOther() throws Exception {
        Race.run(() -> { int a = First.value; }, () -> { int b = Second.value; });
    }

    static class Hen { static final Egg EGG = new Egg(); }
    static class Egg { static final Hen HEN = new Hen(); }

    // fail deadlock
    static void initialisersThatOnlyConstructEachOther() throws Exception {
        Race.run(Hen::new, Egg::new);
    }

    static class Base { static final Base EMPTY = new Derived(); }
    static class Derived extends Base {}

    // fail deadlock
    static void anInitialiserMakesASubclassWithoutStaticState() throws Exception {
        Race.run(Base::new, Derived::new);
    }

    interface Default { Default ONLY = new Standard(); default void use() {} }
    static class Standard implements Default {}

    // fail deadlock
    static void anInterfaceMakesItsImplementation() throws Exception {
        Race.run(() -> Default.ONLY.use(), Standard::new);
    }

    static class Table extends Plain {}

    // pass in 1 runs
    static void itDoesNotMatterWhoInitialisesAPlainSubclass() throws Exception {
        Race.run(Plain::new, Table::new, Table::new, () -> Colour.GREEN.weight(), () -> Colour.GREEN.weight());
    }

    static class Counting { static final Thread BY = Thread.currentThread(); static { count++; } }
    static class Later extends Counting { static int own; static void use() {} }

    // fail assertion
    static void aSubclassMayBeFirstToInitialiseItsParent() throws Exception {
        Race.run(() -> { new Counting(); Later.use(); assert Counting.BY == Thread.currentThread(); },
                () -> { Thread.sleep(1); Later.use(); });
    }

    record All(boolean z, byte b, short s, char c, int i, long j, float f, double d, String text, Object none) {}
    record Nothing() {}

    // pass
    static void aRecordsImplicitMethodsGiveWhatTheJdksGive() {
        Function<Double, All> make = d -> new All(true, (byte) -1, (short) 2, 'c', 3, 1L << 40, 0.5f, d, "t", null);
        All all = make.apply(Double.NaN);
        assert all.toString().equals("All[z=true, b=-1, s=2, c=c, i=3, j=1099511627776, f=0.5, d=NaN, text=t, none=null]");
        assert all.hashCode() == 870048218;
        assert all.equals(make.apply(Double.NaN)) && !make.apply(0.0).equals(make.apply(-0.0));
        assert !all.equals(null) && !all.equals(new Nothing()) && new Nothing().equals(new Nothing());
        assert new Nothing().toString().equals("Nothing[]") && new Nothing().hashCode() == 0;
    }

    // incomplete blocked
    static void waitingOnAThreadForItsEndIsNoDeadlock() throws Exception {
        Thread thread = new Thread(() -> count = 1);
        synchronized (thread) {
            thread.start();
            while (thread.isAlive()) thread.wait();
        }
    }

    static class Names { static final List<String> ALL = new ArrayList<>(); static void add(String name) { ALL.add(name); } }
    static class Left { static { Names.add("left"); } }
    static class Right { static { Names.add("right"); } }

    // fail assertion
    static void initialisersRaceThroughAnotherClass() throws Exception {
        Names.add("main");
        Race.run(Left::new, Right::new);
        assert Names.ALL.get(1).equals("left");
    }

    static class Counted { int n; Counted() { while (n < 3) n++; } }

    // pass
    static void loopsThatChangeNoLocalAreNotAllWaiting() {
        new Counted();
        java.nio.ByteBuffer buffer = java.nio.ByteBuffer.allocate(4);
        while (buffer.hasRemaining()) buffer.get();
        for (int value : new java.util.concurrent.ConcurrentHashMap<>(Map.of(1, 1, 2, 1, 3, 1)).values()) assert value == 1;
        for (int value : new java.util.concurrent.LinkedBlockingQueue<>(List.of(1, 1, 1))) assert value == 1;
        for (int value : List.of(1, 1, 1)) assert value == 1;
    }

    // pass
    static void aFailedInitialiserIsNotRunAgain() {
        try { count = Broken.value; assert false; } catch (ExceptionInInitializerError e) { assert e.getCause() instanceof ArithmeticException; }
        try { count = Broken.value; assert false; } catch (NoClassDefFoundError expected) {}
    }

    // fail assertion
    static void thisEscapesBeforeAFinalFieldIsSet() {
        new Leaky();
    }

    // pass in 2 runs
    static void hashesOfPlainObjectsAreTheSameInEachRun() throws Exception {
        Set<Object> things = new HashSet<>(List.of(new Object(), new Language(), Colour.RED, new int[0], new Object()));
        for (Object thing : things) {
            if (thing instanceof Language) { synchronized (thing) { Race.run(() -> count = 1, () -> count = 2); } }
            else { synchronized (thing) { count += thing.hashCode() & 1; } }
        }
    }

    // fail exception: NullPointerException: Cannot invoke "String.length()" because "name" is null
    static void aNullIsNamedAsTheJvmNamesIt() {
        String name = count == 0 ? null : "";
        name.length();
    }

    // pass
    static void standInsGoByTheirOwnNames() {
        assert new ArrayList<>().getClass().getName().equals("java.util.ArrayList");
        assert Thread.currentThread().getClass().getName().equals("java.lang.Thread");
    }

    // fail exception: StackOverflowError
    static void endlessRecursion() {
        endlessRecursion();
    }

    // pass
    static void wideValuesOnTheStack() {
        long[] longs = {1, 2};
        double[] doubles = {0.5};
        long kept = longs[0]++ + (longs[1] += 5) + (count = 3);
        assert kept == 11 && (doubles[0] *= 4) == 2 && longs[0] == 2;
    }

    // fail assertion
    static void aRaceThroughReflection() throws Exception {
        var field = Language.class.getDeclaredField("count");
        Race.Task add = () -> field.setInt(null, field.getInt(null) + 1);
        Race.run(add, add);
        assert count == 2;
    }
}
