import java.io.*;
import java.net.*;
import java.nio.channels.*;
import java.nio.file.*;
import java.nio.file.attribute.*;
import java.util.*;

/** Does what its first argument names, in a folder with data.txt. The second is a port on loopback. */
class Outside {
    static final File FILE = new File("data.txt");
    static final Path PATH = FILE.toPath();

    static class Starter {
        static final boolean DELETED = FILE.delete();
    }

    public static void main(String[] arguments) throws Exception {
        try {
            act(arguments[0], new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments[1])));
        } catch (Throwable caught) {
            throw new AssertionError("caught " + caught);
        }
    }

    static void act(String what, InetSocketAddress peer) throws Exception {
        switch (what) {
            case "append" -> new FileWriter(FILE, true).append("more").close();
            case "formatter" -> new Formatter("data.txt").close();
            case "handler" -> new java.util.logging.FileHandler("app.log").close();
            case "reflection" -> File.class.getMethod("delete").invoke(FILE);
            case "initialiser" -> System.out.println(Starter.DELETED);
            case "random" -> new RandomAccessFile(FILE, "rw").setLength(0);
            case "folder" -> Files.createDirectories(Path.of("a/b"));
            case "move" -> Files.move(PATH, Files.createTempDirectory("t").resolve("data.txt"));
            case "times" -> Files.setLastModifiedTime(PATH, FileTime.fromMillis(0));
            case "symlink" -> Files.writeString(
                    Files.createSymbolicLink(Files.createTempDirectory("t").resolve("l"), PATH.toAbsolutePath()), "");
            case "link" -> Files.writeString(Files.createLink(Files.createTempDirectory("t").resolve("l"), PATH), "");
            case "at" -> ((SecureDirectoryStream<Path>) Files.newDirectoryStream(Path.of("."))).deleteFile(PATH);
            case "process" -> new ProcessBuilder("rm", "data.txt").start().waitFor();
            case "url" -> URI.create("http://127.0.0.1:" + peer.getPort()).toURL().openStream();
            case "datagram" -> DatagramChannel.open().send(java.nio.ByteBuffer.allocate(1), peer);
            case "client" -> java.net.http.HttpClient.newHttpClient().send(
                    java.net.http.HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + peer.getPort())).build(),
                    java.net.http.HttpResponse.BodyHandlers.discarding());
            case "native" -> System.loadLibrary("mine");
            default -> harmless();
        }
    }

    static void harmless() throws Exception {
        assert Files.readString(PATH).equals("kept") && new RandomAccessFile(FILE, "r").read() == 'k';
        Files.createDirectories(Path.of("."));
        assert !new File("missing").delete() && !new File("missing/folder").mkdir();
        new FileOutputStream("/dev/null").close();
        InetAddress.getByName("localhost");

        File log = File.createTempFile("app", ".log");
        new java.util.logging.FileHandler(log.getPath()).close();
        assert log.renameTo(new File(log + ".1"));
        Files.writeString(Path.of(System.getProperty("java.io.tmpdir"), "named"), "new");
        Path folder = Files.createTempDirectory("t");
        assert folder.resolve("a/b").toFile().mkdirs();
        Files.writeString(Files.copy(PATH, folder.resolve("a/b/copy"), StandardCopyOption.COPY_ATTRIBUTES), "new");
        Files.createSymbolicLink(folder.resolve("here"), Path.of("").toAbsolutePath());
        assert folder.resolve("a").toFile().setReadOnly();
    }

    static void failThenWrite() throws Exception {
        new Thread(() -> { throw new IllegalStateException("first"); }).start();
        FILE.delete();
    }
}
