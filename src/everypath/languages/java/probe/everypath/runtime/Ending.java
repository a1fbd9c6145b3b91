package everypath.runtime;

/** How a run ended, as in model/runs.py. */
public enum Ending { COMPLETE, SLEEP_BLOCKED, DISCARDED, TRUNCATED, DIVERGED, RESTART }
