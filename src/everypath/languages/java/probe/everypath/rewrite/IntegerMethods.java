package everypath.rewrite;

import java.lang.classfile.ClassFile;
import java.lang.classfile.MethodModel;
import java.lang.constant.ClassDesc;
import java.lang.reflect.AccessFlag;
import java.util.Set;
import java.util.regex.Pattern;

/** Copies of Math.abs and its like, so that inputs are followed through them and not pinned. */
final class IntegerMethods {
    private static final Set<String> OWNERS = Set.of("java/lang/Math", "java/lang/StrictMath",
            "java/lang/Integer", "java/lang/Long", "java/lang/Short", "java/lang/Byte", "java/lang/Character");
    private static final Pattern METHODS = Pattern.compile("(?:abs|min|max|clamp|sum|signum"
            + "|bitCount|hashCode|compare(?:Unsigned)?|(?:floor|ceil)(?:Div|Mod)|toUnsigned\\w+"
            + "|(?:abs|add|subtract|multiply|negate|increment|decrement|toInt)Exact|reverseBytes"
            + "|rotate\\w+|\\w+OneBit|numberOf\\w+)\\([IJSBC]+\\)[IJSB]");

    private IntegerMethods() {}

    static boolean has(String owner, String method) {
        return OWNERS.contains(owner) && METHODS.matcher(method).matches();
    }

    static Type copy(Type original) {
        ClassDesc name = ClassDesc.ofInternalName(Names.COPIES + original.name);
        byte[] bytes = ClassFile.of().build(name, builder -> {
            for (MethodModel method : original.model.methods()) {
                String key = method.methodName().stringValue() + method.methodType().stringValue();
                if (method.flags().has(AccessFlag.STATIC) && has(original.name, key)) {
                    builder.with(method);
                }
            }
        });
        return new Type(Origin.COPY, ClassFile.of().parse(bytes));
    }
}
