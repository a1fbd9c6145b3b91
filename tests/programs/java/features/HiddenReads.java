import java.nio.ByteBuffer;
import java.util.Arrays;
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

    // incomplete unmodelled: left a ThreadLocal set
    static void taskLeavesAThreadLocal() throws Exception {
        CompletableFuture.runAsync(() -> USER.set("a")).get();
        assert CompletableFuture.supplyAsync(USER::get).get() == null;
    }
}
