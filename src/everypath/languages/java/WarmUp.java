import everypath.Input;
import java.util.ArrayList;
import java.util.List;

/** Is explored once, so that the JVM can archive the classes that an exploration loads. */
public class WarmUp {
    static int count;

    public static void main(String[] args) throws InterruptedException {
        List<String> names = new ArrayList<>();
        int amount = Input.anyInt(0, 9);
        Thread other = new Thread(() -> {
            synchronized (names) {
                for (int round = 0; round <= amount; round++) {
                    names.add("round " + count++);
                }
            }
        });
        other.start();
        other.join();
        assert names.isEmpty() : names;
    }
}
