package everypath.rewrite;

import everypath.runtime.Handles;
import everypath.runtime.Site;
import everypath.runtime.Taints;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.FieldModel;
import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.ArrayLoadInstruction;
import java.lang.classfile.instruction.ArrayStoreInstruction;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.reflect.AccessFlag;
import java.util.Set;

/** Puts a hook before each access to a field or an array, and moves the value's shadow with it. */
final class AccessCode {
    private static final Set<String> VIEWS = Set.of("keySet", "values", "entrySet", "navigableKeySet");

    private final Body body;
    private final CodeBuilder code;
    private final ShadowCode shadows;

    AccessCode(Body body, ShadowCode shadows) {
        this.body = body;
        this.shadows = shadows;
        code = body.code;
    }

    void field(FieldInstruction access) {
        String name = access.name().stringValue();
        if (access.opcode() == Opcode.GETSTATIC && name.equals(Type.ASSERTIONS)) {
            code.loadConstant(body.type.origin == Origin.PROGRAM ? 0 : 1);
            body.effects.apply(access);
            return;
        }
        Type declaring = body.loader.types.declaringField(access.owner().asInternalName(), name);
        if (declaring == null) {
            finish(access, false);
        } else if (access.opcode() == Opcode.GETSTATIC || access.opcode() == Opcode.PUTSTATIC) {
            staticField(access, declaring, declaring.fields.get(name));
        } else {
            instanceField(access, declaring, declaring.fields.get(name));
        }
    }

    void load(ArrayLoadInstruction load) {
        shadows.index(0);
        element(0, false);
        boolean hasShadow = shadows.isOn() && ShadowCode.follows(load.typeKind());
        if (hasShadow) {
            code.dup2();
            body.call("Shadows", "load", "(OI)T");
            shadows.store(1);
        }
        finish(load, hasShadow);
        showElement();
    }

    void store(ArrayStoreInstruction store) {
        if (isFilling()) {
            finish(store, false);
            return;
        }
        int[] value = body.spill(1);
        shadows.index(1);
        element(1, true);
        if (shadows.isOn() && ShadowCode.follows(store.typeKind())) {
            code.dup2();
            shadows.load(0);
            body.call("Shadows", "store", "(OIT)V");
        }
        body.reload(value);
        finish(store, false);
        showElement();
    }

    /** A value goes into an array that was just made. A large table would not fit otherwise. */
    private boolean isFilling() {
        Operands stack = body.stack;
        return stack.peek(2).text().equals(Effects.NEW_ARRAY)
                && !stack.peek(0).hasShadow() && !stack.peek(1).hasShadow();
    }

    private void element(int depth, boolean writes) {
        if (body.isWatched()) {
            Site site = site(writes, body.effects.elementText(depth));
            code.dup2();
            body.push(site);
            body.call("Hooks", "element", "(OII)V");
        }
    }

    private void showElement() {
        if (body.isTraced()) {
            body.call("Hooks", "elementValue", "()V");
        }
    }

    private void instanceField(FieldInstruction access, Type declaring, FieldModel field) {
        boolean writes = access.opcode() == Opcode.PUTFIELD;
        boolean isOwn = body.stack.peek(writes ? 1 : 0).isThis();
        boolean isFixed = field.flags().has(AccessFlag.FINAL)
                && (declaring.origin != Origin.PROGRAM || field.flags().has(AccessFlag.SYNTHETIC));
        // A map makes its views when they are first asked for, and it does not matter who does.
        boolean isCache = declaring.origin == Origin.COPY && VIEWS.contains(access.name().stringValue());
        boolean isHooked = body.isWatched() && !isFixed && !isCache && (body.isThisReady || !isOwn);
        boolean hasShadow = declaring.origin != Origin.REAL && body.owner.hasShadow(field);
        String shadow = access.name().stringValue() + Taints.SHADOW;
        int[] value = body.spill(writes && (isHooked || hasShadow) ? 1 : 0);
        if (isHooked) {
            Site site = site(writes, body.effects.fieldText(access, writes ? 1 : 0));
            site.field = Handles.fieldNumber(access.name().stringValue());
            site.isVolatile = field.flags().has(AccessFlag.VOLATILE);
            site.isHarmless = isOwn && body.name.equals("<init>") && !body.hasLoops;
            code.dup();
            body.push(site);
            body.call("Hooks", "field", "(OI)V");
        }
        if (hasShadow && writes) {
            code.dup();
            shadows.load(0);
            code.putfield(access.owner().asSymbol(), shadow, ShadowCode.TERM);
        } else if (hasShadow) {
            code.dup().getfield(access.owner().asSymbol(), shadow, ShadowCode.TERM);
            shadows.store(0);
        } else if (writes) {
            shadows.pin(0);
        }
        body.reload(value);
        perform(access, access, isHooked, writes, hasShadow);
    }

    private void staticField(FieldInstruction access, Type declaring, FieldModel field) {
        boolean writes = access.opcode() == Opcode.PUTSTATIC;
        if (declaring.origin == Origin.REAL || declaring.isAdded() || !Type.isStaticState(field)) {
            if (writes && access.name().equalsString(Type.ASSERTIONS)) {
                code.pop();
                body.effects.apply(access);
            } else {
                finish(access, false);
            }
            return;
        }
        if (declaring != body.type || !body.isStatic && !body.name.equals("<init>")) {
            body.initialise(declaring);
        }
        String name = access.name().stringValue();
        boolean isFinal = field.flags().has(AccessFlag.FINAL);
        if (body.isWatched() && (!isFinal || declaring.origin == Origin.PROGRAM)) {
            Site site = site(writes, body.effects.fieldText(access, 0));
            site.owner = body.loader.states(declaring).getFirst();
            site.field = isFinal ? -1 : Handles.fieldNumber(declaring.name + "." + name);
            site.isVolatile = field.flags().has(AccessFlag.VOLATILE);
            ClassDesc type = access.typeSymbol();
            site.isHarmless = isFinal && (type.isPrimitive() || type.equals(ConstantDescs.CD_String));
            body.push(site);
            body.call("Hooks", "staticField", "(I)V");
        }
        ClassDesc holder = declaring.isInterface() ? declaring.staticsHolder() : access.owner().asSymbol();
        boolean hasShadow = body.owner.hasShadow(field);
        if (hasShadow && writes) {
            shadows.load(0);
            code.putstatic(holder, name + Taints.SHADOW, ShadowCode.TERM);
        } else if (hasShadow) {
            code.getstatic(holder, name + Taints.SHADOW, ShadowCode.TERM);
            shadows.store(-1);
        }
        var moved = FieldInstruction.of(
                access.opcode(), code.constantPool().fieldRefEntry(holder, name, access.typeSymbol()));
        perform(access, moved, body.isWatched() && !isFinal, writes, hasShadow);
    }

    private void perform(
            FieldInstruction old, Instruction now, boolean isHooked, boolean writes, boolean hasShadow) {
        if (isHooked && writes) {
            showTop(old.typeSymbol());
        }
        code.with(now);
        body.effects.apply(old);
        if (hasShadow && !writes) {
            body.stack.markShadow(body.stack.size() - 1);
        }
        if (isHooked && !writes) {
            showTop(old.typeSymbol());
        }
    }

    private void showTop(ClassDesc type) {
        if (body.isTraced()) {
            Conversions.box(TypeKind.from(type).slotSize() == 2 ? code.dup2() : code.dup(), type);
            body.call("Hooks", "value", "(O)V");
        }
    }

    private void finish(Instruction instruction, boolean hasShadow) {
        code.with(instruction);
        body.effects.apply(instruction);
        if (hasShadow) {
            body.stack.markShadow(body.stack.size() - 1);
        }
    }

    private Site site(boolean writes, String subject) {
        if (body.loader.mode.variables()) {
            body.showVariables();
        }
        Site site = body.site(writes ? "write" : "read", subject);
        site.writes = writes;
        return site;
    }
}
