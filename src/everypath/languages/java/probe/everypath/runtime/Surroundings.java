package everypath.runtime;

import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.Properties;
import java.util.SplittableRandom;

/** What a run finds around it: streams, properties, the time, and random numbers. */
public final class Surroundings {
    private static final int MAX_OUTPUT = 4_000;
    private static final Properties PROPERTIES = (Properties) System.getProperties().clone();
    private static final Locale LOCALE = Locale.getDefault();

    /** Keeps the end of what is printed. It holds no monitor while the program's code runs. */
    static final class Output extends PrintStream {
        Output(StringBuilder kept) {
            super(new OutputStream() {
                @Override
                public void write(int code) {
                    write(new byte[] {(byte) code}, 0, 1);
                }

                @Override
                public void write(byte[] bytes, int offset, int length) {
                    if (kept != null) {
                        kept.append(new String(bytes, offset, length, StandardCharsets.UTF_8));
                        kept.delete(0, Math.max(kept.length() - MAX_OUTPUT, 0));
                    }
                }
            }, false, StandardCharsets.UTF_8);
        }

        @Override
        public PrintStream format(String format, Object... arguments) {
            return append(String.format(format, arguments));
        }

        @Override
        public PrintStream format(Locale locale, String format, Object... arguments) {
            return append(String.format(locale, format, arguments));
        }

        @Override
        public void close() {}
    }

    private static final Output SILENCE = new Output(null);
    private static boolean hasChanged;

    private Surroundings() {}

    static void reset(Tracer tracer) {
        PrintStream output = tracer == null ? SILENCE : new Output(tracer.output);
        System.setOut(output);
        System.setErr(output);
        System.setIn(InputStream.nullInputStream());
        if (hasChanged) {
            System.setProperties((Properties) PROPERTIES.clone());
            Locale.setDefault(LOCALE);
            hasChanged = false;
        }
    }

    static boolean isOutput(Object stream) {
        return stream instanceof Output;
    }

    /** The program reads, or may change, the JVM's properties or its locale. */
    public static void touchSettings(boolean writes) {
        hasChanged |= writes;
        new Gate(Access.STATICS, 0).update(_ -> writes);
    }

    public static long nanoTime() {
        Execution run = Execution.current();
        return run.clock.read(run.thread);
    }

    /** The thread's time, for a model that must not count as polling the clock. */
    public static long threadTime() {
        Execution run = Execution.current();
        return run.clock.timeOf(run.thread);
    }

    /** Depends on --seed, the thread, and how many it has drawn. */
    public static long randomBits() {
        Execution run = Execution.current();
        ThreadState me = run.thread;
        me.effects++;
        long seed = (run.plan.seed() * 31 + me.name.hashCode()) * 1_000_003 + me.draws++;
        return new SplittableRandom(seed).nextLong();
    }

    public static int choose(int options) {
        Execution run = Execution.current();
        return run.choose(options, run.thread.call);
    }

    public static void limit(Limit.Kind kind, String message) {
        Execution run = Execution.current();
        run.hasStrangers |= kind == Limit.Kind.OUTSIDE;
        run.note(kind, message + Stacks.at(null));
    }

    /** For rewritten code, which names the kind by its position. */
    public static void limit(int kind, String message) {
        ThreadState.current().effects++;
        limit(Limit.Kind.values()[kind], message);
    }

    /** Ends the run, which cannot go on without this. */
    public static void unmodelled(String what) {
        Execution.current().cut(Limit.Kind.UNMODELLED, what + " is not modelled", null);
    }
}
