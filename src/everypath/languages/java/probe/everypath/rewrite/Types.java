package everypath.rewrite;

import everypath.runtime.Faults;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.constant.ClassDesc;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** Finds classes, and the classes that declare their members, without loading any. */
final class Types implements ClassHierarchyResolver {
    private static final Map<String, Type> SHARED = new HashMap<>();

    private final URLClassLoader classPath;
    private final Map<String, Type> own = new HashMap<>();
    private final Map<String, Supplier<Type>> promised = new HashMap<>();

    Types(URLClassLoader classPath) {
        this.classPath = classPath;
    }

    static Faults.Refusal damaged(String name) {
        return new Faults.Refusal(name + ".class cannot be read: it is damaged, or is no class file.");
    }

    /** Null if there is none. */
    Type find(String name) {
        Type type = own.getOrDefault(name, SHARED.get(name));
        if (type == null && !own.containsKey(name)) {
            type = promised.containsKey(name) ? promised.get(name).get() : read(name);
            boolean isShared = type != null && type.origin != Origin.PROGRAM && !type.isAdded();
            (isShared ? SHARED : own).put(name, type);
        }
        return type;
    }

    /** A class that is made only if it is needed. */
    void promise(String name, Origin origin, Supplier<byte[]> maker) {
        promised.put(name, () -> new Type(origin, ClassFile.of().parse(maker.get())));
    }

    Type declaringField(String owner, String name) {
        Type type = find(owner);
        if (type == null || type.fields.containsKey(name)) {
            return type;
        }
        for (String parent : type.parents()) {
            Type found = declaringField(parent, name);
            if (found != null) {
                return found;
            }
        }
        return null;
    }

    /** `method` is a name and a descriptor. Superclasses come before interfaces. */
    Type declaringMethod(String owner, String method) {
        Type type = find(owner.startsWith("[") ? "java/lang/Object" : owner);
        if (type == null || type.methods.containsKey(method)) {
            return type;
        }
        for (String parent : type.parents()) {
            Type found = declaringMethod(parent, method);
            if (found != null) {
                return found;
            }
        }
        return null;
    }

    boolean isA(String name, String ancestor) {
        Type type = name == null ? null : find(name);
        return ancestor.equals(name) || type != null && isA(type.superName(), ancestor);
    }

    @Override
    public ClassHierarchyInfo getClassInfo(ClassDesc desc) {
        Type type = find(Names.of(desc));
        if (type != null && type.isInterface()) {
            return ClassHierarchyInfo.ofInterface();
        }
        String parent = type == null ? "java/lang/Object" : type.superName();
        return ClassHierarchyInfo.ofClass(parent == null ? null : ClassDesc.ofInternalName(parent));
    }

    private Type read(String name) {
        String file = name + ".class";
        try {
            if (name.startsWith(Names.COPIES)) {
                String original = file.substring(Names.COPIES.length());
                Type copy = parse(Origin.COPY, Object.class.getResource("/" + original));
                return copy == null || copy.name.equals(name) ? copy : IntegerMethods.copy(copy);
            }
            if (name.startsWith(Names.MODELS) || name.equals(Names.VERIFIER)) {
                return parse(Origin.MODEL, ClassLoader.getSystemResource(file));
            }
            boolean isReserved = name.startsWith("java/") || name.startsWith("everypath/runtime/");
            URL found = isReserved ? null : classPath.findResource(file);
            if (found == null) {
                return parse(Origin.REAL, ClassLoader.getSystemResource(file));
            }
            Type type = parse(Origin.PROGRAM, found);
            return type.name.equals(name) ? type : null;
        } catch (IOException | RuntimeException error) {
            throw damaged(name);
        }
    }

    private static Type parse(Origin origin, URL url) throws IOException {
        if (url == null) {
            return null;
        }
        byte[] bytes;
        try (InputStream stream = url.openStream()) {
            bytes = stream.readAllBytes();
        }
        ByteBuffer header = ByteBuffer.wrap(bytes);
        if (header.getInt(0) == ClassFile.MAGIC_NUMBER && header.getChar(6) > ClassFile.latestMajorVersion()) {
            throw new Faults.Refusal(url.getPath().replaceAll(".*/", "") + " was compiled for Java "
                    + (header.getChar(6) - 44) + ", which is newer than this JDK. Compile it with --release 25.");
        }
        return new Type(origin, ClassFile.of().parse(origin == Origin.REAL ? bytes : Renamer.rename(bytes, origin)));
    }
}
