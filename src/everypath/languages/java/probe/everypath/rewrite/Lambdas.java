package everypath.rewrite;

import static java.lang.classfile.ClassFile.ACC_FINAL;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.classfile.ClassFile.ACC_SYNTHETIC;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_void;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;

import everypath.runtime.Stacks;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDesc;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.LambdaMetafactory;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Turns lambdas and method references into ordinary classes, since those that the JVM makes cannot
 * be rewritten. Each calls a bridge in its host, which may call what only the host can.
 */
final class Lambdas {
    static final String FACTORY = "make";
    private static final int ADDED = ACC_PUBLIC | ACC_SYNTHETIC;

    private record Lambda(ClassDesc name, String bridge, InvokeDynamicInstruction site, int line) {
        List<ClassDesc> captured() {
            return site.typeSymbol().parameterList();
        }

        MethodTypeDesc erased() {
            return (MethodTypeDesc) site.bootstrapArgs().getFirst();
        }

        MethodTypeDesc bridgeType() {
            return erased().insertParameterTypes(0, captured().toArray(new ClassDesc[0]));
        }
    }

    private final Loader loader;
    private final Type host;
    private final List<Lambda> made = new ArrayList<>();

    Lambdas(Loader loader, Type host) {
        this.loader = loader;
        this.host = host;
    }

    /** The class whose `make` does what this instruction did. */
    ClassDesc classFor(InvokeDynamicInstruction site, String method, int line) {
        String suffix = Stacks.ADDED + made.size();
        Lambda lambda = new Lambda(ClassDesc.ofInternalName(host.name + "$" + suffix),
                "lambda$" + method.replaceAll("^lambda\\$|\\$.*|[<>]", "") + "$" + suffix, site, line);
        made.add(lambda);
        loader.types.promise(Names.of(lambda.name), host.origin, () -> build(lambda));
        return lambda.name;
    }

    List<MethodModel> bridges() {
        if (made.isEmpty()) {
            return List.of();
        }
        return ClassFile.of().parse(ClassFile.of().build(host.desc(), builder -> {
            for (Lambda lambda : made) {
                builder.withMethodBody(lambda.bridge, lambda.bridgeType(), ADDED | ACC_STATIC,
                        code -> bridge(lambda, code.lineNumber(lambda.line)));
            }
        })).methods();
    }

    private static void bridge(Lambda lambda, CodeBuilder code) {
        var target = (DirectMethodHandleDesc) lambda.site.bootstrapArgs().get(1);
        var exact = (MethodTypeDesc) lambda.site.bootstrapArgs().get(2);
        MethodTypeDesc called = target.invocationType();
        if (target.kind() == DirectMethodHandleDesc.Kind.CONSTRUCTOR) {
            code.new_(target.owner()).dup();
        }
        List<ClassDesc> given = lambda.bridgeType().parameterList();
        int captured = lambda.captured().size();
        for (int index = 0; index < given.size(); index++) {
            ClassDesc type = given.get(index);
            code.loadLocal(TypeKind.from(type), code.parameterSlot(index));
            ClassDesc known = index < captured ? type : exact.parameterType(index - captured);
            Conversions.convert(code, type, known);
            if (index >= captured) {
                Conversions.convert(code, known, called.parameterType(index));
            }
        }
        Opcode opcode = switch (target.kind()) {
            case STATIC, INTERFACE_STATIC -> Opcode.INVOKESTATIC;
            case VIRTUAL -> Opcode.INVOKEVIRTUAL;
            case INTERFACE_VIRTUAL -> Opcode.INVOKEINTERFACE;
            default -> Opcode.INVOKESPECIAL;
        };
        code.invoke(opcode, target.owner(), target.methodName(),
                MethodTypeDesc.ofDescriptor(target.lookupDescriptor()), target.isOwnerInterface());
        ClassDesc returned = lambda.erased().returnType();
        if (!returned.equals(CD_void)) {
            boolean boxes = called.returnType().isPrimitive() && !returned.isPrimitive();
            Conversions.convert(code, called.returnType(), boxes ? exact.returnType() : returned);
        }
        code.return_(TypeKind.from(returned));
    }

    private byte[] build(Lambda lambda) {
        Set<ClassDesc> interfaces = new LinkedHashSet<>(List.of(lambda.site.typeSymbol().returnType()));
        Set<MethodTypeDesc> types = new LinkedHashSet<>(List.of(lambda.erased()));
        List<ConstantDesc> arguments = lambda.site.bootstrapArgs();
        for (ConstantDesc extra : arguments.subList(3, arguments.size())) {
            if (extra instanceof ClassDesc marker) {
                interfaces.add(marker);
            } else if (extra instanceof MethodTypeDesc type) {
                types.add(type);
            }
        }
        if (arguments.size() > 3 && ((int) arguments.get(3) & LambdaMetafactory.FLAG_SERIALIZABLE) != 0) {
            interfaces.add(ClassDesc.of("java.io.Serializable"));
        }
        return ClassFile.of().build(lambda.name, builder -> {
            builder.withFlags(ADDED | ACC_FINAL).withInterfaceSymbols(List.copyOf(interfaces));
            builder.withMethodBody(INIT_NAME, MTD_void, ADDED,
                    code -> code.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_());
            addFactory(lambda, builder);
            for (MethodTypeDesc type : types) {
                builder.withMethodBody(lambda.site.name().stringValue(), type, ACC_PUBLIC,
                        code -> forward(lambda, type, code));
            }
        });
    }

    /** As in the JVM, a lambda that captures nothing is always the same object. */
    private static void addFactory(Lambda lambda, ClassBuilder builder) {
        List<ClassDesc> captured = lambda.captured();
        builder.withField("only", lambda.name, ADDED | ACC_STATIC);
        for (int index = 0; index < captured.size(); index++) {
            builder.withField("captured" + index, captured.get(index), ADDED);
        }
        builder.withMethodBody(FACTORY, lambda.site.typeSymbol(), ADDED | ACC_STATIC, code -> {
            if (captured.isEmpty()) {
                code.getstatic(lambda.name, "only", lambda.name).ifThen(Opcode.IFNULL, first -> first
                        .new_(lambda.name).dup().invokespecial(lambda.name, INIT_NAME, MTD_void)
                        .putstatic(lambda.name, "only", lambda.name));
                code.getstatic(lambda.name, "only", lambda.name).areturn();
                return;
            }
            code.new_(lambda.name).dup().invokespecial(lambda.name, INIT_NAME, MTD_void);
            for (int index = 0; index < captured.size(); index++) {
                code.dup().loadLocal(TypeKind.from(captured.get(index)), code.parameterSlot(index));
                code.putfield(lambda.name, "captured" + index, captured.get(index));
            }
            code.areturn();
        });
    }

    private void forward(Lambda lambda, MethodTypeDesc type, CodeBuilder code) {
        List<ClassDesc> captured = lambda.captured();
        for (int index = 0; index < captured.size(); index++) {
            code.aload(0).getfield(lambda.name, "captured" + index, captured.get(index));
        }
        for (int index = 0; index < type.parameterCount(); index++) {
            code.loadLocal(TypeKind.from(type.parameterType(index)), code.parameterSlot(index));
            Conversions.convert(code, type.parameterType(index), lambda.erased().parameterType(index));
        }
        code.invokestatic(host.desc(), lambda.bridge, lambda.bridgeType(), host.isInterface());
        Conversions.convert(code, lambda.erased().returnType(), type.returnType());
        code.return_(TypeKind.from(type.returnType()));
    }
}
