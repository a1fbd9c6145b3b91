package everypath.rewrite;

import everypath.runtime.Characters;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.util.Locale;

/** Follows inputs through a call, or pins them where the JDK uses them in a way that we cannot. */
final class ShadowCallCode {
    /** What a call does with inputs. */
    private enum Use { PASSES, BOXES, UNBOXES, COMPARES, CLASSIFIES, COPIES, TEXT, PRINTS, ERROR, HANDS_OVER }

    private static final int NO_TEMPLATE = -2;
    private static final int RECEIVER = -1;

    private final Body body;
    private final CodeBuilder code;
    private final ShadowCode shadows;
    /** The local for the stream that a call prints to. */
    private final int stream;
    private Use use;
    private int[] arguments;

    ShadowCallCode(Body body, ShadowCode shadows) {
        this.body = body;
        this.shadows = shadows;
        code = body.code;
        stream = shadows.isOn() ? body.reserve(1) : -1;
    }

    void before(Call call) {
        if (!shadows.isOn()) {
            return;
        }
        use = useOf(call);
        switch (use) {
            case UNBOXES, COPIES -> {
                arguments = body.spill(call.count());
                if (call.hasReceiver()) {
                    code.dup().astore(body.spareLocal());
                }
                body.reload(arguments);
            }
            case COMPARES -> {
                code.dup2().loadConstant(call.name().equals("equals") ? 0 : 1);
                body.call("Taints", "comparing", "(OOZ)V");
            }
            case CLASSIFIES -> {
                code.dup();
                shadows.load(0);
                code.loadConstant(call.name());
                body.push(body.site("classify", ""));
                body.call("Characters", "test", "(ITSI)V");
            }
            case TEXT, ERROR -> gather(call.count(), call.hasReceiver(), templateOf(call));
            case PRINTS -> {
                keepStream(call);
                gather(call.count(), call.hasReceiver(), templateOf(call));
            }
            case HANDS_OVER -> handOver(call);
            default -> {}
        }
        if (passes(call)) {
            pass(call);
        }
    }

    /** `effect` takes the call's operands off the stack, and puts its result on. */
    void after(Call call, Runnable effect) {
        boolean hasShadow = false;
        if (shadows.isOn()) {
            int result = call.count() - (call.isStatic() ? 1 : 0);
            hasShadow = finish(call);
            if (hasShadow) {
                shadows.store(result);
            }
        }
        effect.run();
        if (hasShadow) {
            body.stack.markShadow(body.stack.size() - 1);
        }
    }

    void dynamic(InvokeDynamicInstruction call, String factory) {
        MethodTypeDesc type = call.typeSymbol();
        boolean isText = shadows.isOn() && factory.equals("StringConcatFactory");
        if (isText) {
            gather(type.parameterCount(), false, NO_TEMPLATE);
        } else if (shadows.isOn()) {
            int[] slots = body.spill(type.parameterCount());
            for (int index = 0; index < slots.length; index++) {
                shadows.pin(slots.length - 1 - index);
                if (!type.parameterType(index).isPrimitive()) {
                    code.aload(slots[index]);
                    body.call("Taints", "pin", "(O)V");
                }
            }
            body.reload(slots);
        }
        code.with(call);
        if (isText) {
            mark(type.returnType());
        }
        body.effects.apply(call);
    }

    private Use useOf(Call call) {
        if (!call.isReal() || body.isWatched() && Redirects.isSort(call, body.loader)) {
            return Use.PASSES;
        }
        String method = call.method();
        String signature = call.signature();
        boolean isOfBox = Conversions.isBox(call.declaring().desc()) || method.startsWith("java/lang/Number.");
        if (isOfBox && signature.matches("valueOf\\([IJSBC]\\).*")) {
            return Use.BOXES;
        }
        if (isOfBox && signature.matches("(?:int|long)Value\\(\\).")
                || signature.matches("(short|byte|char)Value.*") && method.toLowerCase(Locale.ROOT)
                        .startsWith("java/lang/" + signature.substring(0, 4))) {
            return Use.UNBOXES;
        }
        if (call.hasReceiver() && signature.matches("equals\\(Ljava/lang/Object;\\)Z|compareTo\\(L[^;]*;\\)I")) {
            return Use.COMPARES;
        }
        if (method.startsWith("java/lang/Character.") && Characters.isTest(call.name())) {
            return Use.CLASSIFIES;
        }
        if (method.matches("java/lang/System.arraycopy|java/util/Arrays.copyOf(?:Range)?")
                || call.name().equals("clone") && call.instruction().owner().asSymbol().isArray()) {
            return Use.COPIES;
        }
        if (Library.makesText(call)) {
            return Use.TEXT;
        }
        boolean isError = call.name().equals("<init>")
                && body.loader.types.isA(call.declaring().name, "java/lang/Throwable");
        if (isError || Library.prints(call)) {
            return isError ? Use.ERROR : Use.PRINTS;
        }
        return body.isWatched() && !Library.isOpaque(method) ? Use.HANDS_OVER : Use.PASSES;
    }

    private boolean passes(Call call) {
        boolean isOwn = use == Use.BOXES || use == Use.CLASSIFIES || use == Use.TEXT
                || use == Use.PRINTS || use == Use.ERROR;
        return !isOwn && ShadowCode.follows(call.type());
    }

    private void pass(Call call) {
        int count = call.count();
        boolean hasAny = false;
        for (int depth = 0; depth < count; depth++) {
            hasAny |= shadows.has(depth);
        }
        if (hasAny) {
            code.loadConstant(count).anewarray(ShadowCode.TERM);
            for (int index = 0; index < count; index++) {
                code.dup().loadConstant(index);
                shadows.load(count - 1 - index);
                code.aastore();
            }
        } else {
            code.aconst_null();
        }
        code.loadConstant(call.signature());
        body.call("Shadows", "call", "([TS)V");
    }

    /** Whether it has left a shadow for the result on the stack. */
    private boolean finish(Call call) {
        ClassDesc returned = call.type().returnType();
        boolean hasShadow = ShadowCode.follows(TypeKind.from(returned));
        switch (use) {
            case BOXES -> {
                shadows.load(0);
                body.call("Taints", "box", "(OT)O");
                code.checkcast(returned);
            }
            case TEXT -> mark(returned);
            case PRINTS -> {
                code.aload(stream).aload(body.spareLocal());
                body.call("Taints", "printed", "(OO)V");
            }
            case ERROR -> {
                (body.stack.peek(call.count()).isThis() ? code.aload(0) : code.dup()).aload(body.spareLocal());
                body.call("Taints", "mark", "(OO)O");
                code.pop();
            }
            case COPIES -> copied(call);
            default -> {}
        }
        if (use == Use.UNBOXES) {
            code.aload(body.spareLocal()).loadConstant(returned.equals(ConstantDescs.CD_long) ? 64 : 32);
            body.call("Taints", "unboxed", "(OI)T");
        } else if (passes(call)) {
            body.call("Shadows", "result", "()T");
            if (!hasShadow) {
                code.pop();
            }
        }
        return hasShadow && passes(call);
    }

    private void copied(Call call) {
        if (call.name().equals("arraycopy")) {
            body.reload(arguments);
            body.call("Shadows", "copied", "(OIOII)V");
            return;
        }
        code.dup().aload(call.hasReceiver() ? body.spareLocal() : arguments[0]);
        if (call.name().equals("copyOfRange")) {
            code.iload(arguments[1]);
        } else {
            code.iconst_0();
        }
        body.call("Shadows", "copiedAll", "(OOI)V");
    }

    private void keepStream(Call call) {
        String owner = call.declaring().name;
        int[] slots = body.spill(call.count());
        if (owner.equals("java/io/PrintStream")) {
            code.dup();
        } else if (owner.endsWith("Logger")) {
            code.aconst_null();
        } else {
            code.getstatic(ClassDesc.of("java.lang.System"), owner.equals("java/lang/IO") ? "out" : "err",
                    ClassDesc.of("java.io.PrintStream"));
        }
        code.astore(stream);
        body.reload(slots);
    }

    /** Which argument is a format string. */
    private static int templateOf(Call call) {
        return switch (call.name()) {
            case "formatted" -> RECEIVER;
            case "format", "printf" -> call.count() - 2;
            default -> NO_TEMPLATE;
        };
    }

    private void gather(int count, boolean hasReceiver, int template) {
        int[] slots = body.spill(count);
        if (hasReceiver) {
            code.dup();
            body.call("Taints", "gather", "(O)V");
        }
        for (int index = 0; index < count; index++) {
            if (body.stack.peek(count - 1 - index).kind() == TypeKind.REFERENCE) {
                code.aload(slots[index]);
            } else {
                shadows.load(count - 1 - index);
            }
            body.call("Taints", "gather", "(O)V");
        }
        if (template != NO_TEMPLATE) {
            if (template == RECEIVER) {
                code.dup();
            } else {
                code.aload(slots[template]);
            }
            body.call("Taints", "formatting", "(S)V");
        }
        body.call("Taints", "takeGathered", "()O");
        code.astore(body.spareLocal());
        body.reload(slots);
    }

    private void mark(ClassDesc type) {
        code.aload(body.spareLocal());
        body.call("Taints", "mark", "(OO)O");
        code.checkcast(type);
    }

    /** A call through an interface may come to rewritten code, and then nothing is pinned. */
    private void handOver(Call call) {
        int[] slots = body.spill(call.count());
        if (call.hasReceiver()) {
            code.dup().dup();
        } else {
            code.aconst_null().aconst_null();
        }
        code.astore(body.spareLocal());
        body.call("Taints", "pin", "(O)V");
        for (int index = 0; index < slots.length; index++) {
            if (!call.type().parameterType(index).isPrimitive()) {
                code.aload(body.spareLocal()).aload(slots[index]);
                body.call("Taints", "give", "(OO)V");
            }
        }
        body.reload(slots);
    }
}
