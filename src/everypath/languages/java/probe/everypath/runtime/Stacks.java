package everypath.runtime;

import java.util.ArrayList;
import java.util.List;

/** Stack traces and class names as the user knows them, without what we added or renamed. */
public final class Stacks {
    /** The name of the class loader of rewritten classes. */
    public static final String LOADER = "everypath";
    /** What is put before the name of a copy of one of the JDK's classes. */
    public static final String COPIES = "everypath.jdk.";
    public static final String MODELS = "everypath.models.";
    /** In the name of each class, method and field that we add. */
    public static final String ADDED = "everypath$";

    /** Of a failure that a test framework throws, it is the caller's line that counts. */
    private static final List<String> NOT_THE_PROGRAM = List.of("everypath.", "org.sosy_lab.sv_benchmarks.",
            "junit.", "org.junit.", "org.testng.", "org.assertj.", "org.hamcrest.");

    private Stacks() {}

    static List<StackTraceElement> here() {
        return visible(new Throwable().getStackTrace());
    }

    /** Innermost first. The JDK's frames are kept only where they lie within the program's. */
    static List<StackTraceElement> visible(StackTraceElement[] frames) {
        List<StackTraceElement> kept = new ArrayList<>();
        int end = 0;
        for (StackTraceElement frame : frames) {
            String type = frame.getClassName();
            boolean isRewritten = LOADER.equals(frame.getClassLoaderName());
            boolean isOurs = type.startsWith(MODELS) || type.contains(ADDED) || type.endsWith("sv_benchmarks.Verifier")
                    || !isRewritten && (type.startsWith("everypath.") || type.startsWith("jdk.internal."));
            // A method reference has no frame but its bridge's, and a lambda has one of its own.
            boolean isSpare = frame.getMethodName().startsWith("lambda$") && frame.getMethodName().contains(ADDED)
                    && !kept.isEmpty() && isProgram(kept.getLast());
            if (!isOurs && !isSpare && (isRewritten || frame.getLineNumber() > 0)) {
                kept.add(frame);
                end = isRewritten ? kept.size() : end;
            }
        }
        return kept.subList(0, end);
    }

    public static boolean isProgram(StackTraceElement frame) {
        return LOADER.equals(frame.getClassLoaderName())
                && NOT_THE_PROGRAM.stream().noneMatch(frame.getClassName()::startsWith)
                && !frame.getClassName().contains(ADDED);
    }

    /** As in " (at Bank.java:12)": of the site, or else of the program's innermost frame. */
    static String at(Site site) {
        return site != null && !site.place.isEmpty()
                ? " (at " + site.place + ")"
                : placeIn(new Throwable().getStackTrace());
    }

    public static String placeIn(StackTraceElement[] frames) {
        for (StackTraceElement frame : frames) {
            if (isProgram(frame)) {
                return " (at " + frame.getFileName() + ":" + frame.getLineNumber() + ")";
            }
        }
        return "";
    }

    /** The text with the JDK's own names for its classes. */
    public static String plain(String text) {
        return text.replace(COPIES, "").replace(MODELS, "").replace("everypath/jdk/", "");
    }

    /** Makes "Bank.Account" of "shop.Bank$Account". */
    public static String simpleName(String name) {
        int start = Math.max(name.lastIndexOf('.'), name.lastIndexOf('/')) + 1;
        return name.substring(start).replace('$', '.');
    }
}
