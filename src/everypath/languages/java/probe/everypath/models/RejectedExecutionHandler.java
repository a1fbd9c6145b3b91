package everypath.models;

/** As in the JDK, but of our pools. */
public interface RejectedExecutionHandler {
    void rejectedExecution(Runnable task, ThreadPoolExecutor pool);
}
