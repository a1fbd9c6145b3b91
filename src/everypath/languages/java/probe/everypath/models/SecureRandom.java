package everypath.models;

/** java.security.SecureRandom, as a Random without a seed. */
@SuppressWarnings("serial")
public class SecureRandom extends Random {
    public SecureRandom() {}
}
