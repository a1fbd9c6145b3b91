package everypath.runtime;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import jdk.internal.misc.Unsafe;

/** The few things that have to be done behind the JDK's back. */
public final class Internals {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();

    private Internals() {}

    /** Set.of and Map.of would otherwise be gone through in another order in each JVM. */
    public static void fixIterationOrder() throws ReflectiveOperationException {
        Class<?> type = Class.forName("java.util.ImmutableCollections");
        Field salt = type.getDeclaredField("SALT32L");
        Field reverse = type.getDeclaredField("REVERSE");
        UNSAFE.putLong(UNSAFE.staticFieldBase(salt), UNSAFE.staticFieldOffset(salt), 0x9E3779B9L);
        UNSAFE.putBoolean(UNSAFE.staticFieldBase(reverse), UNSAFE.staticFieldOffset(reverse), true);
    }

    static void forgetConstants(Class<?> type) {
        for (String cache : new String[] {"enumConstants", "enumConstantDirectory"}) {
            UNSAFE.putReference(type, UNSAFE.objectFieldOffset(Class.class, cache), null);
        }
    }

    static void setHash(Enum<?> constant) {
        long offset = UNSAFE.objectFieldOffset(Enum.class, "hash");
        UNSAFE.putInt(constant, offset, constant.name().hashCode() | 1);
    }

    /** Null if there is none, as in an array. */
    static Field fieldAt(Class<?> type, long offset) {
        for (Class<?> each = type; each != null; each = each.getSuperclass()) {
            for (Field field : each.getDeclaredFields()) {
                boolean isStatic = Modifier.isStatic(field.getModifiers());
                if (!isStatic && UNSAFE.objectFieldOffset(field) == offset) {
                    return field;
                }
            }
        }
        return null;
    }

    /** The value of a field that holds a reference. `owner` is ignored if it is static. */
    static Object reference(Object owner, Field field) {
        return Modifier.isStatic(field.getModifiers())
                ? UNSAFE.getReference(UNSAFE.staticFieldBase(field), UNSAFE.staticFieldOffset(field))
                : UNSAFE.getReference(owner, UNSAFE.objectFieldOffset(field));
    }

    /** Throws it as it is, whether or not it is a checked exception. */
    static void raise(Throwable error) {
        UNSAFE.throwException(error);
    }
}
