package everypath.runtime;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** One thread's operation at a scheduling point, as in model/runs.py. */
public final class Step {
    private static final BitSet NOBODY = new BitSet();

    public final int thread;
    public final Site site;
    /** Earlier steps that it must follow, although it does not conflict with them. */
    public final List<Integer> enabledBy = new ArrayList<>(0);
    /** Steps before which it would not have had to wait. */
    public final List<Integer> racesWith = new ArrayList<>(0);
    public List<Access> accesses;
    public BitSet enabled = NOBODY;
    public BitSet asleep = NOBODY;
    public BitSet early = NOBODY;
    public boolean waits;

    Step(int thread, Site site, List<Access> accesses) {
        this.thread = thread;
        this.site = site;
        this.accesses = accesses;
    }
}
