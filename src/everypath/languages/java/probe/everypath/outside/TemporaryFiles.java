package everypath.outside;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import jdk.internal.util.StaticProperty;

/** The files that a run may change: those that it made in the temporary folder, and what is inside them. */
final class TemporaryFiles {
    /** Entries of the temporary folder. */
    private final Set<Path> owned = ConcurrentHashMap.newKeySet();

    /** Whether the run may change this path, which has no link among its folders. */
    boolean claim(Path path) throws IOException {
        for (Path each : owned) {
            if (path.startsWith(each)) {
                return true;
            }
        }
        Path folder = Path.of(StaticProperty.javaIoTmpDir());
        boolean isNew = Files.isDirectory(folder) && folder.toRealPath().equals(path.getParent())
                && !Files.exists(path, LinkOption.NOFOLLOW_LINKS);
        if (isNew) {
            owned.add(path);
        }
        return isNew;
    }

    void removeAll() {
        for (Path path : owned) {
            remove(path);
        }
        owned.clear();
    }

    private static void remove(Path path) {
        File file = path.toFile();
        if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
            file.setReadable(true);
            file.setWritable(true);
            file.setExecutable(true);
            String[] names = file.list();
            for (String name : names == null ? new String[0] : names) {
                remove(path.resolve(name));
            }
        }
        file.delete();
    }
}
