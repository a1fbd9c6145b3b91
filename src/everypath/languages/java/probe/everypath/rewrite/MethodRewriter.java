package everypath.rewrite;

import everypath.runtime.Site;
import everypath.runtime.Stacks;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Instruction;
import java.lang.classfile.Label;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.*;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.AccessFlag;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Goes through one method, and has each instruction rewritten by the part that it concerns. */
final class MethodRewriter {
    private final Body body;
    private final CodeBuilder code;
    private final ShadowCode shadows;
    private final AccessCode accesses;
    private final CallCode calls;
    private final LoopCode loops;
    private final CoverCode cover;
    /** The handlers that could catch an error of ours. */
    private final Set<Label> wideHandlers = new HashSet<>();
    /** The local for the object that a synchronized method locks, or -1. */
    private final int monitor;

    MethodRewriter(ClassRewriter owner, MethodModel method, CodeBuilder code) {
        this.code = code;
        body = new Body(owner, method, code);
        shadows = new ShadowCode(body);
        accesses = new AccessCode(body, shadows);
        calls = new CallCode(body, shadows);
        loops = new LoopCode(body);
        cover = new CoverCode(body);
        monitor = method.flags().has(AccessFlag.SYNCHRONIZED) ? body.reserve(1) : -1;
    }

    void rewrite() {
        for (ExceptionCatch handler : body.old.exceptionHandlers()) {
            body.stack.handleAt(handler.handler());
            String caught = handler.catchType().map(type -> type.asInternalName()).orElse("Error");
            if (caught.endsWith("Error") || caught.endsWith("Throwable")) {
                wideHandlers.add(handler.handler());
            }
        }
        begin();
        Label start = code.newBoundLabel();
        for (CodeElement element : body.elements) {
            switch (element) {
                case LabelTarget target -> arrive(target.label());
                case LineNumber number -> {
                    body.line = number.line();
                    code.with(number);
                    cover.line();
                }
                case Instruction instruction -> {
                    rewrite(instruction);
                    body.offset += instruction.sizeInBytes();
                }
                case ExceptionCatch _, LocalVariable _ -> code.with(element);
                default -> {}
            }
            body.index++;
        }
        if (monitor >= 0) {
            Label handler = code.newBoundLabel();
            code.exceptionCatchAll(start, handler, handler);
            ownMonitor("exit");
            code.athrow();
        }
    }

    private void begin() {
        body.elements.stream().filter(LineNumber.class::isInstance).findFirst().ifPresent(first -> {
            body.line = ((LineNumber) first).line();
            code.lineNumber(body.line);
        });
        shadows.begin();
        loops.begin();
        boolean isUse = body.isStatic && !body.name.equals("<clinit>") || body.name.equals("<init>");
        if (isUse && !body.name.contains(Stacks.ADDED)) {
            body.initialise(body.type);
        }
        cover.function();
        if (monitor >= 0) {
            (body.isStatic ? code.loadConstant(body.type.desc()) : code.aload(0)).astore(monitor);
            ownMonitor("enter");
        }
    }

    private void arrive(Label label) {
        if (body.stack.isReachable()) {
            shadows.settle();
        }
        body.stack.arriveAt(label);
        code.labelBinding(label);
        if (wideHandlers.contains(label)) {
            code.dup().invokestatic(Names.runtime("Hooks"), "caught",
                    MethodTypeDesc.ofDescriptor("(Ljava/lang/Throwable;)V"));
        }
        loops.arrive();
    }

    private void rewrite(Instruction instruction) {
        switch (instruction) {
            case FieldInstruction field -> accesses.field(field);
            case ArrayLoadInstruction load -> accesses.load(load);
            case ArrayStoreInstruction store -> accesses.store(store);
            case InvokeInstruction call -> calls.invoke(call);
            case InvokeDynamicInstruction call -> calls.invokeDynamic(call);
            case BranchInstruction branch -> branch(branch);
            case TableSwitchInstruction table -> select(table.cases(), table.defaultTarget());
            case LookupSwitchInstruction table -> select(table.cases(), table.defaultTarget());
            case MonitorInstruction lock -> {
                monitor(lock.opcode() == Opcode.MONITORENTER ? "enter" : "exit", body.stack.pop().text());
            }
            default -> {
                prepare(instruction);
                shadows.rewrite(instruction);
            }
        }
    }

    private void prepare(Instruction instruction) {
        switch (instruction) {
            case NewObjectInstruction made ->
                    body.initialise(body.loader.types.find(made.className().asInternalName()));
            case ReturnInstruction _ when monitor >= 0 -> ownMonitor("exit");
            case ThrowInstruction _ when body.isTraced() && body.type.origin == Origin.PROGRAM -> {
                body.showVariables();
                code.dup();
                body.call("Hooks", "throwing", "(O)V");
            }
            case TypeCheckInstruction check when body.type.origin == Origin.PROGRAM
                    && check.type().asInternalName().startsWith(Names.COPIES) -> {
                code.dup().loadConstant(Stacks.plain(check.type().asInternalName().replace('/', '.')));
                body.call("Calls", "checkKind", "(OS)V");
            }
            default -> {}
        }
    }

    private void branch(BranchInstruction branch) {
        Opcode opcode = shadows.branch(branch);
        body.stack.replace(Effects.operandsOf(branch), TypeKind.VOID, "");
        shadows.settle();
        body.stack.jumpTo(branch.target());
        if (Effects.operandsOf(branch) == 0) {
            code.goto_(branch.target());
            body.stack.endBlock();
        } else {
            cover.branch(opcode, branch.target());
        }
    }

    private void select(List<SwitchCase> cases, Label otherwise) {
        shadows.select(cases, otherwise);
        body.stack.pop();
        shadows.settle();
        List<Label> targets = new ArrayList<>(cases.stream().map(SwitchCase::target).toList());
        targets.add(otherwise);
        targets.forEach(body.stack::jumpTo);
        cover.select(cases, otherwise);
        body.stack.endBlock();
    }

    private void ownMonitor(String hook) {
        code.aload(monitor);
        monitor(hook, body.isStatic ? Stacks.simpleName(body.type.name) + ".class" : "this");
    }

    private void monitor(String hook, String text) {
        Site site = body.site(hook, text);
        site.receiver = text;
        if (body.loader.mode.variables()) {
            body.showVariables();
        }
        body.push(site);
        body.call("Hooks", hook, "(OI)V");
    }
}
