package everypath.models;

import everypath.runtime.Inputs;

/** everypath.Input, when a program is explored. */
public final class Input {
    private Input() {}

    public static int anyInt() { return Inputs.anyInt(Integer.MIN_VALUE, Integer.MAX_VALUE); }
    public static long anyLong() { return Inputs.anyLong(Long.MIN_VALUE, Long.MAX_VALUE); }
    public static short anyShort() { return (short) Inputs.anyInt(Short.MIN_VALUE, Short.MAX_VALUE); }
    public static byte anyByte() { return (byte) Inputs.anyInt(Byte.MIN_VALUE, Byte.MAX_VALUE); }
    public static char anyChar() { return (char) Inputs.anyInt(0, Character.MAX_VALUE); }
    public static boolean anyBoolean() { return Inputs.anyBoolean(); }

    public static int anyInt(int min, int max) {
        assume(min <= max);
        return Inputs.anyInt(min, max);
    }

    public static void assume(boolean condition) {
        if (!condition) {
            Inputs.discard();
        }
    }
}
