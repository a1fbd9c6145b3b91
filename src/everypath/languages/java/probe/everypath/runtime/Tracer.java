package everypath.runtime;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** Records a run for people: each step and access, with its stack and its value. */
public final class Tracer {
    private static final int MAX_LOGGED_NOTES = 20_000;
    private static final int MAX_OWN_STACKS = 5_000;
    private static final int MAX_CAUSES = 5;

    /** A step, or with `step` at -1 something that needed to be none. */
    public static final class Note {
        public int thread;
        public Action action;
        public String subject;
        public String value = "";
        public List<Access> accesses;
        public List<StackTraceElement> stack;
        public List<List<String>> variables;
        public int step = -1;
        public boolean isLogged;
        public boolean isEarly;
        public boolean isPending;
    }

    /** One thread's part in a deadlock. `holder` is -1 if none is known. */
    public record Blocked(int thread, String subject, List<StackTraceElement> stack, int holder,
            List<StackTraceElement> heldSince) {}

    /** The exception that nothing caught, or one of its causes. */
    public record Thrown(String heading, List<StackTraceElement> stack) {}

    public final List<Note> notes = new ArrayList<>();
    public final List<Blocked> waits = new ArrayList<>();
    public final List<String> labels = new ArrayList<>();
    public final List<Thrown> thrown = new ArrayList<>();
    public final StringBuilder output = new StringBuilder();
    public List<List<String>> thrownVariables = List.of();
    public int thrower;

    private final Execution run;
    private final Showing showing = new Showing();
    private final Map<ThreadState, List<StackTraceElement>> stacks = new HashMap<>();
    private final Map<ThreadState, Map<Site, List<StackTraceElement>>> visits = new HashMap<>();
    private final Map<ThreadState, List<List<String>>> scopes = new HashMap<>();
    private final Map<Object, List<List<String>>> scopesOfThrows = new IdentityHashMap<>();
    /** The note that the next value is for. */
    private Note open;

    Tracer(Execution run) {
        this.run = run;
    }

    /** The last step was the model's own business, and would only puzzle a reader. */
    static void dropLast() {
        Tracer tracer = Execution.current().tracer;
        if (tracer != null && tracer.open != null) {
            tracer.notes.removeLast();
            tracer.open = null;
        }
    }

    static void describeLast(String value) {
        Tracer tracer = Execution.current().tracer;
        if (tracer != null) {
            tracer.describe(value);
        }
    }

    /** Taking a stack is slow, so in a long run a thread's visits to a site share one. */
    void arrive(ThreadState thread, Site site) {
        Map<Site, List<StackTraceElement>> known = visits.computeIfAbsent(thread, _ -> new HashMap<>());
        if (notes.size() < MAX_OWN_STACKS || !known.containsKey(site) || site.frame == null) {
            known.put(site, Stacks.here());
        }
        stacks.put(thread, known.get(site));
        open = null;
    }

    List<StackTraceElement> stackOf(ThreadState thread) {
        return stacks.get(thread);
    }

    void note(ThreadState thread, Operation operation, int step) {
        add(thread, operation.shownAs(), operation.subject, operation.accesses());
        open.step = step;
        open.isEarly = step >= 0 && run.record.steps.get(step).early.get(thread.number);
        if (operation.timer != null && !operation.isReady()) {
            open.action = Action.TIMEOUT;
            open.subject = operation.site.subject;
        } else if (operation.action == Action.TIMEOUT) {
            open.action = Action.WAIT;
        }
    }

    void noteLogged(ThreadState thread, Site site, List<Access> accesses) {
        open = null;
        if (notes.size() < MAX_LOGGED_NOTES) {
            arrive(thread, site);
            add(thread, null, site.subject, accesses);
            open.isLogged = true;
        }
    }

    void show(Object value) {
        if (open != null && run.isWatching()) {
            describe(showing.text(value));
        }
    }

    void describe(String value) {
        if (open != null) {
            open.value = value;
            open = null;
        }
    }

    void scope(String[] names, Object[] values) {
        List<List<String>> variables = new ArrayList<>();
        for (int index = 0; index < values.length; index++) {
            variables.add(List.of(names[index], showing.withFields(values[index])));
        }
        scopes.put(run.thread, variables);
    }

    void throwing(Object error) {
        scopesOfThrows.putIfAbsent(error, scopes.getOrDefault(run.thread, List.of()));
    }

    void raise(Throwable error) {
        thrown.clear();
        thrower = run.thread.number;
        thrownVariables = scopesOfThrows.getOrDefault(error, List.of());
        for (Throwable e = error; e != null && thrown.size() < MAX_CAUSES; e = e.getCause()) {
            String type = e instanceof Faults.Exit ? Faults.typeOf(e) : e.getClass().getName();
            String heading = e.getMessage() == null ? type : type + ": " + e.getMessage();
            thrown.add(new Thrown(Stacks.plain(heading), Stacks.visible(e.getStackTrace())));
        }
    }

    void close() {
        int step = run.record.steps.size();
        for (ThreadState thread : run.scheduler.threads) {
            labels.add(thread.label);
            Operation pending = thread.pending;
            if (pending == null) {
                continue;
            }
            add(thread, pending.action, pending.subject, pending.accesses());
            open.step = step++;
            open.isPending = true;
            if (run.isDeadlocked && !thread.isIdle) {
                ThreadState holder = pending.holder();
                waits.add(new Blocked(thread.number, pending.awaited(), stacks.get(thread),
                        holder == null ? -1 : holder.number, pending.heldSince()));
            }
        }
    }

    private void add(ThreadState thread, Action action, String subject, List<Access> accesses) {
        boolean writes = accesses.stream().anyMatch(Access::writes);
        open = new Note();
        open.thread = thread.number;
        open.action = action != null ? action : writes ? Action.WRITE : Action.READ;
        open.subject = subject;
        open.accesses = accesses;
        open.stack = stacks.get(thread);
        open.variables = run.plan.variables() ? scopes.getOrDefault(thread, List.of()) : List.of();
        notes.add(open);
    }
}
