package everypath.runtime;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;

/** A rewritten class's static state, which each run that uses the class makes again. */
public final class ClassState {
    /** The method that clears its static fields, and then does what its initialiser did. */
    public static final String INITIALISER = "everypath$clinit";

    public final int number;
    public final String name;
    /** It is the JDK's or the compiler's, so it does not matter which thread initialises it. */
    public final boolean isTrusted;

    final Site site;
    /** Those that must be initialised before it. */
    final List<ClassState> parents;
    /** The run that the rest is of. */
    Execution run;
    Gate gate;
    ThreadState initialiser;
    /** No thread needs a step to learn that it is ready. */
    boolean isKnownToAll;

    private final ClassLoader loader;
    private Class<?> type;
    private MethodHandle method;

    public ClassState(
            int number, String name, ClassLoader loader, List<ClassState> parents, boolean trusted) {
        this.number = number;
        this.name = name;
        this.loader = loader;
        this.parents = parents;
        isTrusted = trusted;
        site = new Site(name + ".<clinit>", "", "class " + Stacks.simpleName(name));
    }

    void runInitialiser() throws Throwable {
        if (type == null) {
            // Linked here, since a lookup would report a VerifyError as a missing method.
            type = Class.forName(name, true, loader);
            method = MethodHandles.privateLookupIn(type, MethodHandles.lookup())
                    .findStatic(type, INITIALISER, MethodType.methodType(void.class));
        }
        method.invokeExact();
    }

    /** The JDK remembers an enum's constants, and those of the last run are not this one's. */
    public void forgetConstants() {
        if (type != null && type.isEnum()) {
            Internals.forgetConstants(type);
        }
    }
}
