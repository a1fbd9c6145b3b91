package everypath.outside;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import everypath.outside.SystemCall.Effect;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** Tells whether a call on files would change a real one. */
final class FileChanges {
    private static final Set<String> STREAMS = Set.of("/dev/null", "/dev/stdout", "/dev/stderr");
    /** O_ACCMODE, under which 0 is read-only; and the O_RDWR of RandomAccessFile. */
    private static final int ACCESS_MODE = 3;
    private static final int READ_WRITE = 2;

    /** Says whether a path is the run's own, and so no real file. */
    interface Claim {
        boolean claim(Path path) throws IOException;
    }

    private FileChanges() {}

    /** The name of that file, or null if there is none. */
    static String realFile(SystemCall call, Object[] arguments, Claim temporary) {
        Effect effect = call.effect();
        List<String> operands = call.operands();
        if (effect == Effect.OPEN || effect == Effect.OPEN_RANDOM) {
            int flags = (Integer) arguments[Integer.parseInt(operands.get(1))];
            if ((flags & (effect == Effect.OPEN ? ACCESS_MODE : READ_WRITE)) == 0) {
                return null;
            }
            effect = Effect.WRITE;
            operands = operands.subList(0, 1);
        }
        for (String operand : operands) {
            Path path = null;
            try {
                path = pathOf(operand, arguments);
                if (changes(effect, path, temporary)) {
                    return path.toString();
                }
            } catch (IOException | InvalidPathException unknown) {
                return path == null ? "a file" : path.toString();
            }
        }
        return null;
    }

    /** A call that is bound to fail, such as one to make a folder that exists, changes nothing. */
    private static boolean changes(Effect effect, Path path, Claim temporary) throws IOException {
        Path whole = path.toAbsolutePath();
        if (effect == Effect.WRITE && STREAMS.contains(whole.toString())) {
            return false;
        }
        if (!Files.exists(whole, NOFOLLOW_LINKS)) {
            return effect != Effect.REMOVE && Files.isDirectory(whole.getParent()) && !temporary.claim(entry(whole));
        }
        boolean isEntry = effect != Effect.WRITE && Files.isSymbolicLink(whole);
        return effect != Effect.CREATE && !temporary.claim(isEntry ? entry(whole) : whole.toRealPath());
    }

    private static Path entry(Path path) throws IOException {
        return path.getParent().toRealPath().resolve(path.getFileName());
    }

    private static Path pathOf(String operand, Object[] arguments) throws IOException {
        Path path = Path.of("");
        for (String position : operand.split("/")) {
            path = switch (arguments[Integer.parseInt(position)]) {
                // A negative one is AT_FDCWD. Without /proc the file is unknown, and so counts as real.
                case Integer descriptor -> descriptor < 0 ? path : Path.of("/proc/self/fd/" + descriptor).toRealPath();
                case byte[] name -> path.resolve(new String(name, System.getProperty("sun.jnu.encoding")));
                case Path name -> path.resolve(name);
                case Object name -> path.resolve(name.toString());
            };
        }
        return path;
    }
}
