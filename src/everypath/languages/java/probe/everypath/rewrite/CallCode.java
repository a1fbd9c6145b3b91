package everypath.rewrite;

import everypath.runtime.Site;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.StoreInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.util.List;

/** Rewrites calls: says where a model's steps belong, and watches what the JDK is handed. */
final class CallCode {
    private final Body body;
    private final CodeBuilder code;
    private final Redirects redirects;
    private final RealCallCode real;
    private final ShadowCallCode shadows;

    CallCode(Body body, ShadowCode shadowCode) {
        this.body = body;
        code = body.code;
        redirects = new Redirects(body);
        real = new RealCallCode(body);
        shadows = new ShadowCallCode(body, shadowCode);
    }

    void invoke(InvokeInstruction instruction) {
        Types types = body.loader.types;
        Call original = Call.of(instruction, types);
        Call call = Call.of(redirects.of(original), types);
        boolean readiesThis = call.name().equals("<init>") && body.stack.peek(call.count()).isThis();
        Site site = site(original);
        boolean staysInProgram = call.declaring() != null && call.declaring().origin == Origin.PROGRAM
                && !call.declaring().isInterface();
        if (body.type.origin == Origin.PROGRAM && body.isWatched() && !staysInProgram) {
            if (body.loader.mode.variables()) {
                body.showVariables();
            }
            body.push(site);
            body.call("Hooks", "at", "(I)V");
        }
        boolean isWatched = call.isReal() && body.isWatched();
        if (isWatched) {
            real.before(call, site);
        }
        shadows.before(call);
        if (!(isWatched && redirects.supplies(call))) {
            code.with(call.instruction());
        }
        if (isWatched) {
            real.after(call);
        }
        shadows.after(call, () -> body.effects.apply(instruction));
        body.isThisReady |= readiesThis;
        if (readiesThis && instruction.owner().asSymbol().equals(ConstantDescs.CD_Enum)) {
            code.aload(0);
            body.call("Hooks", "constant", "(O)V");
        }
    }

    void invokeDynamic(InvokeDynamicInstruction call) {
        String factory = call.bootstrapMethod().owner().displayName();
        if (factory.equals("LambdaMetafactory")) {
            ClassDesc lambda = body.owner.lambdas.classFor(call, body.name, body.line);
            Call made = new Call(redirects.invocation(lambda, Lambdas.FACTORY, call.typeSymbol()), null);
            shadows.before(made);
            code.with(made.instruction());
            shadows.after(made, () -> body.effects.apply(call));
        } else if (factory.equals("SwitchBootstraps")) {
            patternSwitch(call.bootstrapArgs());
            body.effects.apply(call);
        } else {
            if (body.isWatched()) {
                real.before(call.typeSymbol(), body.site("call", factory));
            }
            shadows.dynamic(call, factory);
        }
    }

    /** The JDK's own would remember the enum constants of the first run. */
    private void patternSwitch(List<ConstantDesc> labels) {
        code.loadConstant(labels.size()).anewarray(ConstantDescs.CD_Object);
        for (int index = 0; index < labels.size(); index++) {
            code.dup().loadConstant(index).loadConstant(labels.get(index));
            if (labels.get(index) instanceof Integer) {
                Conversions.box(code, ConstantDescs.CD_int);
            }
            code.aastore();
        }
        code.invokestatic(ClassDesc.ofInternalName(Library.NATIVES), "firstMatch",
                MethodTypeDesc.of(ConstantDescs.CD_int, ConstantDescs.CD_Object, ConstantDescs.CD_int,
                        ConstantDescs.CD_Object.arrayType()));
    }

    private Site site(Call call) {
        Site site = body.site("call", body.effects.callText(call.instruction()));
        if (call.hasReceiver()) {
            site.receiver = body.stack.peek(call.count()).text();
        }
        Instruction next = body.ahead(1);
        if (next instanceof StoreInstruction store && store.typeKind() != TypeKind.REFERENCE) {
            int after = body.offset + call.instruction().sizeInBytes() + store.sizeInBytes();
            site.result = body.variables.nameOf(store.slot(), after);
        } else if (next instanceof FieldInstruction field
                && (field.opcode() == Opcode.PUTFIELD || field.opcode() == Opcode.PUTSTATIC)) {
            site.result = field.name().stringValue();
        }
        return site;
    }
}
