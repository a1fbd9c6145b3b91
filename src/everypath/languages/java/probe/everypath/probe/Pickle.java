package everypath.probe;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Writes answers as Python pickles of plain data, which Python reads with no loop of its own. A
 * name is sent once, and referred to from then on. The codes are those of Python's pickletools.
 */
final class Pickle {
    private static final int HEADER = 11;
    private static final int PROTOCOL = 0x80;
    private static final int FRAME = 0x95;
    private static final int LONG = 0x8A;
    private static final int LONGER = 0x8B;

    private final OutputStream out;
    private final Map<String, Integer> names = new HashMap<>();
    private byte[] bytes = new byte[1 << 16];
    private int size = HEADER;

    Pickle(OutputStream out) {
        this.out = out;
    }

    void send() throws IOException {
        int end = code('.').size;
        size = 0;
        code(PROTOCOL).code(4).code(FRAME).digits(end - HEADER, 8);
        out.write(bytes, 0, end);
    }

    /** Begins a tuple. */
    Pickle open() { return code('('); }
    Pickle close() { return code('t'); }
    Pickle none() { return code('N'); }
    Pickle truth(boolean value) { return code(value ? 0x88 : 0x89); }
    Pickle ellipsis() { return name("builtins").name("Ellipsis").code(0x93); }

    Pickle number(long value) {
        if (value >= 0 && value < 256) {
            return code('K').code((int) value);
        }
        return value == (int) value ? code('J').digits(value, 4) : code(LONG).code(8).digits(value, 8);
    }

    /** As the number that has these bits. */
    Pickle mask(BitSet bits) {
        if (bits.length() < Long.SIZE) {
            return number(bits.isEmpty() ? 0 : bits.toLongArray()[0]);
        }
        byte[] digits = bits.toByteArray();
        return code(LONGER).digits(digits.length + 1, 4).copy(digits).code(0);
    }

    Pickle text(String value) {
        byte[] encoded = value.getBytes(StandardCharsets.UTF_8);
        return code('X').digits(encoded.length, 4).copy(encoded);
    }

    /** Text that is likely to come again. */
    Pickle name(String value) {
        Integer known = names.get(value);
        if (known != null) {
            return code('j').digits(known, 4);
        }
        names.put(value, names.size());
        return text(value).code('r').digits(names.size() - 1, 4);
    }

    Pickle numbers(Collection<Integer> numbers) {
        return numbers.isEmpty() ? code(')') : each(numbers, number -> number(number));
    }

    <T> Pickle each(Collection<T> items, Consumer<T> writer) {
        open();
        items.forEach(writer);
        return close();
    }

    private Pickle digits(long value, int count) {
        for (int index = 0; index < count; index++) {
            code((int) (value >> Byte.SIZE * index));
        }
        return this;
    }

    private Pickle copy(byte[] more) {
        for (byte each : more) {
            code(each);
        }
        return this;
    }

    private Pickle code(int code) {
        if (size == bytes.length) {
            bytes = Arrays.copyOf(bytes, 2 * size);
        }
        bytes[size++] = (byte) code;
        return this;
    }
}
