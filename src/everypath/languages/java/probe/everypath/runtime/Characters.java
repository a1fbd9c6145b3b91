package everypath.runtime;

import java.util.HashMap;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Makes a test such as Character.isDigit a branch on an input, by the running JDK's own tables. */
public final class Characters {
    private static final Map<String, IntPredicate> TESTS = Map.of(
            "isDigit", Character::isDigit,
            "isLetter", Character::isLetter,
            "isLetterOrDigit", Character::isLetterOrDigit,
            "isAlphabetic", Character::isAlphabetic,
            "isLowerCase", Character::isLowerCase,
            "isUpperCase", Character::isUpperCase,
            "isWhitespace", Character::isWhitespace,
            "isSpaceChar", Character::isSpaceChar,
            "isISOControl", Character::isISOControl);
    /** Where ASCII, the chars and the code points end. A term covers only the input's own block. */
    private static final int[] BLOCK_ENDS = {0x80, 0x10000, Character.MAX_CODE_POINT + 1};

    private record Block(String test, int start, int end) {}

    /** The code points after which a test's answer changes. */
    private static final Map<Block, int[]> EDGES = new HashMap<>();

    private Characters() {}

    public static boolean isTest(String method) {
        return TESTS.containsKey(method);
    }

    /** Before the real call, which then needs no shadow. */
    public static void test(int value, Term shadow, String test, int site) {
        if (shadow == null || Arithmetic.branch(value, 0, shadow, null, Arithmetic.LT, site)) {
            return;
        }
        int start = 0;
        for (int end : BLOCK_ENDS) {
            if (Arithmetic.branch(value, end, shadow, null, Arithmetic.LT, site)) {
                branch(value, shadow, EDGES.computeIfAbsent(new Block(test, start, end), Characters::edges), site);
                return;
            }
            start = end;
        }
    }

    /** `edge - value` is negative past the edge, so the sign of their xor says if an odd number were passed. */
    private static void branch(int value, Term shadow, int[] edges, int site) {
        int parity = 0;
        Term ofParity = null;
        for (int edge : edges) {
            Term distance = Arithmetic.binary(edge, value, null, shadow, "bvsub", site);
            ofParity = Arithmetic.binary(parity, edge - value, ofParity, distance, "bvxor", site);
            parity ^= edge - value;
        }
        Arithmetic.branch(parity, 0, ofParity, null, Arithmetic.LT, site);
    }

    private static int[] edges(Block block) {
        IntPredicate test = TESTS.get(block.test);
        return IntStream.range(block.start, block.end - 1).filter(at -> test.test(at) != test.test(at + 1)).toArray();
    }
}
