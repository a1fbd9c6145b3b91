package everypath.runtime;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;

/** Picks the thread for each step, and the answer to each choice, as a plan says. */
final class SchedulingStrategy {
    /** A thread that has taken this many steps on end may be spinning, so another gets a turn. */
    private static final int LONGEST_TURN = 2_000;

    private final Plan plan;
    private final List<ThreadState> threads;
    private final List<Step> steps;
    private final SplittableRandom random;
    private final List<Double> priorities = new ArrayList<>();
    private final BitSet held = new BitSet();
    private boolean hasDiverged;
    private int followed;
    private int chosen;
    private int turn;
    private double lowest;

    SchedulingStrategy(Plan plan, List<ThreadState> threads, List<Step> steps) {
        this.plan = plan;
        this.threads = threads;
        this.steps = steps;
        random = plan.policy() == null ? null : new SplittableRandom(plan.policy().seed());
    }

    boolean isScheduleUsedUp() {
        return followed == plan.schedule().size();
    }

    boolean hasFollowedSchedule() {
        return !hasDiverged && isScheduleUsedUp();
    }

    void endTurn() {
        turn = LONGEST_TURN;
    }

    /** One of the candidates. Those that are early must end a timer, so they go last. */
    int pick(BitSet candidates, BitSet early) {
        while (!isScheduleUsedUp()) {
            String name = plan.schedule().get(followed++);
            for (ThreadState thread : threads) {
                if (candidates.get(thread.number) && thread.name.equals(name)) {
                    return thread.number;
                }
            }
            hasDiverged = true;
        }
        int last = steps.isEmpty() ? 0 : steps.getLast().thread;
        boolean isOverdue = ++turn > LONGEST_TURN;
        int next = random == null
                ? inTurn(candidates, early, last, isOverdue)
                : byPriority(candidates, last, isOverdue);
        if (next != last || isOverdue) {
            turn = 0;
        }
        return next;
    }

    int choose(int options) {
        if (chosen < plan.choices().length) {
            int choice = plan.choices()[chosen++];
            hasDiverged |= choice >= options;
            return Math.clamp(choice, 0, options - 1);
        }
        return random == null ? 0 : random.nextInt(options);
    }

    private static int inTurn(BitSet candidates, BitSet early, int last, boolean isOverdue) {
        if (candidates.get(last) && !early.get(last) && !isOverdue) {
            return last;
        }
        BitSet ready = (BitSet) candidates.clone();
        ready.andNot(early);
        BitSet among = ready.isEmpty() ? candidates : ready;
        int next = among.nextSetBit(last + 1);
        return next >= 0 ? next : among.nextSetBit(0);
    }

    private int byPriority(BitSet candidates, int last, boolean isOverdue) {
        while (priorities.size() < threads.size()) {
            priorities.add(random.nextDouble());
        }
        if (isOverdue || plan.policy().demoteAt().get(steps.size())) {
            priorities.set(last, --lowest);
        }
        int best = -1;
        for (int n = candidates.nextSetBit(0); n >= 0; n = candidates.nextSetBit(n + 1)) {
            Operation pending = threads.get(n).pending;
            if (mustRedraw(pending, n == last)) {
                priorities.set(n, random.nextDouble());
            }
            if (!held.get(n) && pending.site.name.equals(plan.policy().hold())) {
                held.set(n);
                priorities.set(n, --lowest);
            }
            if (best < 0 || priorities.get(n) > priorities.get(best)) {
                best = n;
            }
        }
        return best;
    }

    private boolean mustRedraw(Operation pending, boolean wentLast) {
        return switch (plan.policy().redraw()) {
            case NEVER -> false;
            case ALWAYS -> true;
            case ON_CONFLICT ->
                    wentLast || Access.conflict(pending.accesses(), steps.getLast().accesses);
        };
    }
}
