package everypath.runtime;

import java.util.BitSet;
import java.util.List;
import jdk.internal.vm.Continuation;

/** A thread of the program, as the scheduler sees it. */
public final class ThreadState {
    static final long NEW = 0;
    static final long ALIVE = 1;
    static final long ENDED = 2;

    public String label = "main";
    public boolean isDaemon;
    /** A pool's thread that waits for work. That is no deadlock. */
    public boolean isIdle;
    /** The program's own object for it. */
    public Object javaThread;

    final Gate life = new Gate(Access.THREADS, Execution.current().nextNumber());
    final Gate interrupt = new Gate(0);
    final Gate permit = new Gate(0);
    /** The threads that it knows to have ended, and the classes that it knows to be ready. */
    final BitSet joined = new BitSet();
    final BitSet initialised = new BitSet();

    int number = -1;
    String name = "0";
    int children;
    /** Since it started, and while other threads ran: who has used its name, and whether it changed. */
    final BitSet nameUsers = new BitSet();
    boolean isRenamed;
    Continuation continuation;
    Operation pending;
    /** What it would do, while it is in the sleep set. */
    List<Access> intended;
    /** The program's latest call into a model or the JDK. */
    Site call = Site.START;
    /** A new thread runs up to its first step at once, and then hands back to its starter. */
    ThreadState starter;
    int startStep = -1;
    int lastStep = -1;
    /** The step that its logged accesses follow. */
    int follows = -1;
    /** It failed, or an assumption of its was false, and it takes no more steps. */
    boolean isStopped;

    long now;
    int earlyInARow;
    int hashes;
    int draws;

    // Counters that tell whether an iteration of a loop did anything.
    long effects;
    long reads;
    long lockTurns;
    int clockReads;
    int sleeps;
    int iterationsSinceStep;

    /** It changed something that no hook sees, so its loop is not merely waiting. */
    public void noteEffect() {
        effects++;
    }

    public static ThreadState current() {
        return Execution.current().thread;
    }
}
