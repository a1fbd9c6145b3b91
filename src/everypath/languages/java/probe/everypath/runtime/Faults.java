package everypath.runtime;

import java.util.List;

/** Tells the program's failures from the errors that come of running it under control. */
public final class Faults {
    static final String NOT_INITIALISED = "Could not initialize class ";

    /** System.exit with a status that means failure. */
    static final class Exit extends Error {
        private static final long serialVersionUID = 1;

        Exit(int status) {
            super("the program exited with status " + status);
        }
    }

    /** The program cannot be run at all. */
    public static final class Refusal extends LinkageError {
        private static final long serialVersionUID = 1;

        public Refusal(String message) {
            super(message);
        }
    }

    private Faults() {}

    /** Ends the run, without a failure, if a plain JVM would not have thrown this. */
    public static void inspect(Throwable error) {
        Execution run = Execution.current();
        if (run.isOver) {
            throw new Execution.RunAborted();
        }
        if (error instanceof OutOfMemoryError) {
            run.note(Limit.Kind.UNMODELLED, "a run was out of memory" + placeOf(error));
        } else if (error instanceof Refusal) {
            run.record.refusal = error.getMessage();
        } else if (error instanceof NoClassDefFoundError
                && error.getCause() instanceof ClassNotFoundException missing
                && !missing.getMessage().startsWith("everypath.")) {
            run.record.refusal = "the class " + missing.getMessage() + " is not on the class path"
                    + placeOf(error) + ". Add its folder or jar with --classpath.";
        } else if (isOurDoing(error)) {
            String message = Stacks.plain(String.valueOf(error.getMessage())).lines().findFirst().orElse("");
            String what = error instanceof NoSuchMethodError || error instanceof NoSuchFieldError
                    ? message.replaceAll("^'\\S+ |'$", "") + " is not modelled"
                    : "the program uses what is not modelled: " + message;
            run.note(Limit.Kind.UNMODELLED, what + placeOf(error));
        } else {
            return;
        }
        run.stop(Ending.TRUNCATED);
    }

    /** Nothing caught this. It never returns. */
    public static void fail(Throwable error) {
        Execution run = Execution.current();
        if (run.isOver) {
            return;
        }
        inspect(error);
        run.initialisation.mustBeObserved();
        String type = typeOf(error);
        Throwable told = error.getMessage() == null && error.getCause() != null ? error.getCause() : null;
        String text = told == null ? error.getMessage() : told.toString();
        run.fault(error instanceof AssertionError ? "assertion" : "exception",
                text == null ? type : type + ": " + Stacks.plain(text), type + origin(error));
        if (run.tracer != null) {
            run.tracer.raise(error);
        }
        boolean isWanted = run.plan.traced() && run.scheduler.strategy.isScheduleUsedUp();
        if (run.plan.keepGoing() && !isWanted) {
            run.halt();
        }
        run.stop(Ending.COMPLETE);
    }

    static String typeOf(Throwable error) {
        return error instanceof Exit ? "System.exit" : Stacks.simpleName(error.getClass().getName());
    }

    private static boolean isOurDoing(Throwable error) {
        if (error instanceof LinkageError) {
            boolean isOfInitialiser = error instanceof ExceptionInInitializerError
                    || String.valueOf(error.getMessage()).startsWith(NOT_INITIALISED);
            return !isOfInitialiser;
        }
        return error instanceof InternalError;
    }

    private static String placeOf(Throwable error) {
        return Stacks.placeIn(error.getStackTrace());
    }

    private static String origin(Throwable error) {
        if (error instanceof StackOverflowError) {
            return "";
        }
        List<StackTraceElement> frames = Stacks.visible(error.getStackTrace());
        return frames.stream()
                .filter(Stacks::isProgram)
                .findFirst()
                .map(f -> " in " + f.getClassName() + "." + f.getMethodName() + ":" + f.getLineNumber())
                .orElse("");
    }
}
