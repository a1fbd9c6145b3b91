package everypath.runtime;

import java.util.Set;

/** An instruction that may be a step. Its name survives edits elsewhere in the file. */
public final class Site {
    static final Site START = new Site("the start of a thread", "", "");
    static final Site END = new Site("the end of a thread", "", "");
    static final Site LONG_LOOP = new Site("a long loop", "", "");
    static final Site QUEUE = new Site("the queue of a semaphore", "", "");

    public final String name;
    /** As in "Bank.java:12". */
    public final String place;
    /** As the source spells it: "account.balance", "queue.take()". */
    public final String subject;
    /** Where it is. Null for the sites that are in no method. */
    public StackTraceElement frame;
    /** For a call: what it is made on, and the variable that its result is stored in. */
    public String receiver = "";
    public String result = "";
    /** For a field: its number. For a static one, also the class that declares it. */
    public int field;
    public ClassState owner;
    public boolean writes;
    public boolean isVolatile;
    /** A constructor's write to its own object, or a read of something that cannot change. */
    public boolean isHarmless;

    private Set<String> judgedBy;
    private boolean isRacy;
    private boolean isPlaced;

    public Site(String name, String place, String subject) {
        this.name = name;
        this.place = place;
        this.subject = subject;
    }

    /** True once, for a plain access that has raced, so that its place is sent once. */
    public boolean isNewInRaces() {
        boolean isNew = isRacy && !isVolatile && frame != null && !isPlaced;
        isPlaced |= isNew;
        return isNew;
    }

    boolean isIn(Set<String> racy) {
        if (judgedBy != racy) {
            judgedBy = racy;
            isRacy = racy.contains(name);
        }
        return isRacy;
    }
}
