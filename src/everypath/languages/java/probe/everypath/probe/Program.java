package everypath.probe;

import everypath.outside.Guard;
import everypath.rewrite.Loader;
import everypath.runtime.ClassState;
import everypath.runtime.Execution;
import everypath.runtime.Faults;
import everypath.runtime.Plan;
import everypath.runtime.Record;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;

/** The program that is being explored. A fresh or traced run loads it anew. */
final class Program {
    /** One run, and the classes that it ran. */
    record Result(Record record, Loader loader, long setupNanos) {}

    private final URLClassLoader classPath;
    private final String className;
    private final String methodName;
    private final List<String> arguments;
    private final boolean covers;
    /** The classes that all ordinary runs share. */
    private Entry kept;
    /** Following inputs costs time, so it begins when a run first draws one. */
    private boolean hasInputs;

    Program(List<String> path, String className, String methodName, List<String> arguments, boolean covers)
            throws IOException {
        URL[] urls = new URL[path.size()];
        for (int index = 0; index < urls.length; index++) {
            urls[index] = Path.of(path.get(index)).toUri().toURL();
        }
        classPath = new URLClassLoader(urls, null);
        this.className = className;
        this.methodName = methodName;
        this.arguments = arguments;
        this.covers = covers;
        kept = load(new Loader.Mode(false, false, false, covers));
    }

    /** Why it cannot be run, or null. */
    String refusal() {
        try {
            kept.find();
        } catch (Faults.Refusal refusal) {
            return refusal.getMessage();
        } catch (LinkageError other) {
            return null; // the first run meets it again, and knows what to make of it
        }
        return null;
    }

    Result run(Plan plan, Watchdog watchdog, Guard guard) {
        long began = System.nanoTime();
        var mode = new Loader.Mode(hasInputs && !plan.traced(), plan.traced(), plan.variables(), covers);
        Entry entry = plan.fresh() || plan.traced() ? load(mode) : kept;
        Loader loader = entry.loader;
        long loading = System.nanoTime() - began - loader.nanos;
        loader.image.classes.forEach(ClassState::forgetConstants);
        Thread.currentThread().setContextClassLoader(loader);
        Execution execution = new Execution(plan, loader.image);
        watchdog.begin(execution, plan.seconds(), loader);
        guard.beginRun(plan.outside());
        Record record = execution.perform(entry::call);
        guard.endRun();
        watchdog.end();
        if (record.needsShadows) {
            hasInputs = true;
            kept = load(new Loader.Mode(true, false, false, covers));
            long wasted = System.nanoTime() - began;
            Result again = run(plan, watchdog, guard);
            return new Result(again.record, again.loader, again.setupNanos + wasted);
        }
        return new Result(record, loader, loading + loader.nanos);
    }

    private Entry load(Loader.Mode mode) {
        return new Entry(new Loader(classPath, mode), className, methodName, arguments);
    }
}
