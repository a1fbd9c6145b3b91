package everypath.runtime;

import java.lang.reflect.Array;
import java.util.IdentityHashMap;
import java.util.Map;

/**
 * Carries terms through calls and arrays. Beside each integer that depends on an input lies its
 * shadow, the term for it; any other has null. Locals and fields have shadows of their own.
 *
 * <p>A caller leaves its arguments' shadows here, with the method's name and type. If no rewritten
 * method of that name takes them, the JDK has used their values, and they are pinned.
 */
public final class Shadows {
    private static final Term[] NONE = {};
    /** The search tries only so many values of a pin, so a longer array is first halved by branches. */
    private static final int MAX_PINNED = 64;

    static final Map<Object, Term[]> ARRAYS = new IdentityHashMap<>();

    private static String callee;
    private static Term[] arguments = NONE;
    /** Where the call is. If it throws, its arguments are pinned only once the program has moved on. */
    private static Site caller;
    private static Term result;

    private Shadows() {}

    static void reset() {
        callee = null;
        arguments = NONE;
        result = null;
        if (!ARRAYS.isEmpty()) {
            ARRAYS.clear();
        }
        Taints.reset();
    }

    static boolean isMarked(Object value) {
        return Taints.termsOf(value) != null;
    }

    /** `method` is interned. `shadows` may be null if no argument has one. */
    public static void call(Term[] shadows, String method) {
        flush();
        callee = method;
        arguments = shadows == null ? NONE : shadows;
        caller = shadows == null ? null : ThreadState.current().call;
        result = null;
    }

    /** The arguments' shadows, or null if the caller is not rewritten. */
    public static Term[] enter(String method) {
        Term[] given = arguments;
        if (callee != method) {
            flush();
            return null;
        }
        callee = null;
        arguments = NONE;
        return given;
    }

    public static Term argument(Term[] given, int index) {
        return given == null || index >= given.length ? null : given[index];
    }

    public static void leave(Term shadow, Term[] given) {
        result = given == null ? null : shadow;
        if (given == null) {
            pin(shadow);
        }
    }

    public static Term result() {
        Term shadow = result;
        result = null;
        flush();
        return shadow;
    }

    /** Pins what no method has taken. */
    static void flush() {
        callee = null;
        Taints.flush();
        if (arguments != NONE) {
            Term[] untaken = arguments;
            arguments = NONE;
            for (Term term : untaken) {
                if (term != null) {
                    Execution.current().decisions.pin(term, caller);
                }
            }
        }
    }

    /** From here on the run depends on this very value. */
    public static void pin(Term shadow) {
        if (shadow != null) {
            Execution run = Execution.current();
            run.decisions.pin(shadow, run.thread.call);
        }
    }

    public static void pin(Term shadow, int site) {
        if (shadow != null) {
            flush();
            Execution run = Execution.current();
            run.decisions.pin(shadow, run.image.sites.get(site));
        }
    }

    /** An index is first tested against the bounds, and then each value within them is tried. */
    public static void index(Object array, int index, Term shadow, int site) {
        if (shadow != null && array != null) {
            int length = Array.getLength(array);
            if (Arithmetic.branch(index, 0, shadow, null, Arithmetic.GE, site)
                    && Arithmetic.branch(index, length, shadow, null, Arithmetic.LT, site)) {
                for (int low = 0, high = length; high - low > MAX_PINNED;) {
                    int middle = low + high >>> 1;
                    boolean isBelow = Arithmetic.branch(index, middle, shadow, null, Arithmetic.LT, site);
                    low = isBelow ? low : middle;
                    high = isBelow ? middle : high;
                }
                pin(shadow, site);
            }
        }
    }

    public static void size(int size, Term shadow, int site) {
        if (shadow != null && Arithmetic.branch(size, 0, shadow, null, Arithmetic.GE, site)) {
            pin(shadow, site);
        }
    }

    public static Term load(Object array, int index) {
        Term[] cells = ARRAYS.isEmpty() ? null : ARRAYS.get(array);
        return cells == null || index < 0 || index >= cells.length ? null : cells[index];
    }

    public static void store(Object array, int index, Term shadow) {
        if (array == null || shadow == null && ARRAYS.isEmpty()) {
            return;
        }
        if (shadow != null && isKept(array)) {
            pin(shadow);
            return;
        }
        Term[] cells = ARRAYS.get(array);
        if (cells == null && shadow != null) {
            cells = new Term[Array.getLength(array)];
            ARRAYS.put(array, cells);
        }
        if (cells != null && index >= 0 && index < cells.length) {
            cells[index] = shadow;
        }
    }

    /** A buffer or a stream may read or write such an array at any time, unseen. */
    private static boolean isKept(Object array) {
        return Execution.current().keptArrays.contains(array);
    }

    /** After `clone`, `Arrays.copyOf` or `Arrays.copyOfRange`. */
    public static void copiedAll(Object copy, Object source, int from) {
        copied(source, from, copy, 0, Math.min(Array.getLength(copy), Array.getLength(source) - from));
    }

    /** After System.arraycopy. */
    public static void copied(Object source, int from, Object target, int to, int count) {
        Term[] cells = ARRAYS.get(source);
        if (cells != null && isKept(target)) {
            Taints.pin(source);
        } else if (cells != null || ARRAYS.containsKey(target)) {
            Term[] copies = ARRAYS.computeIfAbsent(target, _ -> new Term[Array.getLength(target)]);
            System.arraycopy(cells == null ? new Term[from + count] : cells, from, copies, to, count);
        }
    }
}
