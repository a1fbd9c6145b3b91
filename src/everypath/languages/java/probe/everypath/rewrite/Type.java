package everypath.rewrite;

import everypath.runtime.Stacks;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassModel;
import java.lang.classfile.FieldModel;
import java.lang.classfile.MethodModel;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.ClassDesc;
import java.lang.reflect.AccessFlag;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A class as it was before it was rewritten, under the name that the program knows it by. */
final class Type {
    static final String ASSERTIONS = "$assertionsDisabled";
    /** The length of an initialiser that only asks whether assertions are enabled. */
    private static final int ASSERTIONS_ONLY = 17;

    final String name;
    final Origin origin;
    final ClassModel model;
    final Map<String, FieldModel> fields = new HashMap<>();
    /** By name and descriptor, and by name alone for some method of that name. */
    final Map<String, MethodModel> methods = new HashMap<>();

    Type(Origin origin, ClassModel model) {
        this.origin = origin;
        this.model = model;
        name = model.thisClass().asInternalName();
        for (FieldModel field : model.fields()) {
            fields.put(field.fieldName().stringValue(), field);
        }
        for (MethodModel method : model.methods()) {
            String simple = method.methodName().stringValue();
            methods.put(simple + method.methodType().stringValue(), method);
            methods.put(simple, method);
        }
    }

    static boolean isConstant(FieldModel field) {
        return field.flags().has(AccessFlag.STATIC)
                && field.findAttribute(Attributes.constantValue()).isPresent();
    }

    /** Whether each run has to give it a value anew. */
    static boolean isStaticState(FieldModel field) {
        return field.flags().has(AccessFlag.STATIC)
                && !(isConstant(field) && field.flags().has(AccessFlag.FINAL))
                && !field.fieldName().equalsString(ASSERTIONS);
    }

    ClassDesc desc() {
        return model.thisClass().asSymbol();
    }

    boolean isInterface() {
        return model.flags().has(AccessFlag.INTERFACE);
    }

    boolean isAdded() {
        return name.contains(Stacks.ADDED);
    }

    /** An interface's fields must be final, so a class of ours holds them. */
    ClassDesc staticsHolder() {
        return isInterface() ? ClassDesc.ofInternalName(name + ClassRewriter.STATICS) : desc();
    }

    String superName() {
        return model.superclass().map(ClassEntry::asInternalName).orElse(null);
    }

    List<String> parents() {
        List<String> names = new ArrayList<>();
        model.superclass().ifPresent(parent -> names.add(parent.asInternalName()));
        model.interfaces().forEach(parent -> names.add(parent.asInternalName()));
        return names;
    }

    String fileName() {
        return model.findAttribute(Attributes.sourceFile())
                .map(file -> file.sourceFile().stringValue())
                .orElse(Stacks.simpleName(name).replaceAll("\\..*", "") + ".java");
    }

    boolean hasStaticState() {
        if (origin == Origin.REAL || isAdded()) {
            return false;
        }
        MethodModel initialiser = methods.get("<clinit>");
        return model.fields().stream().anyMatch(Type::isStaticState)
                || initialiser != null && !onlyAsksForAssertions(initialiser);
    }

    boolean hasDefaultMethods() {
        return model.methods().stream().anyMatch(
                m -> !m.flags().has(AccessFlag.STATIC) && !m.flags().has(AccessFlag.ABSTRACT));
    }

    private static boolean onlyAsksForAssertions(MethodModel method) {
        var code = method.findAttribute(Attributes.code()).orElseThrow();
        return code.codeLength() <= ASSERTIONS_ONLY + 1 && code.elementStream().anyMatch(element ->
                element instanceof InvokeInstruction call
                        && call.name().equalsString("desiredAssertionStatus"));
    }
}
