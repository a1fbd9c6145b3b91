package everypath.rewrite;

import static java.lang.classfile.ClassFile.ACC_FINAL;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.classfile.ClassFile.ACC_SYNCHRONIZED;
import static java.lang.classfile.ClassFile.ACC_SYNTHETIC;
import static java.lang.classfile.ClassFile.ACC_TRANSIENT;

import everypath.runtime.ClassState;
import everypath.runtime.Site;
import everypath.runtime.Stacks;
import everypath.runtime.Taints;
import java.lang.classfile.AccessFlags;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassFileVersion;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeModel;
import java.lang.classfile.FieldModel;
import java.lang.classfile.MethodModel;
import java.lang.classfile.TypeKind;
import java.lang.classfile.attribute.ConstantValueAttribute;
import java.lang.classfile.constantpool.ConstantPoolBuilder;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Rewrites one class. Its static initialiser becomes an ordinary method that each run calls again,
 * its static fields stop being final, and its methods stop being synchronized for real.
 */
final class ClassRewriter {
    static final String STATICS = "$" + Stacks.ADDED + "Statics";

    final Loader loader;
    final Type type;
    final Lambdas lambdas;

    private final Map<String, Integer> siteCounts = new HashMap<>();
    private final String fileName;

    ClassRewriter(Loader loader, Type type) {
        this.loader = loader;
        this.type = type;
        lambdas = new Lambdas(loader, type);
        fileName = type.fileName();
    }

    byte[] rewrite() {
        var pool = ConstantPoolBuilder.of(type.model);
        return loader.files().build(type.model.thisClass(), pool, builder -> {
            for (var element : type.model) {
                switch (element) {
                    case ClassFileVersion old when old.majorVersion() < ClassFile.JAVA_8_VERSION ->
                            builder.withVersion(ClassFile.JAVA_8_VERSION, 0);
                    case FieldModel field when !type.isInterface() -> addField(builder, field);
                    case MethodModel method when method.methodName().equalsString("<clinit>") -> {}
                    case MethodModel method when method.code().isPresent() ->
                            addMethod(builder, method);
                    default -> builder.with(element);
                }
            }
            if (loader.hasOwnState(type)) {
                addInitialiser(builder);
            }
            if (hashesByAddress()) {
                addHashCode(builder);
            }
            lambdas.bridges().forEach(bridge -> addMethod(builder, bridge));
        });
    }

    byte[] staticsHolder() {
        return loader.files().build(type.staticsHolder(), builder -> {
            builder.withFlags(ACC_PUBLIC | ACC_SYNTHETIC);
            type.model.fields().forEach(field -> addField(builder, field));
        });
    }

    /** Sites with the same method and subject are told apart by their order. */
    Site site(String method, String verb, String subject, int line) {
        String owner = Stacks.plain(type.name.replace('/', '.'));
        String name = owner + "." + method + ":" + (verb + " " + subject).strip();
        int count = siteCounts.merge(name, 1, Integer::sum);
        Site site = new Site(name + "#" + count, fileName + ":" + line, subject);
        site.frame = new StackTraceElement(
                Stacks.LOADER, null, null, type.name.replace('/', '.'), method, fileName, line);
        return site;
    }

    boolean hasShadow(FieldModel field) {
        return loader.mode.shadows() && ShadowCode.follows(TypeKind.from(field.fieldTypeSymbol()))
                && !(Type.isConstant(field) && !Type.isStaticState(field));
    }

    private void addField(ClassBuilder builder, FieldModel field) {
        int flags = field.flags().flagsMask();
        boolean isState = Type.isStaticState(field) && !type.isAdded();
        builder.withField(field.fieldName(), field.fieldType(), copy -> {
            field.forEach(copy);
            copy.withFlags(isState ? flags & ~ACC_FINAL : flags);
        });
        if (hasShadow(field)) {
            builder.withField(field.fieldName().stringValue() + Taints.SHADOW, ShadowCode.TERM,
                    flags & ~ACC_FINAL | ACC_SYNTHETIC | ACC_TRANSIENT);
        }
    }

    private void addMethod(ClassBuilder builder, MethodModel method) {
        int flags = method.flags().flagsMask() & ~ACC_SYNCHRONIZED;
        builder.withMethod(method.methodName(), method.methodType(), flags, copy -> {
            for (var element : method) {
                if (element instanceof CodeModel) {
                    MethodModel plain =
                            Records.isImplicit(type, method) ? Records.expand(type, method, loader.files()) : method;
                    copy.withCode(code -> new MethodRewriter(this, plain, code).rewrite());
                } else if (!(element instanceof AccessFlags)) {
                    copy.with(element);
                }
            }
        });
    }

    private void addInitialiser(ClassBuilder builder) {
        int flags = ACC_PUBLIC | ACC_STATIC | ACC_SYNTHETIC;
        builder.withMethodBody(ClassState.INITIALISER, ConstantDescs.MTD_void, flags, code -> {
            type.model.fields().stream().filter(Type::isStaticState).forEach(f -> clear(code, f));
            MethodModel original = type.methods.get("<clinit>");
            if (original == null) {
                code.return_();
            } else {
                new MethodRewriter(this, original, code).rewrite();
            }
        });
    }

    private void clear(CodeBuilder code, FieldModel field) {
        String name = field.fieldName().stringValue();
        ConstantValueAttribute value = field.findAttribute(Attributes.constantValue()).orElse(null);
        if (value != null) {
            code.loadConstant(value.constant().constantValue());
        } else {
            switch (TypeKind.from(field.fieldTypeSymbol())) {
                case REFERENCE -> code.aconst_null();
                case LONG -> code.lconst_0();
                case FLOAT -> code.fconst_0();
                case DOUBLE -> code.dconst_0();
                default -> code.iconst_0();
            }
        }
        code.putstatic(type.staticsHolder(), name, field.fieldTypeSymbol());
        if (hasShadow(field)) {
            code.aconst_null().putstatic(type.staticsHolder(), name + Taints.SHADOW, ShadowCode.TERM);
        }
    }

    /** Whether it is the first rewritten class in its line to inherit Object's `hashCode`. */
    private boolean hashesByAddress() {
        Type parent = loader.types.find(type.superName());
        Type declaring = loader.types.declaringMethod(type.name, "hashCode()I");
        return !type.isInterface() && parent != null && parent.origin == Origin.REAL
                && declaring != null && declaring.name.equals("java/lang/Object");
    }

    private static void addHashCode(ClassBuilder builder) {
        var identity = MethodTypeDesc.of(ConstantDescs.CD_int, List.of(ConstantDescs.CD_Object));
        builder.withMethodBody("hashCode", MethodTypeDesc.of(ConstantDescs.CD_int),
                ACC_PUBLIC | ACC_SYNTHETIC,
                code -> code.aload(0).invokestatic(Names.runtime("Hooks"), "identity", identity).ireturn());
    }
}
