package everypath.rewrite;

import everypath.runtime.Arithmetic;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Instruction;
import java.lang.classfile.Label;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.*;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Follows inputs through a method. The stack's depth is known at each instruction, so every local
 * and every place on the stack gets a local of its own for its shadow.
 */
final class ShadowCode {
    static final ClassDesc TERM = Names.runtime("Term");

    private static final List<String> RELATIONS = List.of("EQ", "NE", "LT", "GE", "GT", "LE");
    private static final Map<String, String> OPERATORS = Map.ofEntries(Map.entry("ADD", "bvadd"),
            Map.entry("SUB", "bvsub"), Map.entry("MUL", "bvmul"), Map.entry("DIV", "bvsdiv"),
            Map.entry("REM", "bvsrem"), Map.entry("AND", "bvand"), Map.entry("OR", "bvor"),
            Map.entry("XOR", "bvxor"), Map.entry("SHL", "bvshl"), Map.entry("SHR", "bvashr"),
            Map.entry("USHR", "bvlshr"));

    private final Body body;
    private final CodeBuilder code;
    private final Operands stack;
    private final int ofLocals;
    private final int ofStack;
    /** The local for what the caller passed, which is null if the caller is not rewritten. */
    private final int given;

    ShadowCode(Body body) {
        this.body = body;
        code = body.code;
        stack = body.stack;
        ofLocals = body.reserve(isOn() ? body.old.maxLocals() : 0);
        ofStack = body.reserve(isOn() ? body.old.maxStack() : 0);
        given = body.reserve(1);
    }

    static boolean follows(TypeKind kind) {
        return kind.asLoadable() == TypeKind.INT || kind == TypeKind.LONG;
    }

    /** Whether a call of such a method has any shadows to pass or to get. */
    static boolean follows(MethodTypeDesc type) {
        return follows(TypeKind.from(type.returnType())) || !type.returnType().isPrimitive()
                || type.parameterList().stream().anyMatch(each -> follows(TypeKind.from(each)));
    }

    boolean isOn() {
        return body.loader.mode.shadows();
    }

    void begin() {
        if (!isOn()) {
            return;
        }
        for (int slot = ofLocals; slot <= given; slot++) {
            code.aconst_null().astore(slot);
        }
        MethodTypeDesc type = body.method.methodTypeSymbol();
        if (follows(type)) {
            code.loadConstant(body.name + type.descriptorString());
            body.call("Shadows", "enter", "(S)[T");
            code.astore(given);
        }
        for (int index = 0; index < type.parameterCount(); index++) {
            if (follows(TypeKind.from(type.parameterType(index)))) {
                code.aload(given).loadConstant(index);
                body.call("Shadows", "argument", "([TI)T");
                code.astore(ofLocals + code.parameterSlot(index));
            }
        }
    }

    boolean has(int depth) {
        return stack.peek(depth).hasShadow();
    }

    /** Pushes the shadow of the operand at this depth. */
    void load(int depth) {
        if (has(depth)) {
            code.aload(ofStack + stack.size() - 1 - depth);
        } else {
            code.aconst_null();
        }
    }

    /** Pops the shadow for what is, or is about to be, at this depth. */
    void store(int depth) {
        code.astore(ofStack + stack.size() - 1 - depth);
    }

    void pin(int depth) {
        if (has(depth)) {
            load(depth);
            body.push(body.site("pin", ""));
            body.call("Shadows", "pin", "(TI)V");
        }
    }

    /** An array and an index are on top of the real stack, and the index is at this depth. */
    void index(int depth) {
        if (has(depth)) {
            code.dup2();
            load(depth);
            body.push(body.site("index", ""));
            body.call("Shadows", "index", "(OITI)V");
        }
    }

    /** Where ways meet, every integer must have a shadow, if only null. */
    void settle() {
        for (int index = 0; isOn() && index < stack.size(); index++) {
            if (follows(stack.get(index).kind()) && !stack.get(index).hasShadow()) {
                code.aconst_null().astore(ofStack + index);
                stack.markShadow(index);
            }
        }
    }

    /** Emits an instruction that needs no hook, after what it does to shadows. */
    void rewrite(Instruction instruction) {
        boolean hasShadow = isOn() && mirror(instruction);
        code.with(instruction);
        body.effects.apply(instruction);
        if (hasShadow) {
            stack.markShadow(stack.size() - 1);
        }
    }

    /** Records the test, and returns the opcode to branch with. */
    Opcode branch(BranchInstruction branch) {
        Opcode opcode = branch.opcode();
        int count = Effects.operandsOf(branch);
        if (isOn() && (opcode == Opcode.IF_ACMPEQ || opcode == Opcode.IF_ACMPNE)) {
            body.call("Taints", "same", "(OO)Z");
            return opcode == Opcode.IF_ACMPEQ ? Opcode.IFNE : Opcode.IFEQ;
        }
        if (count == 2 && (has(0) || has(1))) {
            code.dup2();
            load(1);
            load(0);
            record("II", relationOf(branch));
        } else if (count == 1 && has(0)) {
            code.dup().iconst_0();
            load(0);
            code.aconst_null();
            record("II", relationOf(branch));
        }
        return opcode;
    }

    void select(List<SwitchCase> cases, Label otherwise) {
        if (has(0)) {
            StringBuilder keys = new StringBuilder();
            cases.stream().filter(each -> each.target() != otherwise).forEach(each ->
                    keys.append((char) (each.caseValue() >> 16)).append((char) each.caseValue()));
            code.dup();
            load(0);
            code.loadConstant(keys.toString());
            body.push(body.site("switch", ""));
            body.call("Arithmetic", "select", "(ITSI)V");
        }
    }

    /** Whether the instruction's result has a shadow. */
    private boolean mirror(Instruction instruction) {
        switch (instruction) {
            case LoadInstruction load when follows(load.typeKind()) -> {
                code.aload(ofLocals + load.slot());
                store(-1);
                return true;
            }
            case StoreInstruction store when follows(store.typeKind()) -> {
                load(0);
                code.astore(ofLocals + store.slot());
            }
            case IncrementInstruction increment -> {
                code.aload(ofLocals + increment.slot()).loadConstant(increment.constant());
                body.call("Arithmetic", "increase", "(TI)T");
                code.astore(ofLocals + increment.slot());
            }
            case ReturnInstruction result when follows(result.typeKind()) -> {
                load(0);
                code.aload(given);
                body.call("Shadows", "leave", "(T[T)V");
            }
            case ReturnInstruction result when result.typeKind() == TypeKind.REFERENCE -> {
                code.dup().aload(given).loadConstant(body.name.equals("toString") ? 1 : 0);
                body.call("Taints", "leave", "(O[TZ)V");
            }
            case OperatorInstruction operator -> {
                return operator(operator);
            }
            case ConvertInstruction cast when has(0) -> {
                return convert(cast);
            }
            case StackInstruction shuffle -> shuffle(stack.shuffle(shuffle.opcode()));
            case NewPrimitiveArrayInstruction _, NewReferenceArrayInstruction _ -> sizes(1);
            case NewMultiArrayInstruction made -> sizes(made.dimensions());
            default -> {}
        }
        return false;
    }

    private boolean operator(OperatorInstruction operator) {
        String name = operator.opcode().name().substring(1);
        if (name.equals("NEG") && has(0)) {
            load(0);
            body.call("Arithmetic", "negate", "(T)T");
            store(0);
            return true;
        }
        boolean isBinary = OPERATORS.containsKey(name) || operator.opcode() == Opcode.LCMP;
        if (!isBinary || !has(0) && !has(1)) {
            return false;
        }
        String kinds = letter(1) + letter(0);
        int[] operands = body.spill(2);
        body.reload(operands);
        if (operator.opcode() == Opcode.LCMP) {
            List<Integer> relations = body.ahead(1) instanceof BranchInstruction next
                    ? List.of(relationOf(next))
                    : List.of(Arithmetic.EQ, Arithmetic.LT);
            for (int relation : relations) {
                body.reload(operands);
                load(1);
                load(0);
                record(kinds, relation);
            }
            return false;
        }
        body.reload(operands);
        load(1);
        load(0);
        code.loadConstant(OPERATORS.get(name));
        body.push(body.site("compute", ""));
        body.call("Arithmetic", "binary", "(" + kinds + "TTSI)T");
        store(1);
        return true;
    }

    private boolean convert(ConvertInstruction cast) {
        if (!follows(cast.toType())) {
            pin(0);
            return false;
        }
        load(0);
        code.loadConstant(switch (cast.toType()) {
            case LONG -> 64;
            case INT -> 32;
            case SHORT -> 16;
            case BYTE -> 8;
            default -> 0;
        });
        boolean isWhole = cast.toType() == cast.toType().asLoadable();
        body.call("Arithmetic", isWhole ? "resize" : "narrow", "(TI)T");
        store(0);
        return true;
    }

    private void shuffle(List<Integer> sources) {
        List<Integer> places = new ArrayList<>();
        for (int place = 0; place < sources.size(); place++) {
            if (sources.get(place) != place && stack.get(sources.get(place)).hasShadow()) {
                code.aload(ofStack + sources.get(place));
                places.add(place);
            }
        }
        places.reversed().forEach(place -> code.astore(ofStack + place));
    }

    private void sizes(int count) {
        int[] sizes = body.spill(count);
        for (int index = 0; index < count; index++) {
            if (has(count - 1 - index)) {
                code.iload(sizes[index]);
                load(count - 1 - index);
                body.push(body.site("size", ""));
                body.call("Shadows", "size", "(ITI)V");
            }
        }
        body.reload(sizes);
    }

    private void record(String kinds, int relation) {
        code.loadConstant(relation);
        body.push(body.site("test", ""));
        body.call("Arithmetic", "branch", "(" + kinds + "TTII)Z");
        code.pop();
    }

    private String letter(int depth) {
        return stack.peek(depth).kind() == TypeKind.LONG ? "J" : "I";
    }

    private static int relationOf(BranchInstruction branch) {
        String name = branch.opcode().name();
        return RELATIONS.indexOf(name.substring(name.length() - 2));
    }
}
