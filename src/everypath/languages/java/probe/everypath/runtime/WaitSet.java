package everypath.runtime;

import java.util.ArrayList;
import java.util.List;

/** The threads in `wait` on a monitor, or in `await` on a condition. None wakes spuriously. */
public final class WaitSet {
    private record Waiter(ThreadState thread, Gate signal, boolean isInterruptible) {
        boolean isLeaving() {
            return isInterruptible && thread.interrupt.get() != 0;
        }
    }

    private final Mutex mutex;
    /** A monitor may wake any waiter, and a condition wakes the longest. */
    private final boolean wakesAny;
    private final Gate all = new Gate(0).whole();
    private final List<Waiter> waiters = new ArrayList<>();

    public WaitSet(Mutex mutex, boolean wakesAny) {
        this.mutex = mutex;
        this.wakesAny = wakesAny;
    }

    public int size() {
        checkOwner();
        all.read();
        return waiters.size();
    }

    boolean hasWaiters() {
        return !waiters.isEmpty();
    }

    /** False if the time ran out first. */
    public boolean await(long nanos) throws InterruptedException {
        checkOwner();
        if (Threads.interrupted()) {
            throw new InterruptedException();
        }
        Waiter waiter = new Waiter(ThreadState.current(), all.part(), true);
        if (!waitAs(waiter, nanos) && Threads.interrupted()) {
            throw new InterruptedException();
        }
        return waiter.signal.get() != 0;
    }

    public void awaitUninterruptibly() {
        checkOwner();
        waitAs(new Waiter(ThreadState.current(), all.part(), false), Gate.FOREVER);
    }

    public void wake(boolean everyone) {
        checkOwner();
        Execution run = Execution.current();
        Site site = run.thread.call;
        run.step(new Operation(site, Action.WRITE) {
            @Override
            List<Access> accesses() {
                List<Access> accesses = new ArrayList<>(List.of(all.access(false)));
                for (Waiter waiter : waiters) {
                    accesses.add(waiter.signal.access(true));
                    accesses.add(waiter.thread.interrupt.access(false));
                }
                return accesses;
            }

            @Override
            void taken(int index) {
                waiters.forEach(each -> each.signal.history.add(new Gate.Change(index, 0)));
            }
        });
        List<Waiter> woken = new ArrayList<>(waiters);
        woken.removeIf(Waiter::isLeaving);
        if (!everyone && woken.size() > 1) {
            woken = List.of(woken.get(wakesAny ? run.choose(woken.size(), site) : 0));
        }
        woken.forEach(waiter -> waiter.signal.set(1));
        waiters.removeAll(woken);
        if (run.tracer != null) {
            List<String> names = woken.stream().map(waiter -> waiter.thread.label).toList();
            run.tracer.describe((names.isEmpty() ? "nobody" : String.join(", ", names)) + " woken");
        }
    }

    private boolean waitAs(Waiter waiter, long nanos) {
        ThreadState me = waiter.thread;
        int holds = mutex.surrender();
        waiters.add(waiter);
        me.effects++;
        Passage wake = new Passage(waiter.signal, me.call, Action.WAIT, state -> state != 0) {
            @Override
            boolean writes() {
                return gate.get() == 0;
            }

            @Override
            String awaited() {
                return (wakesAny ? "a notify on " : "a signal on ") + site.receiver;
            }
        };
        boolean wasWoken =
                waiter.isInterruptible ? wake.performUnlessInterrupted(nanos) : wake.perform(nanos);
        waiters.remove(waiter);
        mutex.regain(holds);
        return wasWoken;
    }

    private void checkOwner() {
        if (mutex.holds(false) == 0) {
            throw new IllegalMonitorStateException("current thread is not owner");
        }
    }
}
