package everypath.rewrite;

import everypath.runtime.Kinds;
import everypath.runtime.Site;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.util.Set;
import java.util.function.IntPredicate;

/** The hooks before a call that may go to code of the JDK's that is not rewritten. */
final class RealCallCode {
    private static final Set<String> UNSAFE = Set.of("jdk/internal/misc/Unsafe", "sun/misc/Unsafe");
    private static final String HANDLE = "java/lang/invoke/VarHandle";

    private final Body body;
    private final CodeBuilder code;
    /** The local for the object that a call makes a view of. */
    private final int viewed;

    RealCallCode(Body body) {
        this.body = body;
        code = body.code;
        viewed = body.reserve(1);
    }

    /** Whether a value of this type could be an array, or have state that only the JDK sees. */
    static boolean mayHaveState(ClassDesc type) {
        String name = Names.of(type).replace('/', '.');
        boolean isOpen = name.matches("java.lang.(?:Object|Number)|java.util.(?:Abstract|Dict).*|java.util.Optional");
        return type.isArray() || !type.isPrimitive() && (isOpen || !Kinds.isStateless(name));
    }

    void before(Call call, Site site) {
        String method = call.method();
        Library.Facility facility = body.type.origin == Origin.PROGRAM ? Library.facility(method) : null;
        if (facility != null) {
            code.loadConstant(facility.kind().ordinal()).loadConstant(facility.message());
            body.call("Surroundings", "limit", "(IS)V");
        }
        if (Library.usesSettings(method) && body.type.origin == Origin.PROGRAM) {
            code.loadConstant(call.name().startsWith("get") && call.count() > 0 ? 0 : 1);
            body.call("Surroundings", "touchSettings", "(Z)V");
        }
        if (makesView(call)) {
            int[] arguments = body.spill(call.count());
            boolean isOfReceiver = call.hasReceiver() && !call.name().equals("matcher");
            (isOfReceiver ? code.dup() : code.aload(arguments[0])).astore(viewed);
            body.reload(arguments);
        }
        if (isIndirect(call)) {
            site.writes = !call.name().matches("get(?!And).*");
            indirect(call, site);
        } else if (method.equals("java/lang/Object.clone") && call.instruction().opcode() == Opcode.INVOKESPECIAL) {
            code.dup();
            body.push(site);
            body.call("Calls", "cloned", "(OI)V");
        } else if (!Library.isOpaque(method)) {
            boolean hasReceiver = call.hasReceiver() && mayHaveState(call.instruction().owner().asSymbol());
            Boolean writes = hasReceiver ? Library.writesReceiver(method) : null;
            watch(call.type(), writes, index -> Library.writesArgument(method, index),
                    Library.argumentHook(method), site);
        }
    }

    /** For a call site that the JVM links, such as a concatenation of strings. */
    void before(MethodTypeDesc type, Site site) {
        watch(type, null, _ -> false, Library.DEEP, site);
    }

    /** The operands are still as they were before the call. */
    void after(Call call) {
        if (makesView(call)) {
            boolean isOfThis = call.name().equals("<init>") && body.stack.peek(call.count()).isThis();
            (isOfThis ? code.aload(0) : code.dup()).aload(viewed);
            body.call("Calls", "view", "(OO)V");
        }
        boolean isConditional = call.name().matches("(?:weakC|c)ompareAnd(?:Set|Swap).*");
        if (isIndirect(call) && isConditional && call.type().returnType().equals(ConstantDescs.CD_boolean)) {
            body.call("Handles", "outcome", "(Z)Z");
        }
    }

    /** Whether it reads or writes a field that it is told of only when it is called. */
    static boolean isIndirect(Call call) {
        String owner = call.declaring().name;
        String type = call.type().descriptorString();
        return call.hasReceiver() && (UNSAFE.contains(owner) && type.startsWith("(Ljava/lang/Object;J")
                || owner.equals(HANDLE) && call.name().matches("(?:get|set|compare|weak).*")
                || owner.endsWith("FieldUpdater")
                || owner.equals("java/lang/reflect/Field") && type.startsWith("(Ljava/lang/Object;")
                        && call.name().matches("[gs]et.*"));
    }

    private static boolean makesView(Call call) {
        boolean hasSource = call.hasReceiver() || call.count() > 0 && !call.type().parameterType(0).isPrimitive();
        return hasSource && Library.makesView(call.method());
    }

    private void indirect(Call call, Site site) {
        String owner = call.declaring().name;
        int[] arguments = body.spill(call.count());
        String hook;
        if (owner.equals(HANDLE)) {
            code.dup();
            boolean hasOwner = call.count() > 0 && !call.type().parameterType(0).isPrimitive();
            boolean hasIndex = call.count() > 1 && call.type().parameterType(1).equals(ConstantDescs.CD_int);
            if (hasOwner) {
                code.aload(arguments[0]);
            } else {
                code.aconst_null();
            }
            if (hasIndex) {
                code.iload(arguments[1]);
            } else {
                code.iconst_m1();
            }
            hook = "handle(OOII)V";
        } else if (UNSAFE.contains(owner)) {
            code.aload(arguments[0]).lload(arguments[1]);
            hook = "offset(OJI)V";
        } else if (owner.endsWith("FieldUpdater")) {
            code.aload(arguments[0]);
            hook = "whole(OI)V";
        } else {
            code.dup().aload(arguments[0]);
            hook = "reflected(OOI)V";
        }
        body.push(site);
        body.call("Handles", hook.substring(0, hook.indexOf('(')), hook.substring(hook.indexOf('(')));
        body.reload(arguments);
    }

    /** `writesReceiver` is null if there is no receiver to watch. */
    private void watch(
            MethodTypeDesc type, Boolean writesReceiver, IntPredicate writes, String hook, Site site) {
        if (writesReceiver == null && type.parameterList().stream().noneMatch(RealCallCode::mayHaveState)) {
            return;
        }
        int[] arguments = body.spill(type.parameterCount());
        if (writesReceiver == null) {
            body.call("Calls", "begin", "()V");
        } else {
            code.dup().loadConstant(writesReceiver ? 1 : 0);
            body.call("Calls", "receiver", "(OZ)V");
            if (hook.equals(Library.DEEP)) {
                code.dup();
                body.call("Calls", "contents", "(O)V");
            }
        }
        for (int index = 0; index < arguments.length; index++) {
            ClassDesc parameter = type.parameterType(index);
            if (TypeKind.from(parameter) == TypeKind.REFERENCE && mayHaveState(parameter)) {
                code.aload(arguments[index]).loadConstant(writes.test(index) ? 1 : 0);
                body.call("Calls", hook, "(OZ)V");
            }
        }
        body.push(site);
        body.call("Calls", "commit", "(I)V");
        body.reload(arguments);
    }
}
