package everypath.runtime;

/** How a run ended, as in model/runs.py. */
public enum Ending { COMPLETE, REDUNDANT, DISCARDED, CUT, STRAYED, VOID }
