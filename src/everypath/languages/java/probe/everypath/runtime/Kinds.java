package everypath.runtime;

import java.util.Set;
import java.util.regex.Pattern;

/** How much of an object's state is in the JDK's own code, where no hook sees it. */
public enum Kinds {
    /** None: its class is rewritten, or it cannot change. */
    NONE,
    /** Its methods are atomic. */
    SAFE,
    /** A race inside it would not be seen. */
    UNSAFE;

    private static final Pattern STATELESS = Pattern.compile("java\\.(?:lang\\.(?:Object|String"
            + "|Integer|Long|Short|Byte|Character|Boolean|Double|Float|Number|Enum|Record|Class"
            + "|ClassLoader|Runtime|StackTraceElement|reflect\\..*|invoke\\..*|ref\\..*)"
            + "|math\\..*|time\\..*|nio\\.charset\\..*|util\\.(?:Optional.*|Locale|UUID|Abstract\\w+"
            + "|Dictionary|Random|KeyValueHolder|Comparators.*|Collections\\$(?:Empty|Reverse).*"
            + "|ImmutableCollections\\$(?:List12|ListN|Set12|SetN|Map1|MapN|SubList)"
            + "|regex\\.Pattern|logging\\..*|concurrent\\.atomic\\..*Updater.*))"
            + "|(?:jdk\\.internal|sun)\\.(?:misc|nio\\.cs|access|loader)\\..*|java\\.lang\\.System\\$.*"
            + "|java\\.io\\.File|java\\.net\\.UR[IL]|sun\\.nio\\.fs\\.\\w+Path|everypath\\..*");
    private static final Set<String> ATOMIC = Set.of("java.lang.StringBuffer",
            "java.util.Properties", "java.io.PrintStream", "java.io.ByteArrayOutputStream");

    private static final ClassValue<Kinds> OF_CLASS = new ClassValue<>() {
        @Override
        protected Kinds computeValue(Class<?> type) {
            if (isRewritten(type)) {
                return get(type.getSuperclass());
            }
            if (type.isEnum() || type.isHidden() || type.isRecord()
                    || Throwable.class.isAssignableFrom(type) || isStateless(type.getName())) {
                return NONE;
            }
            return type.isArray() || ATOMIC.contains(type.getName()) ? SAFE : UNSAFE;
        }
    };

    public static boolean isStateless(String name) {
        return STATELESS.matcher(name).matches();
    }

    static Kinds of(Object object) {
        return object == null ? NONE : OF_CLASS.get(object.getClass());
    }

    static boolean isAllRewritten(Object object) {
        return isRewritten(object.getClass()) && of(object) == NONE;
    }

    static boolean isRewritten(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return loader != null && Stacks.LOADER.equals(loader.getName()) && !type.isArray();
    }
}
