package everypath.runtime;

/** What a trace says that a thread did. */
public enum Action { READ, WRITE, ACQUIRE, RELEASE, START, END, JOIN, WAIT, TIMEOUT, CHOOSE }
