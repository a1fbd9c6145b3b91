package everypath.runtime;

import java.util.ArrayList;
import java.util.List;

/**
 * Class initialisation, as a lock (JVMS 5.5). Most initialisers touch only their own class, so it
 * cannot matter which thread runs them, and they run unobserved. One that turns out to touch more
 * is reported as a racy site, and takes steps from then on.
 */
final class Initialisation {
    private static final long RUNNING = 1;
    private static final long DONE = 2;
    private static final long FAILED = 3;

    private final Execution run;
    /** The classes whose initialisers are running unobserved, outermost first. */
    private final List<ClassState> unobserved = new ArrayList<>();

    Initialisation(Execution run) {
        this.run = run;
    }

    boolean isUnobserved() {
        return !unobserved.isEmpty();
    }

    void require(ClassState type) {
        ThreadState me = run.thread;
        if (type.run != run) {
            type.run = run;
            type.gate = new Gate(0);
            type.initialiser = null;
            type.isKnownToAll = false;
        }
        if (type.initialiser == me && isUnobserved() && !type.isTrusted
                && type != unobserved.getLast() && !unobserved.getLast().isTrusted) {
            mustBeObserved(); // a cycle, which two threads could enter from both ends
        }
        boolean isKnown = me.initialised.get(type.number);
        if (type.isKnownToAll || type.initialiser == me) {
            return;
        }
        if (isKnown) {
            mustBeObserved(); // another thread in this one's place would have had to wait for it
            return;
        }
        boolean isRacy = type.site.isIn(run.plan.racy());
        if (!run.isAlone && (isRacy || type.gate.get() != 0 && type.gate.get() != FAILED)) {
            mustBeObserved();
            run.step(new Passage(type.gate, type.site, Action.ACQUIRE, state -> state != RUNNING) {
                @Override
                boolean writes() {
                    return type.gate.get() == 0;
                }

                @Override
                String awaited() {
                    return "the initialisation of " + subject;
                }

                @Override
                ThreadState holder() {
                    return type.initialiser;
                }
            });
        }
        if (type.gate.get() == 0) {
            initialise(type, !run.isAlone && !isRacy);
        } else if (type.gate.get() == FAILED) {
            throw new NoClassDefFoundError(Faults.NOT_INITIALISED + type.name);
        }
        me.initialised.set(type.number);
    }

    /** An unobserved initialiser is about to use a static field. */
    void check(Site site) {
        boolean isOwn = unobserved.contains(site.owner) || unobserved.getLast().isTrusted;
        if (!(isOwn || site.isHarmless || site.owner == null || site.owner.isTrusted)) {
            mustBeObserved();
        }
    }

    /** What comes next may matter to other threads. Does not return if that is news. */
    void mustBeObserved() {
        if (isUnobserved()) {
            unobserved.forEach(type -> run.record.racy.add(type.site.name));
            run.stop(Ending.RESTART);
        }
    }

    private void initialise(ClassState type, boolean isUnobserved) {
        ThreadState me = run.thread;
        boolean isKnownToAll = isUnobserved || run.isAlone;
        type.gate.set(RUNNING);
        type.initialiser = me;
        me.effects++;
        if (isUnobserved) {
            unobserved.add(type);
        }
        Site call = me.call;
        Throwable failure = null;
        try {
            for (ClassState parent : type.parents) {
                require(parent);
            }
            type.runInitialiser();
        } catch (Throwable error) {
            Faults.inspect(error);
            mustBeObserved();
            failure = error instanceof Error ? error : new ExceptionInInitializerError(error);
        }
        me.call = call;
        if (isUnobserved) {
            unobserved.removeLast();
        } else if (!run.isAlone) {
            isKnownToAll = false;
            run.step(new Passage(type.gate, type.site, Action.RELEASE, null));
        }
        type.gate.set(failure == null ? DONE : FAILED);
        type.initialiser = null;
        type.isKnownToAll = isKnownToAll && failure == null;
        if (failure != null) {
            Internals.raise(failure);
        }
    }
}
