package everypath;

/**
 * Inputs for everypath to choose. When a program is explored, every value that makes a difference
 * is tried. On a plain JVM each call returns the allowed value that is nearest to zero.
 */
public final class Input {
    private Input() {}

    public static int anyInt() {
        return 0;
    }

    /** Both bounds are included. */
    public static int anyInt(int min, int max) {
        assume(min <= max);
        return Math.max(min, Math.min(0, max));
    }

    public static long anyLong() {
        return 0;
    }

    public static short anyShort() {
        return 0;
    }

    public static byte anyByte() {
        return 0;
    }

    public static char anyChar() {
        return 0;
    }

    public static boolean anyBoolean() {
        return false;
    }

    /** An explored run in which this is false is discarded. A plain run cannot go on. */
    public static void assume(boolean condition) {
        if (!condition) {
            throw new IllegalStateException("an assumption is false of the simplest inputs");
        }
    }
}
