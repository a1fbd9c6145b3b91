package everypath.probe;

import everypath.outside.Guard;
import everypath.rewrite.Loader;
import everypath.rewrite.Spots;
import everypath.runtime.Internals;
import everypath.runtime.Record;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Objects;

/** The probe: answers requests, one message each way for a whole run, until its input ends. */
public final class Main implements Runnable {
    /** Rewritten methods have larger frames, and a program must recurse as deeply as it could before. */
    private static final long STACK_BYTES = 16L << 20;
    private static final int CRASHED = 70;

    private final PrintStream errors = System.err;
    private final Requests in;
    private final Pickle out;
    private final Answers answers;
    private final Thread runner = new Thread(null, this, "main", STACK_BYTES);
    private final Watchdog watchdog;
    private final Guard guard;
    private Program program;

    private Main(String requests, String replies, long parent) throws IOException {
        in = new Requests(new FileInputStream(requests));
        out = new Pickle(new FileOutputStream(replies));
        answers = new Answers(out);
        watchdog = new Watchdog(runner, parent, this::giveUp);
        guard = new Guard(runner, watchdog::stop);
    }

    /** The arguments name the pipes to read from and to write to, and the process that asks. */
    public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
        Internals.fixIterationOrder();
        Main main = new Main(arguments[0], arguments[1], Long.parseLong(arguments[2]));
        main.runner.start();
        main.watchdog.run();
    }

    @Override
    public void run() {
        try {
            for (int kind = in.kind(); kind >= 0; kind = in.kind()) {
                answer(kind);
                out.send();
            }
            Runtime.getRuntime().halt(0);
        } catch (IOException | RuntimeException | Error failure) {
            failure.printStackTrace(errors);
            Runtime.getRuntime().halt(CRASHED);
        }
    }

    private void answer(int kind) throws IOException {
        switch (kind) {
            case 'c' -> {
                guard.turnOff();
                Compiler.Result result = Compiler.compile(in.text(), in.text(), in.texts(), in.text());
                out.open().text(result.errors()).each(result.sources(), out::text);
                out.each(result.classes(), out::text).each(result.mains(), out::text).close();
            }
            case 's' -> {
                out.open();
                for (String file : in.texts()) {
                    Spots.in(Path.of(file)).forEach(answers::spot);
                }
                out.close();
            }
            case 'o' -> {
                program = new Program(in.texts(), in.text(), in.text(), in.texts(), in.truth());
                String refusal = guard.install();
                out.text(Objects.requireNonNullElse(refusal == null ? program.refusal() : refusal, ""));
            }
            default -> {
                Program.Result result = program.run(in.plan(), watchdog, guard);
                if (result.record().refusal != null) {
                    out.text(result.record().refusal);
                } else {
                    answers.run(result.record(), result.loader().spots, result.setupNanos());
                }
            }
        }
    }

    /** Answers for a run that cannot be unwound, and ends this JVM. */
    private void giveUp(Record record, Loader loader) {
        guard.endRun();
        record.endsJvm = true;
        try {
            answers.run(record, loader.spots, 0);
            out.send();
        } catch (IOException gone) {
            throw new UncheckedIOException(gone);
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }
}
