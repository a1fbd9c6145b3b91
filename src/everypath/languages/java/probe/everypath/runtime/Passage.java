package everypath.runtime;

import java.util.List;
import java.util.function.LongPredicate;

/** A step on a gate, which may have to wait until a test of the gate's number holds. */
class Passage extends Operation {
    final Gate gate;
    final ThreadState thread = ThreadState.current();

    private final LongPredicate test;
    private final long arrival = Execution.current().clock.idleTime;
    private boolean isInterruptible;
    private boolean waits;

    /** With no test it never waits. With no action it is a read or a write. */
    Passage(Gate gate, Site site, Action action, LongPredicate test) {
        super(site, action);
        this.gate = gate;
        this.test = test;
        waits = test != null;
    }

    /** Takes the step, and says whether the test holds. A second call keeps the first's deadline. */
    final boolean perform(long nanos) {
        Execution run = Execution.current();
        if (nanos <= 0) {
            waits = false;
        } else if (nanos != Gate.FOREVER && timer == null) {
            timer = run.clock.timer(thread, nanos);
        }
        run.step(this);
        return isOpen();
    }

    /** As `perform`, but an interrupt ends the wait, and leaves the flag set. */
    final boolean performUnlessInterrupted(long nanos) {
        isInterruptible = true;
        return perform(nanos);
    }

    final boolean performInterruptibly(long nanos) throws InterruptedException {
        boolean isOpen = performUnlessInterrupted(nanos);
        throwIfInterrupted();
        return isOpen;
    }

    final void throwIfInterrupted() throws InterruptedException {
        if (isInterrupted()) {
            Threads.interrupted();
            throw new InterruptedException();
        }
    }

    boolean writes() {
        return !isInterrupted() && (isOpen() || waits && timer == null);
    }

    final boolean isInterrupted() {
        return isInterruptible && thread.interrupt.get() != 0;
    }

    @Override
    List<Access> accesses() {
        Access own = gate.access(writes());
        return isInterruptible ? List.of(own, thread.interrupt.access(false)) : List.of(own);
    }

    @Override
    final boolean isReady() {
        return !waits || isOpen() || isInterrupted();
    }

    /** A try that fails acquires nothing. */
    @Override
    Action shownAs() {
        return action == Action.ACQUIRE && !isOpen() ? Action.READ : action;
    }

    @Override
    boolean hasEffect() {
        return !gate.isLock && writes();
    }

    /** It races with the latest change before which it could have gone on without waiting. */
    @Override
    void relate(Step step) {
        List<Gate.Change> history = gate.history;
        boolean isOnlyWay = timer == null && (!isInterruptible || thread.interrupt.history.isEmpty());
        for (int index = history.size() - 1; waits && index >= 0; index--) {
            if (test.test(history.get(index).before())) {
                step.racesWith.add(history.get(index).step());
                return;
            }
            step.waits = isOnlyWay;
        }
    }

    @Override
    final void taken(int index) {
        if (writes()) {
            gate.history.add(new Gate.Change(index, gate.get()));
        }
    }

    final boolean isOpen() {
        return test == null || test.test(gate.get()) && !(gate.isFair && waits && isBehind());
    }

    /** Threads that came at the same time may have come in any order. */
    private boolean isBehind() {
        for (ThreadState other : Execution.current().scheduler.threads) {
            if (other.pending instanceof Passage each
                    && each.gate == gate
                    && each.waits
                    && each.arrival < arrival) {
                return true;
            }
        }
        return false;
    }
}
