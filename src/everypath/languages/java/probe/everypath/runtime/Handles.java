package everypath.runtime;

import java.lang.invoke.VarHandle;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;

/** Accesses through a VarHandle, Unsafe, a field updater or reflection. Each is a step. */
public final class Handles {
    private static final Map<String, Integer> FIELDS = new HashMap<>();
    private static final Map<VarHandle, String> NAMES = new WeakHashMap<>();
    private static final ClassValue<Map<Long, Integer>> OFFSETS = new ClassValue<>() {
        @Override
        protected Map<Long, Integer> computeValue(Class<?> type) {
            return new HashMap<>();
        }
    };

    private Handles() {}

    /** An instance field is known by its name, and a static one by its class and name. */
    public static int fieldNumber(String name) {
        return FIELDS.computeIfAbsent(name, _ -> FIELDS.size() + 1);
    }

    /** `owner` and `index` are the handle's first two arguments, if they could be such. */
    public static void handle(Object called, Object owner, int index, int site) {
        VarHandle handle = (VarHandle) called;
        List<Class<?>> coordinates = handle.coordinateTypes();
        if (coordinates.isEmpty()) {
            step(null, Access.WHOLE, site);
        } else if (coordinates.size() > 1) {
            boolean isCell = coordinates.getFirst().componentType() == handle.varType();
            step(owner, isCell && index >= 0 ? index : Access.WHOLE, site);
        } else {
            String name = NAMES.computeIfAbsent(
                    handle, _ -> handle.describeConstable().map(d -> d.constantName()).orElse(""));
            step(owner, name.isEmpty() ? Access.WHOLE : fieldNumber(name), site);
        }
    }

    public static void offset(Object owner, long offset, int site) {
        if (owner == null || owner instanceof Class) {
            step(null, Access.WHOLE, site);
            return;
        }
        step(owner, OFFSETS.get(owner.getClass()).computeIfAbsent(offset, _ -> {
            Field field = Internals.fieldAt(owner.getClass(), offset);
            return field == null ? Access.WHOLE : fieldNumber(field.getName());
        }), site);
    }

    public static void whole(Object owner, int site) {
        step(owner, Access.WHOLE, site);
    }

    public static void reflected(Object called, Object owner, int site) {
        Field field = (Field) called;
        if (Modifier.isStatic(field.getModifiers())) {
            initialise(field.getDeclaringClass());
            Taints.pinFields(null, field.getDeclaringClass());
            step(null, Access.WHOLE, site);
        } else {
            step(owner, fieldNumber(field.getName()), site);
        }
    }

    /** A compare-and-set that failed was only a read. */
    public static boolean outcome(boolean succeeded) {
        Execution run = Execution.current();
        if (!succeeded && !run.initialisation.isUnobserved()) {
            run.thread.effects--;
            if (!run.isAlone) {
                Step step = run.record.steps.getLast();
                Access access = step.accesses.getFirst();
                step.accesses = List.of(new Access(access.owner(), access.part(), false));
            }
        }
        return succeeded;
    }

    public static void initialise(Class<?> type) {
        if (Kinds.isRewritten(type)) {
            ((States) type.getClassLoader()).statesOf(type.getName())
                    .forEach(state -> Hooks.initialise(state.number));
        }
    }

    private static void step(Object owner, int part, int number) {
        Execution run = Execution.current();
        Site site = run.image.sites.get(number);
        if (owner != null) {
            Taints.pinFields(owner, owner.getClass());
        }
        int object = owner == null ? Access.STATICS : run.numberOf(owner);
        run.step(new Operation(site, null, new Access(object, part, site.writes)));
    }

    /** The class loader's side of `initialise`. */
    public interface States {
        /** What has to be initialised for the class to be. */
        List<ClassState> statesOf(String name);
    }
}
