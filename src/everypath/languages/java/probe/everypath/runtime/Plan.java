package everypath.runtime;

import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What one run is asked to do, as in model/plans.py, with the options that bear on a run. */
public record Plan(
        int[] prefix,
        BitSet asleep,
        List<String> schedule,
        int[] choices,
        Map<String, Long> inputs,
        Policy policy,
        Set<String> racy,
        long seed,
        double seconds,
        boolean fresh,
        boolean traced,
        boolean variables,
        long maxSteps,
        double slack,
        boolean keepGoing,
        boolean outside) {

    /** When a thread's random priority is drawn again. */
    public enum Redraw { NEVER, ON_CONFLICT, ALWAYS }

    /** Seeded priorities: the enabled thread with the highest one takes the next step. */
    public record Policy(long seed, Redraw redraw, BitSet demoteAt, String hold) {}
}
