package everypath.runtime;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Objects of the JDK's that were made from inputs: boxes, and text. A box gives its term back when
 * it is opened. Otherwise the inputs are pinned when the JDK looks inside, so that text which is
 * only printed pins nothing.
 */
public final class Taints {
    /** Ends the name of the field that holds another's shadow. */
    public static final String SHADOW = "$" + Stacks.ADDED;

    private static final Pattern CHARACTER_FIELD = Pattern.compile("%[-\\d$<]*[cC]");
    private static final Map<Object, List<Term>> MARKED = new IdentityHashMap<>();
    /** The terms that go into the text that is being made. */
    private static List<Term> gathered = new ArrayList<>();

    /** Those in what a `toString` has just returned to the JDK. */
    private static final List<Term> RETURNED = new ArrayList<>();

    private Taints() {}

    static void reset() {
        if (!MARKED.isEmpty()) {
            MARKED.clear();
        }
        gathered.clear();
        RETURNED.clear();
    }

    static List<Term> termsOf(Object value) {
        return MARKED.isEmpty() ? null : MARKED.get(value);
    }

    /** After `valueOf`. A box with a shadow must be an object of its own, not a cached one. */
    @SuppressWarnings({"removal", "deprecation"})
    public static Object box(Object box, Term shadow) {
        if (shadow == null) {
            return box;
        }
        Object own = switch (box) {
            case Integer value -> new Integer(value);
            case Long value -> new Long(value);
            case Short value -> new Short(value);
            case Byte value -> new Byte(value);
            case Character value -> new Character(value);
            default -> null;
        };
        if (own == null) {
            Shadows.pin(shadow);
            return box;
        }
        MARKED.put(own, List.of(shadow));
        return own;
    }

    /** The shadow of a box's value, at this width. */
    private static Term unbox(Object box, int bits) {
        List<Term> terms = termsOf(box);
        if (terms == null) {
            return null;
        }
        Term term = terms.getFirst();
        return term.bits == bits ? term : Arithmetic.resize(term, bits);
    }

    static boolean isBox(Object value) {
        return termsOf(value) != null && (value instanceof Number || value instanceof Character);
    }

    /** What `==` would have said of two boxes that came from `valueOf`, or of any other two. */
    public static boolean same(Object a, Object b) {
        if (a == b || !isBox(a) && !isBox(b) || a == null || b == null) {
            return a == b;
        }
        int bits = a instanceof Long ? 64 : 32;
        Site site = ThreadState.current().call;
        return a.getClass() == b.getClass()
                && compare(a, b, Arithmetic.EQ)
                && Arithmetic.test(bits, valueOf(a), -128, unbox(a, bits), null, Arithmetic.GE, site)
                && Arithmetic.test(bits, valueOf(a), 127, unbox(a, bits), null, Arithmetic.LE, site);
    }

    /** Before `equals` or `compareTo`. Two boxes are compared by their terms. */
    public static void comparing(Object a, Object b, boolean orders) {
        if (a == null || b == null) {
            return;
        }
        if (a.getClass() == b.getClass() && (isBox(a) || isBox(b))) {
            if (!compare(a, b, Arithmetic.EQ) && orders) {
                compare(a, b, Arithmetic.LT);
            }
        } else if (!Kinds.isRewritten(a.getClass()) && !isBox(a) && !isBox(b)) {
            pin(a);
            pin(b);
        }
    }

    /** An argument of a call on this receiver, or with null of a static one. */
    public static void give(Object receiver, Object value) {
        if (receiver == null || !Kinds.isAllRewritten(receiver)) {
            pin(value);
        }
    }

    /** After `intValue` or `longValue`, which may also have been a rewritten class's. */
    public static Term unboxed(Object box, int bits) {
        Term returned = Shadows.result();
        return returned != null ? returned : unbox(box, bits);
    }

    /** The JDK is about to look inside this. */
    public static void pin(Object value) {
        if (!MARKED.isEmpty() || !Shadows.ARRAYS.isEmpty()) {
            List<Term> terms = new ArrayList<>();
            collect(value, terms, null);
            terms.forEach(Shadows::pin);
            Shadows.ARRAYS.remove(value);
        }
    }

    /** The JDK is about to read this object's fields, or the class's static ones. */
    static void pinFields(Object owner, Class<?> type) {
        if (!Execution.current().image.hasShadows) {
            return;
        }
        pin(owner);
        for (Class<?> each = type; Kinds.isRewritten(each); each = each.getSuperclass()) {
            for (Field field : each.getDeclaredFields()) {
                boolean isWanted = Modifier.isStatic(field.getModifiers()) == (owner == null);
                if (isWanted && !field.getType().isPrimitive()) {
                    Object value = Internals.reference(owner, field);
                    if (value instanceof Term shadow) {
                        Shadows.pin(shadow);
                    } else if (termsOf(value) != null) {
                        pin(value);
                    }
                }
            }
        }
    }

    /** These go into text, which `mark` is then given. */
    public static void gather(Object value) {
        if (value instanceof Term shadow) {
            gathered.add(shadow);
        } else if (!MARKED.isEmpty() || !Shadows.ARRAYS.isEmpty()) {
            collect(value, gathered, null);
        }
    }

    /** Whether formatting throws depends on the template, and on what fills a character's field. */
    public static void formatting(String template) {
        pin(template);
        if (!gathered.isEmpty() && template != null && CHARACTER_FIELD.matcher(template).find()) {
            gathered.forEach(Shadows::pin);
        }
    }

    /** What was gathered. It is taken before the call, which may run code that makes text too. */
    public static Object takeGathered() {
        if (gathered.isEmpty()) {
            return null;
        }
        Term[] terms = gathered.stream().distinct().toArray(Term[]::new);
        gathered = new ArrayList<>();
        return terms;
    }

    public static Object mark(Object text, Object terms) {
        if (terms == null && RETURNED.isEmpty() || text == null) {
            return text;
        }
        RETURNED.addAll(terms == null ? List.of() : List.of((Term[]) terms));
        // A string may be one that others have too, such as "true".
        Object own = text instanceof String string ? new String(string) : text;
        MARKED.put(own, RETURNED.stream().distinct().toList());
        RETURNED.clear();
        return own;
    }

    /** Text on any stream but ours can be read back. `stream` is null for a logger. */
    public static void printed(Object stream, Object terms) {
        if (stream == null || Surroundings.isOutput(stream)) {
            RETURNED.clear();
        } else {
            RETURNED.addAll(terms == null ? List.of() : List.of((Term[]) terms));
            flush();
        }
    }

    /** A method returns this. `given` is null if its caller is not rewritten. */
    public static void leave(Object value, Term[] given, boolean isText) {
        if (given == null && isText) {
            collect(value, RETURNED, null);
        } else if (given == null) {
            pin(value);
        }
    }

    /** Pins text that the JDK was given, and did not just print or make more text of. */
    static void flush() {
        while (!RETURNED.isEmpty()) {
            Shadows.pin(RETURNED.removeFirst());
        }
    }

    private static void collect(Object value, List<Term> terms, Set<Object> seen) {
        terms.addAll(MARKED.getOrDefault(value, List.of()));
        for (Term cell : Shadows.ARRAYS.getOrDefault(value, new Term[0])) {
            if (cell != null) {
                terms.add(cell);
            }
        }
        Object source = Execution.current().viewed.get(value);
        if (source != null && !(value instanceof Iterator)) {
            collect(source, terms, seen != null ? seen : Collections.newSetFromMap(new IdentityHashMap<>()));
        }
        if (value instanceof Object[] items) {
            Set<Object> visited = seen != null ? seen : Collections.newSetFromMap(new IdentityHashMap<>());
            for (Object item : visited.add(items) ? items : new Object[0]) {
                collect(item, terms, visited);
            }
        }
    }

    private static boolean compare(Object a, Object b, int relation) {
        int bits = a instanceof Long ? 64 : 32;
        return Arithmetic.test(bits, valueOf(a), valueOf(b), unbox(a, bits), unbox(b, bits),
                relation, ThreadState.current().call);
    }

    private static long valueOf(Object box) {
        return box instanceof Character letter ? letter : ((Number) box).longValue();
    }
}
