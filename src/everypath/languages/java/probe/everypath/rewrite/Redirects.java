package everypath.rewrite;

import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;

/** Sends the calls of some of the JDK's methods elsewhere. */
final class Redirects {
    private static final ClassDesc NATIVES = ClassDesc.ofInternalName(Library.NATIVES);
    private static final ClassDesc CLOCK = ClassDesc.of("java.time.Clock");

    /** A class, which also stands in for the interface CompletionStage. */
    private static final String STAGE = Names.MODELS + "CompletableFuture";
    private static final String SORTING = Names.MODELS + "Sorting";

    private final Body body;

    Redirects(Body body) {
        this.body = body;
    }

    /** The call to make instead, which takes the same operands; or the same call. */
    InvokeInstruction of(Call call) {
        InvokeInstruction old = call.instruction();
        if (old.opcode() == Opcode.INVOKEINTERFACE && old.owner().asInternalName().endsWith(STAGE)) {
            return InvokeInstruction.of(Opcode.INVOKEVIRTUAL,
                    body.code.constantPool().methodRefEntry(old.owner(), old.method().nameAndType()));
        }
        if (!call.isReal() || body.type.name.equals(Library.NATIVES)) {
            return call.instruction();
        }
        if (body.loader.mode.shadows() && IntegerMethods.has(call.declaring().name, call.signature())) {
            ClassDesc copy = ClassDesc.ofInternalName(Names.COPIES + call.declaring().name);
            return invocation(copy, call.name(), call.type());
        }
        String name = Library.redirect(call.method());
        if (name == null) {
            return call.instruction();
        }
        if (call.instruction().opcode() == Opcode.INVOKESPECIAL && name.equals("hashOf")) {
            name = "identityHashCode";
        }
        if (body.type.origin == Origin.COPY && name.equals("availableProcessors")) {
            name = "oneProcessor";
        }
        ClassDesc receiver = name.equals("hashOf") ? ConstantDescs.CD_Object : call.declaring().desc();
        MethodTypeDesc type = call.isStatic() ? call.type() : call.type().insertParameterTypes(0, receiver);
        boolean exists =
                body.loader.types.find(Library.NATIVES).methods.containsKey(name + type.descriptorString());
        return exists ? invocation(NATIVES, name, type) : call.instruction();
    }

    /** Emits a call that reads a real clock, or a real source of entropy, with ours as an argument. */
    boolean supplies(Call call) {
        String method = call.isReal() ? call.method() + call.type().descriptorString() : "";
        if (method.matches("java/time/\\w+\\.now\\(\\).*")) {
            return supply(call, "systemDefaultZone", MethodTypeDesc.of(CLOCK));
        }
        if (method.matches("java/time/\\w+\\.now\\(Ljava/time/ZoneId;\\).*")) {
            return supply(call, "clockIn", call.type().changeReturnType(CLOCK));
        }
        if (method.equals("java/util/Date.<init>()V")) {
            return supply(call, "currentTimeMillis", MethodTypeDesc.of(ConstantDescs.CD_long));
        }
        if (method.equals("java/util/SplittableRandom.<init>()V")) {
            return supply(call, "seed", MethodTypeDesc.of(ConstantDescs.CD_long));
        }
        if (isSort(call, body.loader)) {
            body.code.invokestatic(ClassDesc.ofInternalName(SORTING), "sort", call.type());
            return true;
        }
        if (method.matches("java/util/stream/\\w+\\.parallel\\(\\).*")) {
            body.code.invokeinterface(call.instruction().owner().asSymbol(), "sequential", call.type());
            return true;
        }
        return false;
    }

    /** Whether it is an Arrays.sort that inputs are to be followed through. */
    static boolean isSort(Call call, Loader loader) {
        return loader.mode.shadows() && call.isReal() && call.method().equals("java/util/Arrays.sort")
                && loader.types.find(SORTING).methods.containsKey(call.signature());
    }

    private boolean supply(Call call, String supplier, MethodTypeDesc type) {
        body.code.invokestatic(NATIVES, supplier, type);
        body.code.invoke(call.instruction().opcode(), call.declaring().desc(), call.name(),
                MethodTypeDesc.of(call.type().returnType(), type.returnType()), false);
        return true;
    }

    InvokeInstruction invocation(ClassDesc owner, String name, MethodTypeDesc type) {
        return InvokeInstruction.of(
                Opcode.INVOKESTATIC, body.code.constantPool().methodRefEntry(owner, name, type));
    }
}
