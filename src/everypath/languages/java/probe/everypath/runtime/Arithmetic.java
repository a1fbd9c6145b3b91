package everypath.runtime;

import everypath.runtime.Record.DecisionKind;

/** The shadow of each integer instruction, with the JVM's wrap-around, shifts and division. */
public final class Arithmetic {
    // Relations, in the order of the JVM's branch instructions.
    public static final int EQ = 0;
    public static final int NE = 1;
    public static final int LT = 2;
    public static final int GE = 3;
    public static final int GT = 4;
    public static final int LE = 5;

    private Arithmetic() {}

    public static Term binary(int a, int b, Term left, Term right, String operator, int site) {
        return left == null && right == null ? null : apply(32, a, b, left, right, operator, site);
    }

    public static Term binary(long a, long b, Term left, Term right, String operator, int site) {
        return left == null && right == null ? null : apply(64, a, b, left, right, operator, site);
    }

    /** A shift of a long, whose count is an int. */
    public static Term binary(long a, int b, Term left, Term right, String operator, int site) {
        return binary(a, (long) b, left, resize(right, 64), operator, site);
    }

    /** As `iinc` does it. */
    public static Term increase(Term shadow, int amount) {
        return shadow == null ? null : with(shadow, "bvadd", amount);
    }

    public static Term negate(Term shadow) {
        return shadow == null ? null : with(shadow, "bvmul", -1);
    }

    /** Cuts off high bits, or repeats the sign. */
    public static Term resize(Term shadow, int bits) {
        if (shadow == null) {
            return null;
        }
        return decisions().term("resize", bits, shadow, null, wrap(shadow.value, bits));
    }

    /** To a byte or a short, or with 0 bits to a char. */
    public static Term narrow(Term shadow, int bits) {
        if (shadow == null) {
            return null;
        }
        return bits == 0 ? with(shadow, "bvand", 0xFFFF) : resize(resize(shadow, bits), 32);
    }

    /** Records which way a test goes, and returns that. */
    public static boolean branch(int a, int b, Term left, Term right, int relation, int site) {
        return test(32, a, b, left, right, relation, site);
    }

    public static boolean branch(long a, long b, Term left, Term right, int relation, int site) {
        return test(64, a, b, left, right, relation, site);
    }

    /** A switch tests its cases in turn. Each is two characters of the text. */
    public static void select(int value, Term shadow, String cases, int site) {
        for (int index = 0; shadow != null && index < cases.length(); index += 2) {
            int key = cases.charAt(index) << 16 | cases.charAt(index + 1);
            if (branch(value, key, shadow, null, EQ, site)) {
                return;
            }
        }
    }

    static boolean test(int bits, long a, long b, Term left, Term right, int relation, Site site) {
        boolean truth = relation <= NE ? a == b : relation <= GE ? a < b : a <= b;
        if (left != right) {
            Shadows.flush();
            Decisions decisions = decisions();
            String operator = relation <= NE ? "bveq" : relation <= GE ? "bvslt" : "bvsle";
            decisions.record(DecisionKind.BRANCH, operator, decisions.operand(left, bits, a),
                    decisions.operand(right, bits, b), truth, site);
        }
        return truth == (relation == EQ || relation == LT || relation == LE);
    }

    private static boolean test(
            int bits, long a, long b, Term left, Term right, int relation, int site) {
        Site where = left == right ? null : Execution.current().image.sites.get(site);
        return test(bits, a, b, left, right, relation, where);
    }

    private static Term with(Term shadow, String operator, long constant) {
        return apply(shadow.bits, shadow.value, constant, shadow, null, operator, -1);
    }

    private static Term apply(
            int bits, long a, long b, Term left, Term right, String operator, int site) {
        long second = b;
        Term shadow = right;
        switch (operator) {
            case "bvsdiv", "bvsrem" -> {
                if (test(bits, b, 0, right, null, EQ, site)) {
                    return null;
                }
            }
            case "bvshl", "bvashr", "bvlshr" -> {
                second &= bits - 1;
                shadow = right == null ? null : with(right, "bvand", bits - 1);
            }
            default -> {}
        }
        Decisions decisions = decisions();
        return decisions.term(operator, bits, decisions.operand(left, bits, a),
                decisions.operand(shadow, bits, second), wrap(compute(operator, bits, a, second), bits));
    }

    private static long compute(String operator, int bits, long a, long b) {
        return switch (operator) {
            case "bvadd" -> a + b;
            case "bvsub" -> a - b;
            case "bvmul" -> a * b;
            case "bvsdiv" -> a / b;
            case "bvsrem" -> a % b;
            case "bvand" -> a & b;
            case "bvor" -> a | b;
            case "bvxor" -> a ^ b;
            case "bvshl" -> a << b;
            case "bvashr" -> a >> b;
            case "bvlshr" -> (a & -1L >>> 64 - bits) >>> b;
            default -> throw new IllegalArgumentException(operator);
        };
    }

    private static long wrap(long value, int bits) {
        return value << 64 - bits >> 64 - bits;
    }

    private static Decisions decisions() {
        return Execution.current().decisions;
    }
}
