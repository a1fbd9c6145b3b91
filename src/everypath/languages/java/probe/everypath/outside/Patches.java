package everypath.outside;

import static java.lang.constant.ConstantDescs.CD_Integer;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_void;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.MethodModel;
import java.lang.classfile.MethodTransform;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.ObjIntConsumer;
import jdk.internal.access.SharedSecrets;

/** The probe's agent: makes each SystemCall in the running JDK begin with a call to Hook. */
public final class Patches {
    /** By name, or this class's loader would define it first. */
    private static final String HOOK = "everypath.outside.Hook";

    private static Instrumentation instrumentation;

    private Patches() {}

    public static void agentmain(String options, Instrumentation given) {
        instrumentation = given;
    }

    /** The listener gets the arguments of each call, and its position in SystemCall.ALL. */
    static void install(ObjIntConsumer<Object[]> listener)
            throws IOException, ReflectiveOperationException, UnmodifiableClassException {
        var access = SharedSecrets.getJavaLangAccess();
        access.defineClass(null, HOOK, bytesOf(HOOK), null, null).getField("listener").set(null, listener);
        access.addReadsAllUnnamed(Object.class.getModule());
        Set<String> owners = new LinkedHashSet<>();
        SystemCall.ALL.forEach(call -> owners.add(call.owner()));
        if (!System.getProperty("os.name").startsWith("Mac")) {
            owners.remove(SystemCall.OF_MACOS);
        }
        List<ClassDefinition> patched = new ArrayList<>();
        for (String owner : owners) {
            patched.add(new ClassDefinition(Class.forName(owner, false, null), patch(owner)));
        }
        instrumentation.redefineClasses(patched.toArray(new ClassDefinition[0]));
    }

    private static byte[] patch(String owner) throws IOException, NoSuchMethodException {
        ClassModel type = ClassFile.of().parse(bytesOf(owner));
        for (SystemCall call : SystemCall.ALL) {
            if (call.owner().equals(owner) && type.methods().stream().noneMatch(method -> fits(call, method))) {
                throw new NoSuchMethodException(owner + "." + call.method());
            }
        }
        return ClassFile.of().transformClass(type, (ClassTransform) (builder, element) -> {
            for (int index = 0; index < SystemCall.ALL.size(); index++) {
                SystemCall call = SystemCall.ALL.get(index);
                if (element instanceof MethodModel method && call.owner().equals(owner) && fits(call, method)) {
                    builder.transformMethod(method, MethodTransform.transformingCode(new Prologue(method, index)));
                    return;
                }
            }
            builder.with(element);
        });
    }

    private static boolean fits(SystemCall call, MethodModel method) {
        return method.methodName().equalsString(call.method()) && method.code().isPresent();
    }

    /** Passes on the arguments that are objects or ints, and null for the rest. */
    private record Prologue(MethodModel method, int call) implements CodeTransform {
        @Override
        public void atStart(CodeBuilder code) {
            List<ClassDesc> parameters = method.methodTypeSymbol().parameterList();
            code.loadConstant(parameters.size()).anewarray(CD_Object);
            for (int index = 0; index < parameters.size(); index++) {
                if (parameters.get(index).equals(CD_int)) {
                    code.dup().loadConstant(index).iload(code.parameterSlot(index));
                    code.invokestatic(CD_Integer, "valueOf", MethodTypeDesc.of(CD_Integer, CD_int)).aastore();
                } else if (!parameters.get(index).isPrimitive()) {
                    code.dup().loadConstant(index).aload(code.parameterSlot(index)).aastore();
                }
            }
            code.loadConstant(call);
            code.invokestatic(ClassDesc.of(HOOK), "before", MethodTypeDesc.of(CD_void, CD_Object.arrayType(), CD_int));
        }

        @Override
        public void accept(CodeBuilder code, CodeElement element) {
            code.with(element);
        }
    }

    private static byte[] bytesOf(String name) throws IOException {
        try (InputStream in = ClassLoader.getSystemResourceAsStream(name.replace('.', '/') + ".class")) {
            return in.readAllBytes();
        }
    }
}
