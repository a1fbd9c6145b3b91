package everypath.runtime;

import java.util.ArrayList;
import java.util.List;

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
    }

    public static void argument(Object value, boolean writes) {
        Kinds kind = isRewritten ? Kinds.NONE : Kinds.of(value);
        if (kind == Kinds.NONE) {
            return;
        }
        Execution run = Execution.current();
        run.strand.reads++;
        run.strand.effects += writes ? 1 : 0;
        if (run.isWatching()) {
            ACCESSES.add(new Access(run.numberOf(value), Access.WHOLE, writes));
            if (kind == Kinds.UNSAFE && !run.isAlone) {
                Strand first = run.firstCallers.putIfAbsent(value, run.strand);
                shared = first != null && first != run.strand ? value : shared;
            }
        }
    }

    public static void commit(int number) {
        if (ACCESSES.isEmpty()) {
            return;
        }
        Execution run = Execution.current();
        Site site = run.image.sites.get(number);
        if (run.isAlone || !site.isIn(run.plan.racy())) {
            run.quietly(site, List.copyOf(ACCESSES));
            return;
        }
        if (shared != null) {
            run.note(Limit.Kind.UNMODELLED, "threads race on a " + shared.getClass().getName()
                    + ", whose inside is not explored" + Stacks.at(null));
        }
        run.step(new Operation(site, null, ACCESSES.toArray(new Access[0])));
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
