package everypath.rewrite;

import java.lang.classfile.CodeBuilder;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.util.Map;

/** Casts, boxes, unboxes or widens the value on top of the stack. */
final class Conversions {
    private static final Map<ClassDesc, ClassDesc> BOXES = Map.of(
            ConstantDescs.CD_boolean, ConstantDescs.CD_Boolean,
            ConstantDescs.CD_byte, ConstantDescs.CD_Byte,
            ConstantDescs.CD_char, ConstantDescs.CD_Character,
            ConstantDescs.CD_short, ConstantDescs.CD_Short,
            ConstantDescs.CD_int, ConstantDescs.CD_Integer,
            ConstantDescs.CD_long, ConstantDescs.CD_Long,
            ConstantDescs.CD_float, ConstantDescs.CD_Float,
            ConstantDescs.CD_double, ConstantDescs.CD_Double);

    private Conversions() {}

    static boolean isBox(ClassDesc type) {
        return BOXES.containsValue(type);
    }

    static ClassDesc boxOf(ClassDesc primitive) {
        return BOXES.get(primitive);
    }

    static void box(CodeBuilder code, ClassDesc type) {
        ClassDesc box = BOXES.get(type);
        if (box != null) {
            code.invokestatic(box, "valueOf", MethodTypeDesc.of(box, type));
        }
    }

    static void convert(CodeBuilder code, ClassDesc from, ClassDesc to) {
        if (from.equals(to)) {
            return;
        }
        if (from.isPrimitive() && to.isPrimitive()) {
            code.conversion(TypeKind.from(from).asLoadable(), TypeKind.from(to).asLoadable());
        } else if (from.isPrimitive()) {
            ClassDesc wanted = primitiveOf(to, from);
            convert(code, from, wanted);
            box(code, wanted);
        } else if (to.isPrimitive()) {
            ClassDesc held = primitiveOf(from, to);
            code.checkcast(BOXES.get(held));
            code.invokevirtual(BOXES.get(held), held.displayName() + "Value", MethodTypeDesc.of(held));
            convert(code, held, to);
        } else if (!to.equals(ConstantDescs.CD_Object)) {
            code.checkcast(to);
        }
    }

    private static ClassDesc primitiveOf(ClassDesc box, ClassDesc otherwise) {
        return BOXES.keySet().stream()
                .filter(primitive -> BOXES.get(primitive).equals(box))
                .findFirst()
                .orElse(otherwise);
    }
}
