package everypath.runtime;

import java.util.List;

/** What a thread is about to do when it stops at a scheduling point. */
class Operation {
    final Site site;
    final Action action;
    /** With one, the operation may also go ahead without being ready. */
    Clock.Timer timer;
    /** What a trace calls the thing that it acts on. */
    String subject;

    private final List<Access> accesses;

    Operation(Site site, Action action, Access... accesses) {
        this.site = site;
        this.action = action;
        this.accesses = List.of(accesses);
        subject = site.subject;
    }

    /** Worked out when the step is taken, since it can depend on the state. */
    List<Access> accesses() {
        return accesses;
    }

    boolean isReady() {
        return true;
    }

    /** Whether a loop that does this has changed something, and so is not merely waiting. */
    boolean hasEffect() {
        for (Access access : accesses()) {
            if (access.writes()) {
                return true;
            }
        }
        return false;
    }

    /** What a trace calls it, given the state in which it is taken. */
    Action shownAs() {
        return action;
    }

    /** Says what it had to wait for, and before which steps it would not have had to. */
    void relate(Step step) {}

    /** It has been picked, as the step with this index. */
    void taken(int index) {}

    /** What it waits for, in words. */
    String awaited() {
        return subject;
    }

    /** The thread that it waits for, if that is known. */
    ThreadState holder() {
        return null;
    }

    /** Where that thread took what is waited for. */
    List<StackTraceElement> heldSince() {
        return List.of();
    }
}
