package everypath.models;

import everypath.runtime.Gate;
import everypath.runtime.Inputs;

/** java.util.Random. With a seed it gives what it always gives, and without one its integers are inputs. */
@SuppressWarnings("serial")
public class Random extends java.util.Random {
    /** Null without a seed, since draws then do not depend on each other. */
    private Gate state;

    public Random() {
        super(0);
        state = null;
    }

    public Random(long seed) {
        super(seed);
    }

    @Override
    public void setSeed(long seed) {
        state = state == null ? new Gate(0) : state;
        state.write();
        super.setSeed(seed);
    }

    @Override public int nextInt() { return state == null ? Input.anyInt() : super.nextInt(); }
    @Override public long nextLong() { return state == null ? Input.anyLong() : super.nextLong(); }
    @Override public boolean nextBoolean() { return state == null ? Input.anyBoolean() : super.nextBoolean(); }
    @Override public int nextInt(int bound) { return isOpen(0, bound) ? nextInt(0, bound) : super.nextInt(bound); }
    @Override public long nextLong(long bound) { return isOpen(0, bound) ? nextLong(0, bound) : super.nextLong(bound); }
    @Override public double nextDouble() { return state == null ? Natives.random() : super.nextDouble(); }

    @Override
    public int nextInt(int origin, int bound) {
        return isOpen(origin, bound) ? Inputs.anyInt(origin, bound - 1) : super.nextInt(origin, bound);
    }

    @Override
    public long nextLong(long origin, long bound) {
        return isOpen(origin, bound) ? Inputs.anyLong(origin, bound - 1) : super.nextLong(origin, bound);
    }

    @Override
    protected int next(int bits) {
        if (state == null) {
            return (int) (Natives.seed() >>> 64 - bits);
        }
        state.write();
        return super.next(bits);
    }

    /** An empty range is left to the JDK to refuse. */
    private boolean isOpen(long origin, long bound) {
        return state == null && origin < bound;
    }
}
