package everypath.outside;

import everypath.runtime.Limit;
import everypath.runtime.Stacks;
import everypath.runtime.Surroundings;
import java.io.IOException;
import java.lang.instrument.UnmodifiableClassException;
import java.util.function.Consumer;

/** Stops a run before it changes a real file, reaches the network, or uses a process or native code. */
public final class Guard {
    private enum Mode { OFF, STOPPING, NOTING }

    private final TemporaryFiles temporary = new TemporaryFiles();
    private final Thread runner;
    /** Called on the thread that was about to do it, and never returns. */
    private final Consumer<Limit> stop;
    private volatile Mode mode = Mode.OFF;
    private boolean isInstalled;

    public Guard(Thread runner, Consumer<Limit> stop) {
        this.runner = runner;
        this.stop = stop;
    }

    /** Why no run could be guarded on this JDK, or null. */
    public String install() throws IOException {
        try {
            if (!isInstalled) {
                Patches.install(this::check);
                isInstalled = true;
            }
            return null;
        } catch (ReflectiveOperationException | UnmodifiableClassException other) {
            return "everypath cannot keep runs from changing your files on Java " + Runtime.version()
                    + ", which lacks " + other.getMessage() + ". Use JDK 25.";
        }
    }

    /** It stays on after the run, since the JDK's own threads may still be at work for it. */
    public void beginRun(boolean allowsOutside) {
        mode = allowsOutside ? Mode.NOTING : Mode.STOPPING;
    }

    public void endRun() {
        temporary.removeAll();
    }

    /** For the compiler, which writes classes. */
    public void turnOff() {
        mode = Mode.OFF;
    }

    private static boolean isWithin(String type, String method) {
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            if (frame.getClassName().equals(type) && frame.getMethodName().equals(method)) {
                return true;
            }
        }
        return false;
    }

    private void check(Object[] arguments, int position) {
        if (mode == Mode.OFF) {
            return;
        }
        SystemCall call = SystemCall.ALL.get(position);
        String what = switch (call.effect()) {
            case NETWORK -> "uses the network";
            case LOOK_UP -> isThisHost(arguments[0]) ? null : "uses the network";
            case PROCESS -> "uses another process";
            case NATIVE -> arguments[0] instanceof Class<?> user && user.getModule().isNamed()
                    ? null
                    : "uses native code";
            default -> {
                // With --outside nothing is claimed, so nothing is removed after the run.
                String file = FileChanges.realFile(
                        call, arguments, path -> mode == Mode.STOPPING && temporary.claim(path));
                // Names may differ from run to run, and each would then be a limit of its own.
                yield file == null ? null : mode == Mode.NOTING ? "changes real files" : "changes " + file;
            }
        };
        if (what != null && mode == Mode.STOPPING) {
            String place = Stacks.placeIn(new Throwable().getStackTrace());
            stop.accept(new Limit(Limit.Kind.OUTSIDE,
                    "stopped just before the program " + what + place + "; --outside lets every run do that"));
        } else if (what != null && Thread.currentThread() == runner) {
            Surroundings.limit(Limit.Kind.OUTSIDE, "the program " + what);
        }
    }

    /** Logging libraries ask for its name and address as they start. */
    private static boolean isThisHost(Object host) {
        return host instanceof byte[] address && address.length == 4 && address[0] == 127
                || "localhost".equals(host) || isWithin("java.net.InetAddress", "getLocalHost");
    }
}
