package everypath.runtime;

import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** One run under way: what hooks and models call to take steps, decide things and fail. */
public final class Execution {
    /** Unwinds a thread that cannot be dropped where it stands. */
    static final class RunAborted extends Error {
        private static final long serialVersionUID = 1;
    }

    private static Execution latest;

    public final Record record = new Record();

    final Plan plan;
    final Image image;
    final Clock clock;
    final Scheduler scheduler;
    final AccessLog log = new AccessLog(this);
    final Tracer tracer;
    final Decisions decisions = new Decisions(this);
    final Initialisation initialisation = new Initialisation(this);
    final Map<Object, Mutex> monitors = new IdentityHashMap<>();
    final Map<Object, Integer> hashes = new IdentityHashMap<>();
    /** For each object of the JDK's that is not thread-safe, the first thread to call it. */
    final Map<Object, ThreadState> firstCallers = new IdentityHashMap<>();
    /** For each wrapper or view that the JDK made, the object under it. */
    final Map<Object, Object> viewed = new IdentityHashMap<>();
    /** The arrays that some stream or buffer was made on. */
    final Set<Object> keptArrays = new LinkedHashSet<>();

    ThreadState thread;
    /** Every other thread has been joined, so nothing that the main thread does can race. */
    boolean isAlone = true;
    boolean isOver;
    boolean isExiting;
    boolean isDiscarded;
    boolean isDeadlocked;
    /** Something that is not modelled could end a wait. */
    boolean hasStrangers;

    private final Thread carrier = Thread.currentThread();
    private final Map<Object, Integer> numbers = new IdentityHashMap<>();
    private int lastNumber = Access.STATICS;
    private long fuel;
    private volatile boolean isLate;
    private volatile boolean wasIntruded;

    public Execution(Plan plan, Image image) {
        this.plan = plan;
        this.image = image;
        fuel = plan.maxSteps();
        clock = new Clock(plan.slack());
        scheduler = new Scheduler(this);
        tracer = plan.traced() ? new Tracer(this) : null;
    }

    static Execution current() {
        Execution run = latest;
        if (Thread.currentThread() != run.carrier) {
            run.wasIntruded = true;
            throw new RunAborted();
        }
        return run;
    }

    public Record perform(Threads.Body main) {
        latest = this;
        Shadows.reset();
        Surroundings.reset(tracer);
        thread = new ThreadState();
        thread.life.set(ThreadState.ALIVE);
        Threads.admit(this, thread, main);
        scheduler.runAll();
        return record;
    }

    /** Called from another thread: the run stops at its next step or iteration of a loop. */
    public void expire() {
        isLate = true;
    }

    /** Completes the record of a run whose thread will never return from the call that it is in. */
    public Record cutHere(Limit limit) {
        note(limit.kind(), limit.message());
        end(Ending.TRUNCATED);
        return record;
    }

    int nextNumber() {
        return ++lastNumber;
    }

    int numberOf(Object object) {
        Integer number = numbers.get(object);
        if (number == null) {
            number = nextNumber();
            numbers.put(object, number);
        }
        return number;
    }

    /** A trace shows how the threads' results are used, but not the set-up before them. */
    boolean isWatching() {
        return (!isAlone || tracer != null && scheduler.threads.size() > 1)
                && !initialisation.isUnobserved();
    }

    /** Stops here until it is this thread's turn to perform the operation. */
    void step(Operation operation) {
        ThreadState me = thread;
        Shadows.flush();
        if (tracer != null) {
            tracer.arrive(me, operation.site);
        }
        boolean isStep = !needsNoStep(me, operation);
        if (isStep) {
            me.pending = operation;
            scheduler.pause();
        }
        if (operation.hasEffect()) {
            me.effects++;
        }
        me.reads += operation.action == Action.TIMEOUT ? 0 : 1;
        if (tracer != null && isWatching()) {
            tracer.note(me, operation, isStep ? me.lastStep : -1);
        }
    }

    /** An access to a field or an array, which is a step only if it is volatile or has raced. */
    void access(int owner, int part, Site site) {
        if (!isAlone && (site.isVolatile || site.isIn(plan.racy()))) {
            Action action = site.writes ? Action.WRITE : Action.READ;
            step(new Operation(site, action, new Access(owner, part, site.writes)));
        } else {
            logAccesses(site, List.of(new Access(owner, part, site.writes)));
        }
    }

    void logAccesses(Site site, List<Access> accesses) {
        if (!isAlone) {
            for (Access access : accesses) {
                log.add(access.owner(), access.part(), access.writes(), site);
            }
        }
        if (tracer != null) {
            tracer.noteLogged(thread, site, accesses);
        }
    }

    boolean burnFuel() {
        if (--fuel >= 0 && !isLate) {
            return true;
        }
        if (isLate) {
            note(Limit.Kind.TIME, "time ran out in the middle of a run" + Stacks.at(null));
        } else {
            String most = String.format(Locale.ROOT, "%,d", plan.maxSteps());
            note(Limit.Kind.STEPS,
                    "a run did not end within the " + most + " steps of --max-steps" + Stacks.at(null));
        }
        return false;
    }

    int choose(int options, Site site) {
        if (options <= 1) {
            return 0;
        }
        initialisation.mustBeObserved();
        Shadows.flush();
        thread.effects++;
        int taken = scheduler.strategy.choose(options);
        record.decisions.add(new Record.Decision(
                Record.DecisionKind.CHOICE, record.steps.size(), site, taken, options, null));
        return taken;
    }

    void note(Limit.Kind kind, String message) {
        if (!isOver) {
            record.limits.add(new Limit(kind, message));
        }
    }

    void unmodelled(String what) {
        note(Limit.Kind.UNMODELLED, what + " is not modelled" + Stacks.at(null));
    }

    void cut(Limit.Kind kind, String message, Site site) {
        note(kind, message + Stacks.at(site));
        stop(Ending.TRUNCATED);
    }

    void fault(String kind, String message, String signature) {
        record.faults.add(new Record.Fault(kind, message, signature, record.steps.size()));
    }

    /** Ends the run here, and never returns. */
    void stop(Ending ending) {
        Shadows.flush();
        end(ending);
        scheduler.switchTo(thread);
    }

    /** Stops only this thread, for good: ending the run would hide the races of the others. */
    void halt() {
        initialisation.mustBeObserved();
        Shadows.flush();
        thread.isStopped = true;
        scheduler.pause();
    }

    void end(Ending ending) {
        if (isOver) {
            return;
        }
        record.ending = ending;
        for (ThreadState each : scheduler.threads) {
            if (each.pending != null) {
                record.pending.add(scheduler.describe(each));
            }
        }
        log.findWakers();
        if (clock.wasCapped) {
            note(Limit.Kind.TIMEOUTS, "a thread's timers were ended early at most "
                    + Clock.MAX_EARLY_IN_A_ROW + " times on end");
        }
        if (wasIntruded) {
            note(Limit.Kind.UNMODELLED, "a thread of the JDK's own ran the program's code");
        }
        record.virtualNanos = clock.idleTime;
        record.logged = log.contested();
        record.hasFollowedSchedule = scheduler.strategy.hasFollowedSchedule();
        if (tracer != null) {
            tracer.close();
            record.trace = tracer;
        }
        isOver = true;
    }

    private boolean needsNoStep(ThreadState me, Operation operation) {
        if (operation.isReady()) {
            return isAlone || initialisation.isUnobserved();
        }
        initialisation.mustBeObserved();
        if (!isAlone || operation.timer == null) {
            return false;
        }
        clock.advance(List.of(operation.timer), scheduler.threads);
        clock.expire(me, operation.timer, -1);
        return true;
    }
}
