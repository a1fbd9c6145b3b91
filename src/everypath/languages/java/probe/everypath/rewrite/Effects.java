package everypath.rewrite;

import static java.lang.classfile.TypeKind.INT;
import static java.lang.classfile.TypeKind.REFERENCE;
import static java.lang.classfile.TypeKind.VOID;

import everypath.rewrite.Operands.Operand;
import everypath.runtime.Stacks;
import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.*;
import java.lang.constant.ClassDesc;
import java.util.Map;
import java.util.StringJoiner;

/** What each instruction does to the operand stack, and how the source may have spelt its result. */
final class Effects {
    static final String NEW_ARRAY = "{…}";

    private static final Map<String, String> SYMBOLS = Map.of("ADD", "+", "SUB", "-", "MUL", "*",
            "DIV", "/", "REM", "%", "AND", "&", "OR", "|", "SHL", "<<", "SHR", ">>", "USHR", ">>>");

    private final Body body;
    private final Operands stack;

    Effects(Body body) {
        this.body = body;
        stack = body.stack;
    }

    static int operandsOf(BranchInstruction branch) {
        String name = branch.opcode().name();
        return name.startsWith("IF_") ? 2 : name.startsWith("IF") ? 1 : 0;
    }

    /** `depth` is how far down the stack its object is. */
    String fieldText(FieldInstruction field, int depth) {
        String name = field.name().stringValue().replaceFirst("^val\\$", "");
        if (field.opcode() == Opcode.GETSTATIC || field.opcode() == Opcode.PUTSTATIC) {
            return qualified(field.owner().asInternalName(), name);
        }
        return name.startsWith("this$") ? "this" : member(stack.peek(depth).text(), name);
    }

    String elementText(int depth) {
        return stack.peek(depth + 1).text() + "[" + stack.peek(depth).text() + "]";
    }

    String callText(InvokeInstruction call) {
        int count = call.typeSymbol().parameterCount();
        StringJoiner arguments = new StringJoiner(", ", "(", ")");
        for (int depth = count - 1; depth >= 0; depth--) {
            arguments.add(stack.peek(depth).text());
        }
        String name = call.name().stringValue();
        String list = arguments.length() > 30 ? "(…)" : arguments.toString();
        if (name.equals("<init>")) {
            return "new " + Stacks.simpleName(call.owner().asInternalName()) + list;
        }
        if (call.opcode() == Opcode.INVOKESTATIC) {
            boolean boxes = name.equals("valueOf") && Conversions.isBox(call.owner().asSymbol());
            return boxes ? stack.peek(0).text() : qualified(call.owner().asInternalName(), name) + list;
        }
        boolean unboxes = name.endsWith("Value") && Conversions.isBox(call.owner().asSymbol());
        return unboxes ? stack.peek(0).text() : member(stack.peek(count).text(), name) + list;
    }

    void apply(Instruction instruction) {
        switch (instruction) {
            case LoadInstruction load -> stack.push(new Operand(load.typeKind().asLoadable(),
                    body.variables.textOf(load.slot()), false, load.slot() == 0 && !body.isStatic));
            case StoreInstruction store -> body.variables.remember(store.slot(), stack.pop().text());
            case ConstantInstruction constant -> stack.replace(0, constant.typeKind(), text(constant));
            case FieldInstruction field -> field(field);
            case ArrayLoadInstruction load -> stack.replace(2, load.typeKind(), elementText(0));
            case ArrayStoreInstruction _ -> stack.replace(3, VOID, "");
            case InvokeInstruction call -> stack.replace(
                    call.typeSymbol().parameterCount() + (call.opcode() == Opcode.INVOKESTATIC ? 0 : 1),
                    TypeKind.from(call.typeSymbol().returnType()), callText(call));
            case InvokeDynamicInstruction call -> stack.replace(call.typeSymbol().parameterCount(),
                    TypeKind.from(call.typeSymbol().returnType()), "…");
            case OperatorInstruction operator -> operator(operator);
            case ConvertInstruction cast -> stack.replace(1, cast.toType(), stack.peek(0).text());
            case StackInstruction shuffle -> stack.rearrange(stack.shuffle(shuffle.opcode()));
            case NewObjectInstruction made -> stack.replace(
                    0, REFERENCE, "new " + Stacks.simpleName(made.className().asInternalName()) + "(…)");
            case NewPrimitiveArrayInstruction _, NewReferenceArrayInstruction _ ->
                    stack.replace(1, REFERENCE, NEW_ARRAY);
            case NewMultiArrayInstruction made -> stack.replace(made.dimensions(), REFERENCE, "…");
            case TypeCheckInstruction check when check.opcode() == Opcode.INSTANCEOF ->
                    stack.replace(1, INT, "…");
            case MonitorInstruction _ -> stack.pop();
            case ReturnInstruction _, ThrowInstruction _ -> stack.endBlock();
            case DiscontinuedInstruction _ ->
                    throw new IllegalArgumentException("it was compiled for Java 5 or earlier");
            default -> {}
        }
    }

    private void field(FieldInstruction field) {
        TypeKind kind = TypeKind.from(field.typeSymbol());
        switch (field.opcode()) {
            case GETSTATIC -> stack.replace(0, kind, fieldText(field, 0));
            case GETFIELD -> stack.replace(1, kind, fieldText(field, 0));
            case PUTSTATIC -> stack.pop();
            default -> stack.replace(2, VOID, "");
        }
    }

    private void operator(OperatorInstruction operator) {
        String name = operator.opcode().name().substring(1);
        String top = stack.peek(0).text();
        if (operator.opcode() == Opcode.ARRAYLENGTH) {
            stack.replace(1, INT, top + ".length");
        } else if (name.equals("NEG")) {
            stack.replace(1, operator.typeKind(), "-" + top);
        } else if (name.startsWith("CMP")) {
            stack.replace(2, INT, "…");
        } else {
            String text = stack.peek(1).text() + " " + SYMBOLS.getOrDefault(name, "^") + " " + top;
            stack.replace(2, operator.typeKind(), text);
        }
    }

    private static String text(ConstantInstruction constant) {
        return switch (constant.constantValue()) {
            case String text -> '"' + text + '"';
            case Number number -> number.toString();
            case ClassDesc type -> type.displayName() + ".class";
            default -> "null";
        };
    }

    private static String member(String owner, String name) {
        return owner.equals("this") ? name : owner + "." + name;
    }

    private String qualified(String owner, String name) {
        String own = body.type.name;
        boolean isInScope = own.equals(owner) || own.startsWith(owner + "$");
        return isInScope ? name : Stacks.simpleName(owner).replaceAll(".*\\.", "") + "." + name;
    }
}
