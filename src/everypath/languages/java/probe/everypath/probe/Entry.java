package everypath.probe;

import everypath.rewrite.Loader;
import everypath.runtime.Faults;
import everypath.runtime.Inputs;
import everypath.runtime.Shadows;
import everypath.runtime.Stacks;
import everypath.runtime.Term;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/** Calls `main`, or the method that the target names. Its integer parameters are inputs. */
final class Entry {
    private static final Set<Class<?>> INPUTS =
            Set.of(int.class, long.class, short.class, byte.class, char.class, boolean.class);

    final Loader loader;

    private final String className;
    private final String methodName;
    private final List<String> arguments;
    private Method method;
    private Constructor<?> constructor;
    private List<String> names;

    Entry(Loader loader, String className, String methodName, List<String> arguments) {
        this.loader = loader;
        this.className = className;
        this.methodName = methodName.isEmpty() ? "main" : methodName;
        this.arguments = arguments;
    }

    void call() throws ReflectiveOperationException {
        if (method == null) {
            find();
        }
        try {
            Object receiver = constructor == null ? null : constructor.newInstance();
            method.invoke(receiver, parameters());
        } catch (InvocationTargetException wrapped) {
            loader.loadClass(Stacks.MODELS + "Thread").getMethod("report", Throwable.class)
                    .invoke(null, wrapped.getCause());
        }
    }

    private Object[] parameters() {
        Class<?>[] types = method.getParameterTypes();
        if (takesArguments(method)) {
            return new Object[] {arguments.toArray(new String[0])};
        }
        Object[] values = new Object[types.length];
        Term[] shadows = new Term[types.length];
        for (int index = 0; index < types.length; index++) {
            values[index] = Inputs.parameter(names.get(index), types[index], shadows, index);
        }
        if (loader.image.hasShadows) {
            String type = MethodType.methodType(method.getReturnType(), types).descriptorString();
            Shadows.call(shadows, (methodName + type).intern());
        }
        return values;
    }

    void find() {
        Class<?> type = load();
        List<Method> named = new ArrayList<>();
        for (Class<?> each = type; each.getClassLoader() == loader; each = each.getSuperclass()) {
            Arrays.stream(each.getDeclaredMethods()).filter(m -> m.getName().equals(methodName))
                    .sorted(Comparator.comparing((Method m) -> !takesArguments(m)).thenComparing(Method::toString))
                    .forEach(named::add);
            if (each.isInterface()) {
                break;
            }
        }
        if (named.isEmpty()) {
            throw new Faults.Refusal("the class " + className + " has no method " + methodName
                    + (methodName.equals("main") ? ". Name one, as in " + className + "::test." : "."));
        }
        Method found = named.stream()
                .filter(m -> takesArguments(m) || INPUTS.containsAll(List.of(m.getParameterTypes())))
                .findFirst()
                .orElseThrow(() -> new Faults.Refusal(methodName + " has a parameter that cannot be an "
                        + "input. Those are int, long, short, byte, char and boolean."));
        found.setAccessible(true);
        constructor = Modifier.isStatic(found.getModifiers()) ? null : constructorOf(type);
        names = loader.parameterNames(found);
        method = found;
    }

    private Class<?> load() {
        // A nested class may be named with dots.
        for (String name = className; true; name = name.replaceFirst("\\.(?=[^.]*$)", "\\$")) {
            if (loader.hasProgramClass(name)) {
                try {
                    return loader.loadClass(name);
                } catch (ClassNotFoundException missing) {
                    throw new NoClassDefFoundError(name);
                }
            }
            if (!name.contains(".")) {
                throw new Faults.Refusal("there is no class " + className + " on the class path. Give "
                        + "its name with its package, and --classpath the folder or jar that holds that.");
            }
        }
    }

    private Constructor<?> constructorOf(Class<?> type) {
        try {
            Constructor<?> found = type.getDeclaredConstructor();
            found.setAccessible(true);
            return found;
        } catch (NoSuchMethodException missing) {
            throw new Faults.Refusal(methodName + " is not static, and " + className
                    + " has no constructor without parameters.");
        }
    }

    private static boolean takesArguments(Method method) {
        return Arrays.equals(method.getParameterTypes(), new Class<?>[] {String[].class});
    }
}
