package everypath.runtime;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What is reported of one run, as in model/runs.py. */
public final class Record {
    /** The kinds of decision other than which thread goes next. */
    public enum DecisionKind { CHOICE, BRANCH, CONCRETIZATION, ASSUMPTION }

    /** A decision. Its condition, which a choice lacks, is true in this run. */
    public record Decision(
            DecisionKind kind, int steps, Site site, int taken, int options, Term condition) {}

    /** What went wrong. Faults that a person would call the same have the same signature. */
    public record Fault(String kind, String message, String signature, int steps) {}

    /** An access that was not a step, and the step that it follows. */
    public record LoggedAccess(int owner, int part, boolean writes, Site site, int thread, int follows) {}

    public final List<String> threads = new ArrayList<>();
    public final List<Step> steps = new ArrayList<>();
    public final List<Step> pending = new ArrayList<>();
    public final List<Decision> decisions = new ArrayList<>();
    public final List<Fault> faults = new ArrayList<>();
    public final Set<String> racy = new LinkedHashSet<>();
    public final Set<Limit> limits = new LinkedHashSet<>();
    /** Each is a Long or a Boolean. */
    public final Map<String, Object> inputs = new LinkedHashMap<>();
    public final BitSet reached = new BitSet();
    public List<LoggedAccess> logged = List.of();
    public Ending ending = Ending.COMPLETE;
    public boolean hasFollowedSchedule = true;
    public long virtualNanos;
    public Tracer trace;
    /** The run drew an input, so it has to be made again with classes that follow inputs. */
    public boolean needsShadows;
    /** The run could not be unwound, so its JVM ends. */
    public boolean endsJvm;
    /** Why the program cannot be run at all. */
    public String refusal;
}
