import everypath.Input;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.function.*;
import org.sosy_lab.sv_benchmarks.Verifier;

public class Inputs {
    static long total;

    record Pair(int left, long right) {}
    interface Limits { int MOST = Input.anyInt(); }

    // fail assertion: 40 -3 true
    static void parametersAreInputs(int a, byte b, boolean c) {
        assert !(a * 3 == 120 && b == -3 && c) : a + " " + b + " " + c;
    }

    // pass
    static void narrowTypesKeepTheirRanges() {
        assert Input.anyByte() >= -128 && Input.anyShort() <= 32767 && Input.anyChar() >= 0;
        int x = Input.anyInt();
        assert (byte) x == (x << 24 >> 24) && (char) x == (x & 0xFFFF) && (short) x == (x << 16 >> 16);
        assert (int) (long) x == x && (x << 33) == 2 * x && -x == ~x + 1;
    }

    // fail assertion: -2147483648
    static void absOfTheLeastInt() {
        int x = Input.anyInt();
        assert Math.abs(x) >= 0 : x;
    }

    // fail exception: ArithmeticException: / by zero
    static void division() {
        total = 100L / (Input.anyLong() - 9_000_000_000L);
    }

    // fail exception: integer overflow
    static void exactArithmetic() {
        Math.addExact(Input.anyInt(0, Integer.MAX_VALUE), 5);
    }

    // fail assertion: 37
    static void aShiftByAnInput() {
        int by = Input.anyInt(0, 63);
        assert (1L << by) != 137438953472L : by;
    }

    // fail assertion: 4321
    static void throughFieldsArraysLambdasAndRecords() {
        int x = Input.anyInt();
        int[][] grid = new int[2][2];
        grid[1][0] = x;
        int[] copy = Arrays.copyOf(grid[1].clone(), 3);
        System.arraycopy(copy, 0, copy, 2, 1);
        IntSupplier captured = new IntSupplier() { public int getAsInt() { return copy[2] + x; } };
        LongUnaryOperator half = n -> n / 2;
        total += new Pair(0, half.applyAsLong(captured.getAsInt())).right();
        assert total != 4321 || x < 0 : x;
    }

    // fail assertion: 777
    static void throughBoxesAndCollections() throws Exception {
        List<Integer> list = new ArrayList<>();
        list.add(Input.anyInt());
        Map<String, Integer> map = new ConcurrentHashMap<>();
        map.put("a", list.get(0));
        BlockingQueue<Integer> queue = new LinkedBlockingQueue<>();
        queue.put(map.get("a"));
        AtomicInteger atomic = new AtomicInteger(1);
        assert atomic.addAndGet(queue.take()) != 778 : list.get(0);
    }

    // fail assertion: 1234
    static void aKeyOfAHashMap() {
        int key = Input.anyInt();
        assert !new HashSet<>(List.of(1234)).contains(key) : key;
    }

    // fail assertion: 128
    static void boxesAreTheSameObjectOnlyIfSmall() {
        int x = Input.anyInt(0, 1000);
        Integer a = x;
        Integer b = x;
        assert a == b : x;
    }

    // pass
    static void sortingThroughAComparator() {
        List<Integer> list = new ArrayList<>();
        for (int i = 0; i < 3; i++) list.add(Input.anyInt());
        Collections.sort(list);
        assert list.get(0) <= list.get(1) && list.get(1) <= list.get(2);
    }

    // pass
    static void sortingAnArray() {
        int[] cells = {Input.anyInt(), Input.anyInt(), Input.anyInt()};
        Arrays.sort(cells);
        assert cells[0] <= cells[1] && cells[1] <= cells[2];
    }

    // pass in 1 runs
    static void printingPinsNothing() {
        int x = Input.anyInt();
        System.out.println("x is " + x);
        System.out.printf("%d%n", x);
        System.out.println(new StringBuilder().append(x).toString());
    }

    // fail assertion: 100
    static void lookingAtTextPinsItsInputs() {
        int x = Input.anyInt(0, 100);
        assert ("" + x).length() < 3 : x;
    }

    // fail assertion
    static void aBoxThatTheJdkComparesIsPinned() {
        int x = Input.anyInt(0, 20);
        assert java.util.stream.Stream.of(1, 2).map(n -> n == 1 ? x : 17).distinct().count() == 2;
    }

    // pass in 1 runs
    static void anObjectThatIsOnlyPrintedPinsNothing() {
        int x = Input.anyInt();
        System.out.println("it is " + new Object() { @Override public String toString() { return "#" + x; } });
    }

    // incomplete input: only 300 of its values
    static void floatingPointPins() {
        assert Input.anyInt() * 0.0 == 0;
    }

    // fail exception: NegativeArraySizeException
    static void anArraysLength() {
        total = new int[Input.anyInt()].length;
    }

    // fail assertion
    static void everyIndexOfALongArray() {
        boolean[] marked = new boolean[400];
        marked[399] = true;
        assert !marked[Input.anyInt(0, 399)];
    }

    // fail assertion
    static void inAnInitialiser() {
        assert Limits.MOST != 99;
    }

    // pass in 6 runs
    static void aLoopsCount() {
        int n = Verifier.nondetInt();
        Verifier.assume(n >= 0 && n < 6);
        int sum = 0;
        for (int i = 0; i < n; i++) sum += 2;
        assert sum == 2 * n;
    }

    // fail assertion
    static void aRandomWithoutASeedIsAnInput() throws Exception {
        Race.run(() -> { assert new Random().nextInt() != 31337 || ThreadLocalRandom.current().nextInt(5, 10) != 9; });
    }

    // pass in 1 runs
    static void aRandomWithASeedIsNot() {
        assert new Random(42).nextInt() == -1170105035;
    }

    // incomplete random
    static void aRandomDouble() {
        assert Math.random() < 1;
    }

    // incomplete input: string
    static void aStringInput() {
        assert Verifier.nondetString() != null;
    }

    // fail assertion
    static void aDigitNeedNotBeAscii(char letter) {
        assert !Character.isDigit(letter) || letter <= '9';
    }

    // pass
    static void throughTestsOfCharacters(int point) {
        if (point < 0x660) assert Character.isDigit(point) == ('0' <= point && point <= '9');
        if (point < 0x80) assert Character.isLetter(point) == (Character.isLowerCase(point) || Character.isUpperCase(point));
    }

    // fail assertion
    static void aCallThatThrowsStillPins(byte month) {
        try {
            assert java.time.LocalDate.of(2024, month, 1).lengthOfMonth() != 29;
        } catch (java.time.DateTimeException error) {
            System.out.println(error.getMessage());
        }
    }

    // fail assertion
    static void aBufferSeesLaterStoresInItsArray(byte x) {
        byte[] bytes = {0};
        var buffer = java.nio.ByteBuffer.wrap(bytes);
        bytes[0] = x;
        assert buffer.get() != 7;
    }

    // fail assertion
    static void aViewSeesLaterStoresInItsArray(byte x) {
        Byte[] bytes = {0};
        List<Byte> view = Arrays.asList(bytes);
        bytes[0] = x;
        assert !view.contains((byte) 7);
    }

    // fail assertion
    static void capturedOutputCanBeRead(byte x) {
        var captured = new java.io.ByteArrayOutputStream();
        System.setOut(new java.io.PrintStream(captured, true));
        System.out.print("x = " + x);
        assert !captured.toString().equals("x = 7");
    }

    // fail assertion
    static void anExceptionsTextCanBeRead(byte x) {
        assert !new RuntimeException(new IndexOutOfBoundsException(x)).getMessage().endsWith(": 7");
    }

    // pass in 1 runs
    static void printingAnExceptionPinsNothing(int x) {
        Exception error = new RuntimeException(new IllegalStateException("x = " + x));
        System.out.printf("%d %s %s%n", x, error, error.getCause().getMessage());
        error.printStackTrace();
    }

    // fail exception
    static void formattingACharacterChecksIt(byte x) {
        String.format("%c", x);
    }

    // fail assertion
    static void anAtomicReferenceComparesSmallBoxes(int x) {
        assert !new AtomicReference<Integer>(7).compareAndSet(x, 1);
    }
}
