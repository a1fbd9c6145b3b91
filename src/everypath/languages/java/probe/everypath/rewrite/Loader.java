package everypath.rewrite;

import everypath.runtime.ClassState;
import everypath.runtime.Handles;
import everypath.runtime.Image;
import everypath.runtime.Stacks;
import java.io.IOException;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.attribute.LocalVariableInfo;
import java.lang.invoke.MethodType;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Rewrites the program's classes, and the stand-ins for the JDK's, as they are loaded. */
public final class Loader extends ClassLoader implements Handles.States {
    /** What the classes are to report besides their steps. */
    public record Mode(boolean shadows, boolean traces, boolean variables, boolean covers) {}

    public final Image image;
    /** By the number that a run reports. */
    public final List<Spots.Spot> spots = new ArrayList<>();
    /** Time spent on rewriting. */
    public volatile long nanos;

    final Mode mode;
    final Types types;

    private final URLClassLoader classPath;
    private final ClassFile files;
    private final Map<String, List<ClassState>> states = new HashMap<>();

    public Loader(URLClassLoader classPath, Mode mode) {
        super(Stacks.LOADER, getSystemClassLoader());
        this.classPath = classPath;
        this.mode = mode;
        image = new Image(mode.shadows);
        types = new Types(classPath);
        files = ClassFile.of(ClassFile.ClassHierarchyResolverOption.of(types),
                ClassFile.DeadLabelsOption.DROP_DEAD_LABELS);
        setDefaultAssertionStatus(true);
    }

    @Override
    public List<ClassState> statesOf(String name) {
        return states(types.find(name.replace('.', '/')));
    }

    public boolean hasProgramClass(String name) {
        Type type = types.find(name.replace('.', '/'));
        return type != null && type.origin == Origin.PROGRAM;
    }

    /** As the source has them, if it was compiled with them; and else "arg0" and so on. */
    public List<String> parameterNames(Method method) {
        String type = MethodType.methodType(method.getReturnType(), method.getParameterTypes()).descriptorString();
        List<LocalVariableInfo> variables = types.find(method.getDeclaringClass().getName().replace('.', '/'))
                .methods.get(method.getName() + type).code()
                .flatMap(code -> code.findAttribute(Attributes.localVariableTable()))
                .map(table -> table.localVariables())
                .orElse(List.of());
        List<String> names = variables.stream()
                .filter(each -> each.startPc() == 0 && !each.name().equalsString("this"))
                .sorted(Comparator.comparingInt(LocalVariableInfo::slot))
                .map(each -> each.name().stringValue())
                .toList();
        return names.size() >= method.getParameterCount()
                ? names
                : Arrays.stream(method.getParameters()).map(Parameter::getName).toList();
    }

    /** What has to be initialised for this class to be: its own state, or else its parents'. */
    List<ClassState> states(Type type) {
        if (type == null || type.origin == Origin.REAL) {
            return List.of();
        }
        List<ClassState> found = states.get(type.name);
        if (found == null) {
            found = type.isInterface() ? List.of() : parentStates(type);
            if (hasOwnState(type)) {
                boolean isTrusted = type.origin != Origin.PROGRAM
                        || type.model.flags().has(AccessFlag.SYNTHETIC);
                String name = type.name.replace('/', '.');
                found = List.of(new ClassState(image.classes.size(), name, this, found, isTrusted));
                image.classes.addAll(found);
            }
            states.put(type.name, found);
        }
        return found;
    }

    /**
     * A class without static state also holds its own lock while it waits for its parents', and so
     * can deadlock with them. Only an enum's initialiser can name the class of one of its constants.
     */
    boolean hasOwnState(Type type) {
        return type.hasStaticState()
                || !type.isInterface() && !type.isAdded() && !type.model.flags().has(AccessFlag.ENUM)
                        && parentStates(type).stream().anyMatch(parent -> !parent.isTrusted);
    }

    ClassFile files() {
        return files;
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) {
            return loaded;
        }
        if (name.startsWith("java.") || name.startsWith("everypath.runtime.")) {
            return getParent().loadClass(name);
        }
        long began = System.nanoTime();
        long before = nanos;
        try {
            return define(name);
        } finally {
            nanos = before + System.nanoTime() - began;
        }
    }

    @Override
    protected URL findResource(String name) {
        return classPath.findResource(name);
    }

    @Override
    protected Enumeration<URL> findResources(String name) throws IOException {
        return classPath.findResources(name);
    }

    private Class<?> define(String name) throws ClassNotFoundException {
        String internal = name.replace('.', '/');
        boolean holdsStatics = internal.endsWith(ClassRewriter.STATICS);
        Type type = types.find(internal.replace(ClassRewriter.STATICS, ""));
        if (type == null || type.origin == Origin.REAL) {
            return getParent().loadClass(name);
        }
        try {
            ClassRewriter rewriter = new ClassRewriter(this, type);
            byte[] bytes = holdsStatics ? rewriter.staticsHolder() : rewriter.rewrite();
            return defineClass(name, bytes, 0, bytes.length);
        } catch (RuntimeException | ClassFormatError error) {
            if (type.origin == Origin.PROGRAM && !verifies(type)) {
                throw Types.damaged(type.name);
            }
            String why = String.valueOf(error.getMessage()).replaceFirst(
                    "^Code length .* in (.*?)\\(.*", "its method $1 would outgrow the JVM's 64 KB");
            throw new LinkageError(name + " cannot be rewritten (" + why + ")", error);
        }
    }

    /** The JDK's verifier needs stack maps, so an older class is given the benefit of the doubt. */
    private boolean verifies(Type type) {
        try {
            return type.model.majorVersion() < ClassFile.JAVA_7_VERSION || files.verify(type.model).isEmpty();
        } catch (RuntimeException unreadable) {
            return false;
        }
    }

    private List<ClassState> parentStates(Type type) {
        List<ClassState> found = new ArrayList<>();
        for (String name : type.parents()) {
            Type parent = types.find(name);
            if (parent != null && parent.origin != Origin.REAL) {
                if (parent.isInterface()) {
                    found.addAll(parentStates(parent));
                }
                if (!parent.isInterface() || parent.hasDefaultMethods()) {
                    found.addAll(states(parent));
                }
            }
        }
        return found;
    }
}
