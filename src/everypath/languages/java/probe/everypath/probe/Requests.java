package everypath.probe;

import everypath.runtime.Plan;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads what languages/java/requests.py writes. */
final class Requests {
    private final DataInputStream in;
    /** Sent only when it changes. */
    private Set<String> racy = Set.of();

    Requests(InputStream stream) {
        in = new DataInputStream(new BufferedInputStream(stream));
    }

    /** Negative once there are no more. */
    int kind() throws IOException { return in.read(); }
    boolean truth() throws IOException { return in.readBoolean(); }
    String text() throws IOException { return new String(bytes(), StandardCharsets.UTF_8); }

    List<String> texts() throws IOException {
        List<String> texts = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            texts.add(text());
        }
        return texts;
    }

    Plan plan() throws IOException {
        if (truth()) {
            racy = new HashSet<>(texts());
        }
        return new Plan(numbers(), BitSet.valueOf(bytes()), texts(), numbers(), inputs(), policy(), racy,
                in.readLong(), in.readDouble(), truth(), truth(), truth(), in.readLong(), in.readDouble(),
                truth(), truth());
    }

    private Map<String, Long> inputs() throws IOException {
        Map<String, Long> inputs = new HashMap<>();
        for (String name : texts()) {
            inputs.put(name, in.readLong());
        }
        return inputs;
    }

    private Plan.Policy policy() throws IOException {
        if (!truth()) {
            return null;
        }
        BitSet demoteAt = new BitSet();
        for (int step : numbers()) {
            demoteAt.set(step);
        }
        return new Plan.Policy(in.readLong(), Plan.Redraw.valueOf(text()), demoteAt, text());
    }

    private int[] numbers() throws IOException {
        int[] numbers = new int[in.readInt()];
        for (int index = 0; index < numbers.length; index++) {
            numbers[index] = in.readInt();
        }
        return numbers;
    }

    private byte[] bytes() throws IOException {
        return in.readNBytes(in.readInt());
    }
}
