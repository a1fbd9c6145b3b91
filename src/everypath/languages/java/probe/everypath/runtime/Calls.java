package everypath.runtime;

import java.io.ByteArrayInputStream;
import java.io.CharArrayReader;
import java.nio.Buffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.Spliterator;
import java.util.stream.BaseStream;

/**
 * A call into code of the JDK's that is not rewritten. It is one access, to the whole of each array
 * and mutable object that it is given. Rewritten code calls `receiver` or `begin`, then `argument`
 * for each one, and then `commit`.
 */
public final class Calls {
    private static final List<Access> ACCESSES = new ArrayList<>();
    private static boolean isRewritten;
    /** An object that is not thread-safe, and that another thread has called. */
    private static Object shared;

    private Calls() {}

    public static void begin() {
        ACCESSES.clear();
        isRewritten = false;
        shared = null;
    }

    public static void receiver(Object receiver, boolean writes) {
        begin();
        argument(receiver, writes);
        isRewritten = receiver == null || Kinds.isAllRewritten(receiver);
        boolean isBuffer = receiver instanceof Buffer;
        if (isBuffer || receiver instanceof BaseStream || receiver instanceof Spliterator
                || receiver instanceof ByteArrayInputStream || receiver instanceof CharArrayReader) {
            Execution.current().keptArrays.forEach(array -> argument(array, isBuffer));
        }
    }

    /** Which stream or buffer keeps the array is not known, so a call on any counts as using it. */
    public static void kept(Object value, boolean writes) {
        argument(value, writes);
        if (value != null && value.getClass().isArray()) {
            Execution.current().keptArrays.add(value);
        }
    }

    /** From now on, a call on the view is also one on its source. */
    public static void view(Object view, Object source) {
        if (Kinds.of(view) != Kinds.NONE && Kinds.of(source) != Kinds.NONE) {
            Map<Object, Object> viewed = Execution.current().viewed;
            for (Object each = source; each != view; each = viewed.get(each)) {
                if (each == null) {
                    viewed.putIfAbsent(view, source);
                    return;
                }
            }
        }
    }

    /** An argument that is read together with all that it holds. */
    public static void deep(Object value, boolean writes) {
        argument(value, writes);
        contents(value);
    }

    public static void contents(Object value) {
        if (!isRewritten && !heldBy(value).isEmpty()) {
            addContents(value, Collections.newSetFromMap(new IdentityHashMap<>()));
        }
    }

    /** `Object.clone` reads every field. */
    public static void cloned(Object object, int site) {
        begin();
        Execution run = Execution.current();
        run.thread.reads++;
        if (run.isWatching()) {
            ACCESSES.add(new Access(run.numberOf(object), Access.WHOLE, false));
        }
        commit(site);
    }

    public static void argument(Object value, boolean writes) {
        Kinds kind = isRewritten ? Kinds.NONE : Kinds.of(value);
        if (kind == Kinds.NONE) {
            return;
        }
        Execution run = Execution.current();
        run.thread.reads++;
        run.thread.effects += writes ? 1 : 0;
        if (run.isWatching()) {
            ACCESSES.add(new Access(run.numberOf(value), Access.WHOLE, writes));
            if (kind == Kinds.UNSAFE && !run.isAlone) {
                ThreadState first = run.firstCallers.putIfAbsent(value, run.thread);
                shared = first != null && first != run.thread ? value : shared;
            }
            if (!run.viewed.isEmpty()) {
                argument(run.viewed.get(value), writes && !(value instanceof Iterator));
            }
        }
    }

    /** A model is about to call `equals` or `hashCode`, which reads these unless they are arrays. */
    public static void compared(Object receiver, Object other) {
        if (Kinds.of(receiver) != Kinds.NONE ? !receiver.getClass().isArray() : !heldBy(receiver).isEmpty()) {
            receiver(receiver, false);
            contents(receiver);
            deep(other, false);
            commit(ThreadState.current().call);
        }
    }

    public static void commit(int number) {
        if (!ACCESSES.isEmpty()) {
            commit(Execution.current().image.sites.get(number));
        }
    }

    private static void commit(Site site) {
        if (ACCESSES.isEmpty()) {
            return;
        }
        Execution run = Execution.current();
        if (run.isAlone || !site.isIn(run.plan.racy())) {
            run.logAccesses(site, List.copyOf(ACCESSES));
            return;
        }
        if (shared != null) {
            run.note(Limit.Kind.UNMODELLED, "threads race on a " + shared.getClass().getName()
                    + ", whose inside is not explored" + Stacks.at(null));
        }
        run.step(new Operation(site, null, ACCESSES.toArray(new Access[0])));
    }

    private static void addContents(Object holder, Set<Object> seen) {
        Collection<?> items = heldBy(holder);
        if (!items.isEmpty() && seen.add(holder)) {
            for (Object item : items) {
                argument(item, false);
                addContents(item, seen);
            }
        }
    }

    /** What is in an array, or in one of the few containers of the JDK's that are not rewritten. */
    private static Collection<?> heldBy(Object value) {
        if (value == null || value instanceof String || Kinds.isRewritten(value.getClass())) {
            return List.of();
        }
        String type = value.getClass().getName();
        boolean isFixed = type.startsWith("java.util.ImmutableCollections$") || type.startsWith("java.util.Arrays$");
        return switch (value) {
            case Object[] items -> Arrays.asList(items);
            case Optional<?> optional -> optional.stream().toList();
            case Collection<?> items when isFixed -> items;
            case Map<?, ?> map when isFixed -> map.entrySet();
            case Map.Entry<?, ?> entry when type.equals("java.util.KeyValueHolder") ->
                    List.of(entry.getKey(), entry.getValue());
            default -> List.of();
        };
    }

    /** An object of the JDK's own class cannot pass for one of our copy or model of that class. */
    public static void checkKind(Object value, String original) {
        for (Class<?> type = value == null ? null : value.getClass();
                type != null && !Kinds.isRewritten(type);
                type = type.getSuperclass()) {
            if (type.getName().equals(original)) {
                Surroundings.unmodelled("a cast of a " + original + " that the JDK made");
            }
        }
    }
}
