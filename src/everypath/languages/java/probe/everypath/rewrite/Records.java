package everypath.rewrite;

import static java.lang.constant.ConstantDescs.CD_Class;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_String;
import static java.lang.constant.ConstantDescs.CD_boolean;
import static java.lang.constant.ConstantDescs.CD_byte;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_short;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;

import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Label;
import java.lang.classfile.MethodModel;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.List;

/**
 * Turns a record's implicit `equals`, `hashCode` and `toString` into ordinary code, since what
 * java.lang.runtime.ObjectMethods makes cannot be rewritten. The results are the same as the JDK's.
 */
final class Records {
    private static final ClassDesc OBJECTS = ClassDesc.of("java.util.Objects");
    private static final ClassDesc BUILDER = ClassDesc.of("java.lang.StringBuilder");

    private final CodeBuilder code;
    private final ClassDesc record;
    private final List<DirectMethodHandleDesc> fields;
    private final int self;

    private Records(CodeBuilder code, InvokeDynamicInstruction call) {
        this.code = code;
        record = (ClassDesc) call.bootstrapArgs().getFirst();
        fields = call.bootstrapArgs().stream().skip(2).map(DirectMethodHandleDesc.class::cast).toList();
        self = code.allocateLocal(TypeKind.REFERENCE);
    }

    static boolean isImplicit(Type type, MethodModel method) {
        return "java/lang/Record".equals(type.superName())
                && method.code().orElseThrow().elementStream().anyMatch(Records::callsObjectMethods);
    }

    /** The same method as ordinary code. It is marked as synthetic, so that coverage leaves it out. */
    static MethodModel expand(Type type, MethodModel method, ClassFile files) {
        int flags = method.flags().flagsMask() | ClassFile.ACC_SYNTHETIC;
        byte[] bytes = files.build(type.desc(), builder -> builder.withMethod(
                method.methodName(), method.methodType(), flags,
                copy -> copy.transformCode(method.code().orElseThrow(), Records::emit)));
        return files.parse(bytes).methods().getFirst();
    }

    private static boolean callsObjectMethods(CodeElement element) {
        return element instanceof InvokeDynamicInstruction call
                && Names.of(call.bootstrapMethod().owner()).equals("java/lang/runtime/ObjectMethods");
    }

    private static void emit(CodeBuilder code, CodeElement element) {
        if (!callsObjectMethods(element)) {
            code.with(element);
            return;
        }
        var call = (InvokeDynamicInstruction) element;
        Records records = new Records(code, call);
        switch (call.name().stringValue()) {
            case "equals" -> records.emitEquals();
            case "hashCode" -> records.emitHashCode();
            default -> records.emitToString(((String) call.bootstrapArgs().get(1)).split(";"));
        }
    }

    private void emitEquals() {
        int other = code.allocateLocal(TypeKind.REFERENCE);
        Label same = code.newLabel();
        Label different = code.newLabel();
        Label end = code.newLabel();
        code.astore(other).astore(self);
        code.aload(self).aload(other).if_acmpeq(same);
        code.aload(other).instanceOf(record).ifeq(different);
        code.aload(other).checkcast(record).astore(other);
        for (DirectMethodHandleDesc field : fields.reversed()) {
            ClassDesc type = load(self, field);
            load(other, field);
            switch (TypeKind.from(type).asLoadable()) {
                case INT -> code.if_icmpne(different);
                case LONG -> code.lcmp().ifne(different);
                case REFERENCE -> code.invokestatic(OBJECTS, "equals", MethodTypeDesc.of(CD_boolean, type, type))
                        .ifeq(different);
                default -> code.invokestatic(Conversions.boxOf(type), "compare", MethodTypeDesc.of(CD_int, type, type))
                        .ifne(different);
            }
        }
        code.labelBinding(same).iconst_1().goto_(end);
        code.labelBinding(different).iconst_0().labelBinding(end);
    }

    private void emitHashCode() {
        code.astore(self).iconst_0();
        for (DirectMethodHandleDesc field : fields) {
            code.loadConstant(31).imul();
            ClassDesc type = load(self, field);
            ClassDesc owner = type.isPrimitive() ? Conversions.boxOf(type) : OBJECTS;
            code.invokestatic(owner, "hashCode", MethodTypeDesc.of(CD_int, type)).iadd();
        }
    }

    private void emitToString(String[] names) {
        code.astore(self).new_(BUILDER).dup().invokespecial(BUILDER, INIT_NAME, MTD_void);
        code.loadConstant(record).invokevirtual(CD_Class, "getSimpleName", MethodTypeDesc.of(CD_String));
        append(CD_String);
        append("[");
        for (int index = 0; index < fields.size(); index++) {
            append((index == 0 ? "" : ", ") + names[index] + "=");
            ClassDesc type = load(self, fields.get(index));
            append(type.equals(CD_byte) || type.equals(CD_short) ? CD_int : type);
        }
        append("]");
        code.invokevirtual(BUILDER, "toString", MethodTypeDesc.of(CD_String));
    }

    /** Pushes a component, and returns its type if that is primitive, and else Object. */
    private ClassDesc load(int slot, DirectMethodHandleDesc field) {
        ClassDesc type = field.invocationType().returnType();
        code.aload(slot).getfield(record, field.methodName(), type);
        return type.isPrimitive() ? type : CD_Object;
    }

    private void append(String text) {
        code.loadConstant(text);
        append(CD_String);
    }

    private void append(ClassDesc type) {
        code.invokevirtual(BUILDER, "append", MethodTypeDesc.of(BUILDER, type));
    }
}
