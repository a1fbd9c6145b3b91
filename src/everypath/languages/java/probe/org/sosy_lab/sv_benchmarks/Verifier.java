package org.sosy_lab.sv_benchmarks;

import everypath.Input;
import everypath.runtime.Limit;
import everypath.runtime.Surroundings;

/** The inputs of SV-COMP's Java programs. It replaces any class of this name on the class path. */
public final class Verifier {
    private static final double[] NUMBERS = {0, 1, -1, 0.5, 1e30, -1e30, Double.NaN};
    private static final String[] STRINGS = {"", "a", "0", "-12", " Hello, World "};

    private Verifier() {}

    public static void assume(boolean condition) { Input.assume(condition); }
    public static boolean nondetBoolean() { return Input.anyBoolean(); }
    public static byte nondetByte() { return Input.anyByte(); }
    public static char nondetChar() { return Input.anyChar(); }
    public static short nondetShort() { return Input.anyShort(); }
    public static int nondetInt() { return Input.anyInt(); }
    public static long nondetLong() { return Input.anyLong(); }
    public static float nondetFloat() { return (float) nondetDouble(); }
    public static double nondetDouble() { return NUMBERS[few(NUMBERS.length, "floating-point")]; }
    public static String nondetString() { return STRINGS[few(STRINGS.length, "string")]; }

    private static int few(int count, String kind) {
        Surroundings.limit(Limit.Kind.INPUT, "only " + count + " values of a " + kind + " input were tried");
        return Surroundings.choose(count);
    }
}
