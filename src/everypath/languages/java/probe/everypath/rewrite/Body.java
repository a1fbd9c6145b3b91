package everypath.rewrite;

import everypath.runtime.ClassState;
import everypath.runtime.Site;
import java.lang.classfile.Attributes;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Instruction;
import java.lang.classfile.MethodModel;
import java.lang.classfile.TypeKind;
import java.lang.classfile.attribute.CodeAttribute;
import java.lang.classfile.attribute.LocalVariableInfo;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.AccessFlag;
import java.util.List;
import java.util.stream.Collectors;

/** A method's code as it is being rewritten: where we are in the old, and ways to add to the new. */
final class Body {
    final ClassRewriter owner;
    final Loader loader;
    final Type type;
    final MethodModel method;
    final String name;
    final boolean isStatic;
    final CodeAttribute old;
    final List<CodeElement> elements;
    final CodeBuilder code;
    final Operands stack = new Operands();
    final Variables variables;
    final Effects effects;

    /** Of the old instruction: its index among the elements, its offset, and its source line. */
    int index;
    int offset;
    int line;
    /** False in a constructor until it has called another. */
    boolean isThisReady;
    boolean hasLoops;

    private int nextLocal;

    Body(ClassRewriter owner, MethodModel method, CodeBuilder code) {
        this.owner = owner;
        this.method = method;
        this.code = code;
        loader = owner.loader;
        type = owner.type;
        name = method.methodName().stringValue();
        isStatic = method.flags().has(AccessFlag.STATIC);
        isThisReady = !name.equals("<init>");
        old = method.findAttribute(Attributes.code()).orElseThrow();
        elements = old.elementList();
        variables = new Variables(this, old);
        effects = new Effects(this);
        nextLocal = old.maxLocals();
    }

    /** Whether its accesses are seen. A lambda's captured values are no shared state. */
    boolean isWatched() {
        return type.origin != Origin.MODEL && !type.isAdded();
    }

    boolean isTraced() {
        return loader.mode.traces() && isWatched();
    }

    /** The first of some new locals. All are reserved before any instruction is rewritten. */
    int reserve(int count) {
        nextLocal += count;
        return nextLocal - count;
    }

    /** The instruction that comes this many after the old one, or null. */
    Instruction ahead(int count) {
        int left = count;
        for (CodeElement element : elements.subList(index + 1, elements.size())) {
            if (element instanceof Instruction instruction && --left == 0) {
                return instruction;
            }
        }
        return null;
    }

    Site site(String verb, String subject) {
        return owner.site(name, verb, subject, line);
    }

    CodeBuilder push(Site site) {
        return code.loadConstant(loader.image.add(site));
    }

    /** Calls a static method of the runtime. In its descriptor, O is Object, S String and T Term. */
    void call(String type, String method, String descriptor) {
        code.invokestatic(Names.runtime(type), method, expand(descriptor));
    }

    void initialise(Type used) {
        for (ClassState state : loader.states(used)) {
            code.loadConstant(state.number);
            call("Hooks", "initialise", "(I)V");
        }
    }

    /** Moves the top operands into locals, which last until the next time. */
    int[] spill(int count) {
        int[] slots = new int[count];
        int slot = nextLocal + 1;
        for (int depth = 0; depth < count; depth++) {
            TypeKind kind = stack.peek(depth).kind();
            slots[count - 1 - depth] = slot;
            code.storeLocal(kind, slot);
            slot += kind.slotSize();
        }
        return slots;
    }

    /** A local that `spill` leaves alone. */
    int spareLocal() {
        return nextLocal;
    }

    void reload(int[] slots) {
        for (int place = 0; place < slots.length; place++) {
            code.loadLocal(stack.peek(slots.length - 1 - place).kind(), slots[place]);
        }
    }

    /** In a traced run, tells the tracer the variables in scope. */
    void showVariables() {
        if (!loader.mode.traces() || type.origin != Origin.PROGRAM || type.isAdded()) {
            return;
        }
        List<LocalVariableInfo> known = variables.inScope(offset);
        known.removeIf(variable -> variable.slot() == 0 && !isThisReady);
        code.loadConstant(known.stream().map(v -> v.name().stringValue()).collect(Collectors.joining(" ")));
        code.loadConstant(known.size()).anewarray(ConstantDescs.CD_Object);
        for (int place = 0; place < known.size(); place++) {
            LocalVariableInfo variable = known.get(place);
            code.dup().loadConstant(place).loadLocal(TypeKind.from(variable.typeSymbol()), variable.slot());
            Conversions.box(code, variable.typeSymbol());
            code.aastore();
        }
        call("Hooks", "variables", "(S[O)V");
    }

    static MethodTypeDesc expand(String descriptor) {
        StringBuilder whole = new StringBuilder();
        for (char letter : descriptor.toCharArray()) {
            whole.append(switch (letter) {
                case 'O' -> "Ljava/lang/Object;";
                case 'S' -> "Ljava/lang/String;";
                case 'T' -> "Leverypath/runtime/Term;";
                case 'R' -> "Leverypath/runtime/Iteration;";
                default -> String.valueOf(letter);
            });
        }
        return MethodTypeDesc.ofDescriptor(whole.toString());
    }
}
