package everypath.rewrite;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.BitSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Makes a class file name the stand-ins, by editing the text in its constant pool (JVMS 4.4). */
final class Renamer {
    private static final int UTF8 = 1;
    private static final int STRING = 8;
    private static final int POOL_START = 10;
    private static final Pattern NAME =
            Pattern.compile("(?<![^L])(?:java/(?:util|lang|security)/|everypath/Input)[\\w/$]*");

    private Renamer() {}

    static byte[] rename(byte[] file, Origin origin) {
        ByteBuffer bytes = ByteBuffer.wrap(file);
        int count = bytes.getChar(POOL_START - 2);
        int[] starts = new int[count + 1];
        BitSet literals = new BitSet();
        int at = POOL_START;
        for (int index = 1; index < count; index++) {
            starts[index] = at;
            int tag = file[at];
            if (tag == STRING) {
                literals.set(bytes.getChar(at + 1));
            }
            at += switch (tag) {
                case UTF8 -> 3 + bytes.getChar(at + 1);
                case 7, STRING, 16, 19, 20 -> 3;
                case 15 -> 4;
                case 5, 6 -> 9;
                default -> 5;
            };
            index += tag == 5 || tag == 6 ? 1 : 0;
        }
        ByteArrayOutputStream out = new ByteArrayOutputStream(file.length + file.length / 8);
        int copied = 0;
        for (int index = 1; index < count; index++) {
            int start = starts[index];
            if (start == 0 || file[start] != UTF8 || literals.get(index)) {
                continue;
            }
            int length = bytes.getChar(start + 1);
            String text = new String(file, start + 3, length, StandardCharsets.ISO_8859_1);
            String renamed = text.indexOf('/') < 0 ? text : renameIn(text, origin);
            if (!renamed.equals(text)) {
                out.write(file, copied, start + 1 - copied);
                out.write(renamed.length() >> 8);
                out.write(renamed.length());
                out.writeBytes(renamed.getBytes(StandardCharsets.ISO_8859_1));
                copied = start + 3 + length;
            }
        }
        out.write(file, copied, file.length - copied);
        return out.toByteArray();
    }

    private static String renameIn(String text, Origin origin) {
        return NAME.matcher(text)
                .replaceAll(name -> Matcher.quoteReplacement(Names.standIn(name.group(), origin)));
    }
}
