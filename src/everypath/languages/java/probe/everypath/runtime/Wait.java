package everypath.runtime;

/** A kind of wait on a gate. In `awaited`, %s stands for the object that the program called. */
public record Wait(Action action, boolean writes, String awaited) {
    /** This and the next change the gate once they are over. */
    public static Wait toTake(String awaited) {
        return new Wait(Action.ACQUIRE, true, awaited);
    }

    public static Wait toChange(String awaited) {
        return new Wait(null, true, awaited);
    }

    public static Wait toSee(String awaited) {
        return new Wait(Action.WAIT, false, awaited);
    }
}
