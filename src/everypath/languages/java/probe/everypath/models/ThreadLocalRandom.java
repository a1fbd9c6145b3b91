package everypath.models;

import everypath.runtime.Surroundings;

/** A Random without a seed. The rest is for the JDK's own classes, whose results do not depend on it. */
@SuppressWarnings("serial")
public final class ThreadLocalRandom extends Random {
    private static final ThreadLocalRandom INSTANCE = new ThreadLocalRandom();

    private ThreadLocalRandom() {}

    public static ThreadLocalRandom current() { return INSTANCE; }
    public static int nextSecondarySeed() { return (int) Surroundings.randomBits(); }
    public static int getProbe() { return 1; }
    public static int advanceProbe(int probe) { return probe + 1; }
    public static void localInit() {}
}
