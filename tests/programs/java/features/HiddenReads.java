import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

public class HiddenReads {
    static final ThreadLocal<String> USER = new ThreadLocal<>();

    static class Point implements Cloneable {
        int x;
        int y;

        Point copy() {
            try {
                return (Point) super.clone();
            } catch (CloneNotSupportedException error) {
                throw new IllegalStateException(error);
            }
        }
    }

    // fail assertion
    static void cloneSeesHalfAnUpdate() throws Exception {
        Point point = new Point();
        Race.run(() -> { point.x = 1; point.y = 1; },
                () -> { Point copy = point.copy(); assert copy.x == copy.y; });
    }

    // pass
    static void cloneUnderTheLock() throws Exception {
        Point point = new Point();
        Race.run(() -> { synchronized (point) { point.x = 1; point.y = 1; } },
                () -> { synchronized (point) { Point copy = point.copy(); assert copy.x == copy.y; } });
    }

    // fail assertion
    static void deepToStringReadsTheRows() throws Exception {
        int[][] rows = {{0}, {0}};
        Race.run(() -> { rows[0][0] = 1; rows[1][0] = 1; },
                () -> { assert !Arrays.deepToString(rows).equals("[[1], [0]]"); });
    }

    // fail assertion
    static void earlierStreamReadsItsArray() throws Exception {
        int[] cells = {5, 5};
        IntStream stream = Arrays.stream(cells);
        Race.run(() -> { cells[0]--; cells[1]++; }, () -> { assert stream.sum() == 10; });
    }

    // fail assertion
    static void earlierBufferReadsItsArray() throws Exception {
        byte[] bytes = {0};
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        Race.run(() -> { assert buffer.get(0) == 0; }, () -> bytes[0] = 1);
    }

    record Holder(Object value) {}

    // fail assertion
    static void aRecordsEqualsReadsItsComponents() throws Exception {
        Date date = new Date(0);
        Race.run(() -> { assert new Holder(date).equals(new Holder(new Date(0))); }, () -> date.setTime(1));
    }

    // fail assertion
    static void aRecordsHashCodeReadsItsComponents() throws Exception {
        Date date = new Date(0);
        Race.run(() -> { assert new Holder(date).hashCode() == 0; }, () -> date.setTime(1));
    }

    // fail assertion
    static void aRecordsToStringReadsItsComponents() throws Exception {
        StringBuffer text = new StringBuffer();
        Race.run(() -> { assert new Holder(text).toString().equals("Holder[value=]"); }, () -> text.append('x'));
    }

    // fail assertion
    static void formatReadsItsArguments() throws Exception {
        StringBuffer text = new StringBuffer();
        Race.run(() -> { assert String.format("%s", text).isEmpty(); }, () -> text.append('x'));
    }

    // fail assertion
    static void fixedContainersAreReadThrough() throws Exception {
        StringBuffer text = new StringBuffer();
        Optional<?> nest = Optional.of(Map.of(1, List.of(text)));
        Race.run(() -> { assert nest.toString().equals("Optional[{1=[]}]"); }, () -> text.append('x'));
    }

    // pass in 1 runs
    static void takingAnItemDoesNotReadIt() throws Exception {
        List<Date> dates = List.of(new Date(0));
        Race.run(() -> dates.get(0), () -> dates.get(0).setTime(1));
    }

    // fail assertion
    static void aWrapperWritesWhatItWraps() throws Exception {
        StringWriter text = new StringWriter();
        PrintWriter printer = new PrintWriter(new PrintWriter(text) {});
        Race.run(() -> { assert text.toString().isEmpty(); }, () -> printer.print('x'));
    }

    // fail assertion
    static void anIteratorOfAListReadsItsArray() throws Exception {
        String[] cells = {"a"};
        var items = Arrays.asList(cells).iterator();
        Race.run(() -> { assert items.next().equals("a"); }, () -> cells[0] = "b");
    }

    // pass in 1 runs
    static void goingThroughASharedListIsNoRace() throws Exception {
        List<String> items = Arrays.asList("a", "b");
        Race.Task read = () -> { for (String item : items) assert items.contains(item); };
        Race.run(read, read);
    }

    record Pair(int first, long second, Integer boxed) {}

    // fail assertion
    static void inputsAreFollowedThroughARecordsEquals(int a, long b, int c) {
        assert !new Pair(a, b, c).equals(new Pair(70_000, 1L << 40, -70_000));
    }

    // fail assertion
    static void inputsAreFollowedThroughARecordsHashCode(int a) {
        assert new Pair(a, 1, 2).hashCode() != 961 * 70_000 + 33;
    }

    // pass in 1 runs
    static void printingARecordPinsNothing(int a) {
        System.out.println(new Holder(new Pair(a, a, a)));
    }

    // fail assertion
    static void readingARecordsTextPinsItsInputs(byte a) {
        assert !new Holder(new Pair(a, 0, 0)).toString().contains("77");
    }

    // incomplete unmodelled: left a ThreadLocal set
    static void taskLeavesAThreadLocal() throws Exception {
        CompletableFuture.runAsync(() -> USER.set("a")).get();
        assert CompletableFuture.supplyAsync(USER::get).get() == null;
    }

    // incomplete unmodelled: threads race on a java.lang.StringBuilder
    static void aMatcherReadsItsText() throws Exception {
        StringBuilder text = new StringBuilder("a");
        var matcher = java.util.regex.Pattern.compile("b").matcher(text);
        Race.run(() -> text.setCharAt(0, 'b'), () -> matcher.matches());
    }

    // incomplete unmodelled: name changes
    static void aThreadIsRenamed() throws Exception {
        Thread main = Thread.currentThread();
        Race.run(() -> main.setName("busy"), () -> main.getName());
    }
}
