package everypath.models;

/** java.util.concurrent.atomic.LongAdder, as one atomic number. */
@SuppressWarnings("serial")
public class LongAdder extends AtomicNumber {
    public LongAdder() { super(0, false); }

    public void add(long amount) { increase(amount); }
    public void increment() { increase(1); }
    public void decrement() { increase(-1); }
    public long sum() { return read(); }
    public void reset() { swap(0); }
    public long sumThenReset() { return swap(0); }
}
