package everypath.runtime;

/** A reason why something may be left untried, as in model/limits.py. */
public record Limit(Kind kind, String message) {
    /** The kinds that a run can meet. */
    public enum Kind { TIME, STEPS, INPUT, RANDOM, TIMEOUTS, BLOCKED, UNMODELLED, OUTSIDE }
}
