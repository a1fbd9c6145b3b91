package everypath.models;

/** As in the JDK, but of our threads. */
public interface ThreadFactory {
    Thread newThread(Runnable task);
}
