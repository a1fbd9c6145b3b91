package everypath.rewrite;

import java.lang.constant.ClassDesc;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * Which of the JDK's classes the program gets a stand-in for. Collections and most of
 * java.util.concurrent are copied from the running JDK and rewritten, and the synchronisers are
 * models. Interfaces stay the JDK's own, so a stand-in can be handed to any code.
 */
final class Names {
    static final String COPIES = "everypath/jdk/";
    static final String MODELS = "everypath/models/";
    static final String VERIFIER = "org/sosy_lab/sv_benchmarks/Verifier";

    private static final Set<String> COLLECTIONS = Set.of(("AbstractCollection AbstractList "
            + "AbstractMap AbstractQueue AbstractSequentialList AbstractSet ArrayDeque ArrayList "
            + "BitSet Collections EnumMap EnumSet HashMap HashSet Hashtable IdentityHashMap "
            + "LinkedHashMap LinkedHashSet LinkedList PriorityQueue Stack Timer TimerTask TreeMap "
            + "TreeSet Vector").split(" "));
    private static final Map<String, String> OTHERS = Map.of(
            "everypath/Input", MODELS + "Input",
            "java/lang/Thread", MODELS + "Thread",
            "java/lang/ThreadLocal", MODELS + "ThreadLocal",
            "java/lang/InheritableThreadLocal", MODELS + "InheritableThreadLocal",
            "java/security/SecureRandom", MODELS + "SecureRandom",
            "java/util/concurrent/CompletionStage", MODELS + "CompletableFuture",
            "java/util/Random", MODELS + "Random",
            "java/util/stream/Collectors", COPIES + "java/util/stream/Collectors");
    private static final Map<String, String> KNOWN = new HashMap<>();

    private Names() {}

    /** A model uses the JDK's own collections, since no step may be taken inside those. */
    static String standIn(String name, Origin user) {
        if (user == Origin.MODEL && name.startsWith("java/") && !isConcurrent(name)) {
            return name;
        }
        int nested = name.indexOf('$');
        String outer = nested < 0 ? name : name.substring(0, nested);
        String renamed = KNOWN.get(outer);
        if (renamed == null) {
            renamed = rename(outer);
            KNOWN.put(outer, renamed);
        }
        return nested < 0 ? renamed : renamed + name.substring(nested);
    }

    static String of(ClassDesc type) {
        String descriptor = type.descriptorString();
        return type.isClassOrInterface()
                ? descriptor.substring(1, descriptor.length() - 1)
                : descriptor;
    }

    static ClassDesc runtime(String simpleName) {
        return ClassDesc.ofInternalName("everypath/runtime/" + simpleName);
    }

    private static boolean isConcurrent(String name) {
        return name.startsWith("java/util/concurrent/");
    }

    private static String rename(String name) {
        String simple = name.substring(name.lastIndexOf('/') + 1);
        if (OTHERS.containsKey(name)) {
            return OTHERS.get(name);
        }
        if (name.equals("java/util/" + simple)) {
            // Only a copy can name a class that is private to the package.
            boolean isCopied = COLLECTIONS.contains(simple) || lacks(name, Modifier.PUBLIC);
            return isCopied ? COPIES + name : name;
        }
        if (!isConcurrent(name) || simple.matches("TimeUnit|.*Exception|.*FieldUpdater")) {
            return name;
        }
        if (ClassLoader.getSystemResource(MODELS + simple + ".class") != null) {
            return MODELS + simple;
        }
        return lacks(name, Modifier.INTERFACE) ? COPIES + name : name;
    }

    private static boolean lacks(String name, int modifier) {
        try {
            int modifiers = Class.forName(name.replace('/', '.'), false, null).getModifiers();
            return (modifiers & modifier) == 0;
        } catch (ClassNotFoundException unknown) {
            return false;
        }
    }
}
