package everypath.runtime;

/**
 * A fixed-width expression over the inputs, as in solver/words.py, with its value in this run. A
 * constant has no operator, and a variable is "word" with a name. Equal terms are one object.
 */
public final class Term {
    public final String operator;
    public final String name;
    public final int bits;
    public final Term left;
    public final Term right;
    public final long value;
    /** Its place in the message that reports the run, once it has one. */
    public int row = -1;

    Term(String operator, String name, int bits, Term left, Term right, long value) {
        this.operator = operator;
        this.name = name;
        this.bits = bits;
        this.left = left;
        this.right = right;
        this.value = value;
    }
}
