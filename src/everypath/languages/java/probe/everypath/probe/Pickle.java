package everypath.probe;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Writes answers as Python pickles of plain data, which Python reads with no loop of its own. A name
 * is sent once, and referred to from then on.
 */
final class Pickle {
    private static final int HEADER = 11;

    private final OutputStream out;
    private final Map<String, Integer> names = new HashMap<>();
    private ByteBuffer bytes = ByteBuffer.allocate(1 << 16).order(ByteOrder.LITTLE_ENDIAN);

    Pickle(OutputStream out) {
        this.out = out;
        bytes.position(HEADER);
    }

    void send() throws IOException {
        code('.');
        bytes.put(0, (byte) 0x80).put(1, (byte) 4).put(2, (byte) 0x95).putLong(3, bytes.position() - HEADER);
        out.write(bytes.array(), 0, bytes.position());
        bytes.position(HEADER);
    }

    /** Begins a tuple. */
    Pickle open() { return code('('); }
    Pickle close() { return code('t'); }
    Pickle none() { return code('N'); }
    Pickle truth(boolean value) { return code(value ? 0x88 : 0x89); }

    Pickle number(long value) {
        if (value >= 0 && value < 256) {
            return code('K').code((int) value);
        }
        code(0x8A).code(8).room(8).putLong(value);
        return this;
    }

    /** As the number that has these bits. */
    Pickle mask(BitSet bits) {
        if (bits.isEmpty()) {
            return number(0);
        }
        byte[] digits = bits.toByteArray();
        code(0x8B).room(digits.length + 5).putInt(digits.length + 1).put(digits).put((byte) 0);
        return this;
    }

    Pickle text(String value) {
        byte[] encoded = value.getBytes(StandardCharsets.UTF_8);
        code('X').room(encoded.length + 4).putInt(encoded.length).put(encoded);
        return this;
    }

    /** Text that is likely to come again. */
    Pickle name(String value) {
        Integer known = names.putIfAbsent(value, names.size());
        if (known == null) {
            text(value).code('r').room(4).putInt(names.size() - 1);
        } else {
            code('j').room(4).putInt(known);
        }
        return this;
    }

    Pickle ellipsis() {
        return name("builtins").name("Ellipsis").code(0x93);
    }

    Pickle numbers(Collection<Integer> numbers) {
        return each(numbers, number -> number(number));
    }

    <T> Pickle each(Collection<T> items, Consumer<T> writer) {
        if (items.isEmpty()) {
            return code(')');
        }
        open();
        items.forEach(writer);
        return close();
    }

    private Pickle code(int code) {
        room(1).put((byte) code);
        return this;
    }

    private ByteBuffer room(int size) {
        if (bytes.remaining() < size) {
            bytes = ByteBuffer.allocate(2 * bytes.capacity() + size).order(bytes.order()).put(bytes.flip());
        }
        return bytes;
    }
}
