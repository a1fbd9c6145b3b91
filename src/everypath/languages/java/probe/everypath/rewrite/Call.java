package everypath.rewrite;

import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.MethodTypeDesc;

/** A call, and the class that declares its method. That is null if there is no such method. */
record Call(InvokeInstruction instruction, Type declaring) {
    static Call of(InvokeInstruction instruction, Types types) {
        String owner = instruction.owner().asInternalName();
        String name = instruction.name().stringValue();
        Type declaring = types.declaringMethod(owner, name + instruction.type().stringValue());
        // Their methods take any arguments. A real method may also name a class that is renamed.
        if (declaring == null && owner.startsWith("java/")) {
            declaring = types.declaringMethod(owner, name);
        }
        return new Call(instruction, declaring);
    }

    String name() {
        return instruction.name().stringValue();
    }

    /** As the tables of Library name it. */
    String method() {
        return declaring.name + "." + name();
    }

    MethodTypeDesc type() {
        return instruction.typeSymbol();
    }

    String signature() {
        return name() + instruction.type().stringValue();
    }

    int count() {
        return type().parameterCount();
    }

    boolean isStatic() {
        return instruction.opcode() == Opcode.INVOKESTATIC;
    }

    /** Whether there is an object that can be handed to a hook. */
    boolean hasReceiver() {
        return !isStatic() && !name().equals("<init>");
    }

    boolean isReal() {
        return declaring != null && declaring.origin == Origin.REAL;
    }
}
