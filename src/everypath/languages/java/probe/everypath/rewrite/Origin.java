package everypath.rewrite;

/** Where a class comes from, which decides how it is rewritten. */
enum Origin {
    /** The class path. Every access is seen. */
    PROGRAM,
    /** A renamed copy of one of the JDK's classes. Every access is seen. */
    COPY,
    /** Ours, in place of one of the JDK's. It says itself what its steps are. */
    MODEL,
    /** The JDK's own, or the probe's. It is not rewritten. */
    REAL
}
