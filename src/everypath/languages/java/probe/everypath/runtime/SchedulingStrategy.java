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
    private final List<ThreadState> strands;
    private final List<Step> steps;
    private final SplittableRandom random;
    private final List<Double> priorities = new ArrayList<>();
    private final BitSet held = new BitSet();
    private boolean hasStrayed;
    private int guided;
    private int chosen;
    private int turn;
    private double lowest;

    SchedulingStrategy(Plan plan, List<ThreadState> strands, List<Step> steps) {
        this.plan = plan;
        this.strands = strands;
        this.steps = steps;
        random = plan.policy() == null ? null : new SplittableRandom(plan.policy().seed());
    }

    boolean isGuideUsedUp() {
        return guided == plan.guide().size();
    }

    boolean hasFollowedGuide() {
        return !hasStrayed && isGuideUsedUp();
    }

    void endTurn() {
        turn = LONGEST_TURN;
    }

    /** One of the candidates. Those that are early must end a timer, so they go last. */
    int pick(BitSet candidates, BitSet early) {
        while (!isGuideUsedUp()) {
            String name = plan.guide().get(guided++);
            for (ThreadState strand : strands) {
                if (candidates.get(strand.number) && strand.name.equals(name)) {
                    return strand.number;
                }
            }
            hasStrayed = true;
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
            hasStrayed |= choice >= options;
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
        while (priorities.size() < strands.size()) {
            priorities.add(random.nextDouble());
        }
        if (isOverdue || plan.policy().demoteAt().get(steps.size())) {
            priorities.set(last, --lowest);
        }
        int best = -1;
        for (int n = candidates.nextSetBit(0); n >= 0; n = candidates.nextSetBit(n + 1)) {
            Operation pending = strands.get(n).pending;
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
