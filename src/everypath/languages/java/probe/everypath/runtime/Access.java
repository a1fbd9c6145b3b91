package everypath.runtime;

import java.util.List;

/** What a step touches. The conflict rule is that of model/accesses.py. */
public record Access(int owner, int part, boolean writes) {
    /** The part that overlaps every part of its object. */
    public static final int WHOLE = -1;

    static final int THREADS = 1;
    static final int STATICS = 2;

    boolean overlaps(int otherOwner, int otherPart) {
        return owner == otherOwner && (part == WHOLE || otherPart == WHOLE || part == otherPart);
    }

    static boolean conflict(List<Access> first, List<Access> second) {
        for (Access one : first) {
            for (Access other : second) {
                if ((one.writes || other.writes) && one.overlaps(other.owner, other.part)) {
                    return true;
                }
            }
        }
        return false;
    }
}
