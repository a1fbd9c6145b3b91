package everypath.outside;

import java.util.ArrayList;
import java.util.List;

/**
 * A method through which the JDK acts on the system. Every API for files, sockets and processes
 * comes down to these. An operand is the position of an argument; "0/1" is a folder's descriptor
 * and a name in that folder.
 */
record SystemCall(String owner, String method, Effect effect, List<String> operands) {
    enum Effect {
        /** Changes the files that its operands lead to. */
        WRITE,
        /** The same, if its second operand has an access mode other than read-only. */
        OPEN,
        /** The same, if its second operand has RandomAccessFile's flag for writing. */
        OPEN_RANDOM,
        /** These three change entries of folders, and follow no link. */
        CREATE, REMOVE, RENAME,
        NETWORK,
        /** Asks the resolver about its operand. */
        LOOK_UP,
        PROCESS,
        /** Its operand is a class that is about to load or call native code. */
        NATIVE
    }

    /** The one class that only macOS has. */
    static final String OF_MACOS = "sun.nio.fs.BsdNativeDispatcher";

    static final List<SystemCall> ALL = table("""
            java.io.FileOutputStream
                open WRITE 0
            java.io.RandomAccessFile
                open OPEN_RANDOM 0 1
            java.io.UnixFileSystem
                createFileExclusively CREATE 0
                createDirectory CREATE 0
                delete REMOVE 0
                rename RENAME 0 1
                setPermission WRITE 0
                setLastModifiedTime WRITE 0
                setReadOnly WRITE 0
            sun.nio.fs.UnixNativeDispatcher
                open OPEN 0 1
                openat OPEN 0/1 2
                mkdir CREATE 0
                mknod CREATE 0
                symlink CREATE 1
                link WRITE 0 1
                unlink REMOVE 0
                unlinkat REMOVE 0/1
                rmdir REMOVE 0
                rename RENAME 0 1
                renameat RENAME 0/1 2/3
                chmod WRITE 0
                fchmod WRITE 0
                fchmodat WRITE 0/1
                chown WRITE 0
                lchown WRITE 0
                fchown WRITE 0
                futimens WRITE 0
                utimensat WRITE 0/1
                fsetxattr WRITE 0
                fremovexattr WRITE 0
            sun.nio.fs.BsdNativeDispatcher
                clonefile CREATE 1
                setattrlist WRITE 0
                fsetattrlist WRITE 0
            sun.nio.ch.Net
                bind NETWORK
                connect NETWORK
            sun.nio.ch.UnixDomainSockets
                bind NETWORK
                connect NETWORK
            java.net.Inet4AddressImpl
                isReachable NETWORK
            java.net.Inet6AddressImpl
                isReachable NETWORK
            java.net.InetAddress$PlatformResolver
                lookupByName LOOK_UP 0
                lookupByAddress LOOK_UP 0
            java.lang.ProcessImpl
                start PROCESS
            java.lang.ProcessHandleImpl
                destroyProcess PROCESS
            jdk.internal.reflect.Reflection
                ensureNativeAccess NATIVE 0
            """);

    private static List<SystemCall> table(String text) {
        List<SystemCall> calls = new ArrayList<>();
        String owner = null;
        for (String row : text.split("\n")) {
            List<String> words = List.of(row.strip().split(" "));
            if (words.size() == 1) {
                owner = row;
            } else {
                calls.add(new SystemCall(
                        owner, words.get(0), Effect.valueOf(words.get(1)), words.subList(2, words.size())));
            }
        }
        return calls;
    }
}
