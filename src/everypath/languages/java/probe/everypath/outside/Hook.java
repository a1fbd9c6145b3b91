package everypath.outside;

import java.util.function.ObjIntConsumer;

/** What the JDK's patched methods call first. It is defined in the boot loader, where they can see it. */
public final class Hook {
    public static volatile ObjIntConsumer<Object[]> listener;

    private Hook() {}

    public static void before(Object[] arguments, int call) {
        listener.accept(arguments, call);
    }
}
