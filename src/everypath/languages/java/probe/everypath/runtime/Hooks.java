package everypath.runtime;

import java.lang.reflect.Array;

/** What rewritten code calls at fields, arrays, monitors and calls. Sites are given by number. */
public final class Hooks {
    private static final ClassValue<Boolean> HAS_OWN_HASH = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            try {
                return Kinds.isRewritten(type) && !type.isHidden()
                        || type.getMethod("hashCode").getDeclaringClass() != Object.class;
            } catch (NoSuchMethodException impossible) {
                throw new AssertionError(impossible);
            }
        }
    };

    private static Object lastArray;
    private static int lastIndex;

    private Hooks() {}

    public static void field(Object owner, int number) {
        Execution run = Execution.current();
        Site site = run.image.sites.get(number);
        if (isWatched(run, site) && owner != null) {
            run.access(run.numberOf(owner), site.field, site);
        }
    }

    public static void staticField(int number) {
        Execution run = Execution.current();
        Site site = run.image.sites.get(number);
        if (run.initialisation.isUnobserved()) {
            run.initialisation.check(site);
        }
        if (site.field >= 0 && isWatched(run, site)) {
            run.access(Access.STATICS, site.field, site);
        }
    }

    public static void element(Object array, int index, int number) {
        Execution run = Execution.current();
        Site site = run.image.sites.get(number);
        if (isWatched(run, site) && array != null && index >= 0) {
            run.access(run.numberOf(array), index, site);
        }
        if (run.tracer != null) {
            lastArray = array;
            lastIndex = index;
        }
    }

    /** In a traced run, after an access to an array. */
    public static void elementValue() {
        value(Array.get(lastArray, lastIndex));
    }

    /** An enum's constant is being made. Its hash is to be the same in every run. */
    public static void constant(Object constant) {
        Internals.setHash((Enum<?>) constant);
    }

    /** Whether its `hashCode` is more than its address. */
    public static boolean hasOwnHash(Object object) {
        return HAS_OWN_HASH.get(object.getClass());
    }

    /** The program is about to call a model, whose steps belong to this site. */
    public static void at(int site) {
        Execution run = Execution.current();
        run.thread.call = run.image.sites.get(site);
    }

    public static void enter(Object monitor, int site) {
        ThreadState me = ThreadState.current();
        Site call = me.call;
        at(site);
        Mutex.of(monitor).lock(false, Gate.FOREVER);
        me.call = call;
    }

    public static void exit(Object monitor, int site) {
        ThreadState me = ThreadState.current();
        Site call = me.call;
        at(site);
        Mutex.of(monitor).unlock(false);
        me.call = call;
    }

    public static void initialise(int type) {
        Execution run = Execution.current();
        ClassState state = run.image.classes.get(type);
        if (state.run != run || !state.isKnownToAll) {
            run.initialisation.require(state);
        }
    }

    /** At the start of a handler that could catch an error of ours. */
    public static void caught(Throwable error) {
        Faults.inspect(error);
    }

    public static void reach(int probe) {
        Execution.current().record.reached.set(probe);
    }

    /** Stands in for an address, which differs from run to run. */
    public static int identity(Object object) {
        Execution run = Execution.current();
        ThreadState me = run.thread;
        return object == null ? 0 : run.hashes.computeIfAbsent(object, _ -> {
            me.effects++;
            return (me.name.hashCode() * 1_000_003 + ++me.hashes) * 0x9E3779B1 >>> 1;
        });
    }

    /** In a traced run: what the last access read or wrote. */
    public static void value(Object value) {
        Tracer tracer = Execution.current().tracer;
        if (tracer != null) {
            tracer.show(value);
        }
    }

    /** In a traced run: the variables in scope, whose names have spaces between them. */
    public static void variables(String names, Object[] values) {
        Execution.current().tracer.scope(names.split(" "), values);
    }

    /** In a traced run, after `variables`. */
    public static void throwing(Object error) {
        Execution.current().tracer.throwing(error);
    }

    private static boolean isWatched(Execution run, Site site) {
        if (!site.writes) {
            run.thread.reads++;
        } else if (!site.isHarmless) {
            run.thread.effects++;
        }
        return run.isWatching();
    }
}
