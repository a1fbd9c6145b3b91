package everypath.rewrite;

import everypath.runtime.Limit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** What we know of the JDK's methods that are not rewritten. Each is named as "owner.method". */
final class Library {
    /** Something whose use leaves a search incomplete. */
    record Facility(Pattern methods, Limit.Kind kind, String message) {}

    static final String NATIVES = Names.MODELS + "Natives";
    static final String DEEP = "deep";

    /** Each goes to the method of Natives with this name, if one takes the same arguments. */
    private static final Map<String, String> REDIRECTS = table("""
            java/lang/Object.wait monitorWait
            java/lang/Object.notify monitorNotify
            java/lang/Object.notifyAll monitorNotifyAll
            java/lang/Object.hashCode hashOf
            java/lang/Enum.hashCode hashOf
            java/util/Objects.hashCode hashOrZero
            java/util/Objects.equals areEqual
            java/lang/System.identityHashCode identityHashCode
            java/lang/System.nanoTime nanoTime
            java/lang/System.currentTimeMillis currentTimeMillis
            java/lang/System.exit exit
            java/lang/Runtime.exit exit
            java/lang/Runtime.halt exit
            java/lang/Runtime.availableProcessors availableProcessors
            java/lang/Runtime.addShutdownHook addShutdownHook
            java/lang/Class.forName forName
            java/lang/Class.getName nameOf
            java/lang/Math.random random
            java/lang/StrictMath.random random
            java/lang/ref/Cleaner.register register
            java/time/Clock.systemUTC systemUtc
            java/time/Clock.systemDefaultZone systemDefaultZone
            java/util/UUID.randomUUID randomUuid
            java/util/concurrent/TimeUnit.sleep sleep
            java/util/concurrent/TimeUnit.timedWait timedWait
            java/util/concurrent/TimeUnit.timedJoin timedJoin
            java/util/Collection.parallelStream parallelStream
            """);

    private static final List<Facility> FACILITIES = List.of(
            facility("java/net/(?:\\w*Socket|\\w*URLConnection|URL\\.open|http/|InetAddress).*"
                    + "|javax/net/.*|java/rmi/.*|java/sql/DriverManager.*"
                    + "|java/nio/channels/\\w*(?:Socket|Selector|Datagram|Pipe).*",
                    Limit.Kind.OUTSIDE, "the program uses the network"),
            facility("java/lang/(?:Process\\w*\\..*|Runtime\\.exec)",
                    Limit.Kind.OUTSIDE, "the program uses another process"),
            facility("java/io/(?:File\\w+\\.<init>|RandomAccessFile\\.<init>|File\\.(?:create|delete"
                    + "|exists|length|list|mkdir|rename|is[DF]|lastMod|can).*)|java/nio/file/Files\\..*"
                    + "|java/nio/channels/\\w*FileChannel\\.open",
                    Limit.Kind.UNMODELLED, "what threads do to files is not watched"),
            facility("java/io/Piped\\w+\\.<init>", Limit.Kind.OUTSIDE, "pipes are not modelled"),
            facility("java/lang/(?:(?:System|Runtime)\\.gc|ref/(?:\\w+Reference|ReferenceQueue)\\.<init>)"
                    + "|java/util/WeakHashMap\\.<init>",
                    Limit.Kind.UNMODELLED, "garbage collection is not modelled"),
            facility("java/util/(?:stream/\\w*Stream\\.parallel|Arrays\\.parallel\\w+)",
                    Limit.Kind.UNMODELLED, "parallel streams are run in one thread"),
            facility("java/lang/(?:ThreadGroup|ScopedValue\\S*|management/\\w+)\\..*",
                    Limit.Kind.UNMODELLED, "thread groups, scoped values and management are not modelled"),
            facility("java/awt/(?:EventQueue|Toolkit|Frame)\\..*|javax/swing/.*",
                    Limit.Kind.OUTSIDE, "the program uses a window system"),
            facility("java/lang/(?:invoke/MethodHandle\\.invoke\\w*|foreign/.*|\\w+\\.loadLibrary"
                    + "|ClassLoader\\.<init>)|java/net/URLClassLoader\\.<init>"
                    + "|java/io/Object(?:In|Out)putStream\\.<init>",
                    Limit.Kind.UNMODELLED,
                    "method handles, native code, class loaders and serialisation are not watched"),
            facility("java/util/random/RandomGenerator\\w*\\.(?:getDefault|of|create)",
                    Limit.Kind.RANDOM, "the values of this generator were not varied"));

    /** Elsewhere even a getter may change its object, as a buffer's does. */
    private static final Pattern READS = Pattern.compile("java/(?:lang/(?:Object|Iterable|Comparable"
            + "|CharSequence|\\w*StringB\\w+)|util/(?:\\w*(?:Collection|List|Set|Map|Queue|Deque|Iterator)"
            + "|Map\\$Entry|Date|Properties|Comparator))\\.(?:get|is|has|contains|to|size|length|char"
            + "|index|last|equals|compare|iterator|listIterator|spliterator|stream|keySet|values"
            + "|entrySet|forEach|peek|sub|starts|ends|clone|first|code|capacity).*");
    /** The methods that write an array, or another object, that they are given. */
    private static final Pattern WRITES_ARGUMENTS = Pattern.compile(".*\\.(?:fill|sort|setAll|parallel\\w+"
            + "|read\\w*|getChars|getBytes|nextBytes|toArray|drainTo|invoke)|java/lang/reflect/Array\\.set.*"
            + "|java/nio/\\w+Buffer\\.(?:get|wrap)");
    /** These also read what their receiver and their arguments hold. */
    private static final Pattern READS_DEEPLY = Pattern.compile(".*\\.(?:deep.*|equals|hash(?:Code)?|toString"
            + "|valueOf|format(?:ted)?|print.*|append|join|contains.*|(?:lastI|i)ndexOf)");
    /** What these return goes on using the array that they were given. */
    private static final Pattern KEEPS_ARRAY = Pattern.compile("java/util/Arrays\\.(?:stream|spliterator)"
            + "|java/util/stream/\\w*Stream\\.of|java/nio/\\w+Buffer\\.wrap"
            + "|java/io/(?:ByteArrayInputStream|CharArrayReader)\\.<init>");
    /** What these make is a view of their receiver if that can change, or else of their first argument. */
    private static final Pattern MAKES_VIEW = Pattern.compile("java/(?:io/\\w*(?:Stream|Reader|Writer)"
            + "|util/(?:Scanner|Formatter))\\.<init>|java/util/Arrays\\.asList|java/io/StringWriter\\.getBuffer"
            + "|java/(?:lang/Iterable|util/\\w+)\\.(?:iterator|listIterator|subList|keySet|values|entrySet)"
            + "|java/util/regex/Pattern\\.matcher|java/nio/\\w+Buffer\\.(?:slice|duplicate|as\\w+Buffer)"
            + "|java/nio/CharBuffer\\.wrap");
    /** These never look inside what they are given. */
    private static final Pattern OPAQUE = Pattern.compile("java/util/Objects\\.(?:requireNonNull.*|isNull"
            + "|nonNull)|java/lang/(?:Object\\.(?:getClass|<init>)|Class\\.(?:cast|isInstance)"
            + "|reflect/Array\\.getLength|Throwable\\.(?:\\w+Cause|\\w+Suppressed|(?:get|set|fillIn)StackTrace))");
    /** These only turn what they are given into text. */
    private static final Pattern TEXT = Pattern.compile("java/lang/(?:String\\.(?:valueOf|format"
            + "|formatted|concat)|(?:Object|Integer|Long|Short|Byte|Character|Boolean)\\.toString"
            + "|StringBuilder\\.(?:append|toString)|Throwable\\.(?:get\\w*Message|toString))"
            + "|java/util/(?:Objects|Arrays)\\.toString");
    private static final Pattern PRINTS = Pattern.compile("java/io/PrintStream\\.(?:print.*|format)"
            + "|java/lang/IO\\.print.*|java/util/logging/Logger\\..*");
    private static final Pattern SETTINGS = Pattern.compile(
            "java/lang/System\\.(?:[gs]et|clear)Propert.*|java/util/Locale\\.setDefault");

    private Library() {}

    static String redirect(String method) {
        return REDIRECTS.get(method);
    }

    static Facility facility(String method) {
        for (Facility facility : FACILITIES) {
            if (facility.methods.matcher(method).matches()) {
                return facility;
            }
        }
        return null;
    }

    static boolean writesReceiver(String method) {
        return !READS.matcher(method).matches();
    }

    static boolean writesArgument(String method, int index) {
        return method.equals("java/lang/System.arraycopy")
                ? index == 2
                : WRITES_ARGUMENTS.matcher(method).matches();
    }

    /** The method of Calls that is to be told of an argument. */
    static String argumentHook(String method) {
        return READS_DEEPLY.matcher(method).matches() ? DEEP
                : KEEPS_ARRAY.matcher(method).matches() ? "kept" : "argument";
    }

    static boolean makesView(String method) {
        return MAKES_VIEW.matcher(method).matches();
    }

    static boolean isOpaque(String method) {
        return OPAQUE.matcher(method).matches();
    }

    /** Those that take a range or a code point also check it. */
    static boolean makesText(Call call) {
        String type = call.type().descriptorString();
        boolean checks = type.contains("II)") || call.method().startsWith("java/lang/Character.") && type.contains("(I)");
        return !checks && TEXT.matcher(call.method()).matches();
    }

    static boolean prints(Call call) {
        return PRINTS.matcher(call.method()).matches() || call.signature().equals("printStackTrace()V");
    }

    static boolean usesSettings(String method) {
        return SETTINGS.matcher(method).matches();
    }

    private static Facility facility(String methods, Limit.Kind kind, String message) {
        return new Facility(Pattern.compile(methods), kind, message);
    }

    private static Map<String, String> table(String rows) {
        Map<String, String> table = new HashMap<>();
        rows.lines().map(row -> row.split(" ")).forEach(row -> table.put(row[0], row[1]));
        return table;
    }
}
