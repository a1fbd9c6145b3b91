package everypath.models;

/** The thread of one task of a ForkJoinPool. */
public class ForkJoinWorkerThread extends Thread {
    private final ForkJoinPool pool;

    ForkJoinWorkerThread(ForkJoinPool pool, String name, Runnable task) {
        super(task, name);
        this.pool = pool;
        threadState.isDaemon = true;
    }

    public static boolean hasKnownQueuedWork() { return true; }
    public ForkJoinPool getPool() { return pool; }
}
