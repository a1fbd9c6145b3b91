package everypath.rewrite;

import java.lang.classfile.Attributes;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Instruction;
import java.lang.classfile.Label;
import java.lang.classfile.attribute.StackMapFrameInfo;
import java.lang.classfile.attribute.StackMapFrameInfo.SimpleVerificationTypeInfo;
import java.lang.classfile.attribute.StackMapFrameInfo.VerificationTypeInfo;
import java.lang.classfile.instruction.*;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** At the top of each loop, hands an Iteration the variables that the loop may change. */
final class LoopCode {
    private final Body body;
    /** By offset: the last instruction that jumps back there, and the slot that is stored to. */
    private final NavigableMap<Integer, Integer> ends = new TreeMap<>();
    private final NavigableMap<Integer, Integer> stores = new TreeMap<>();
    private final Map<Integer, Integer> iterations = new HashMap<>();
    private final Map<Integer, StackMapFrameInfo> frames = new HashMap<>();

    LoopCode(Body body) {
        this.body = body;
        if (!body.isWatched()) {
            return;
        }
        int offset = 0;
        for (CodeElement element : body.elements) {
            if (element instanceof Instruction instruction) {
                survey(instruction, offset);
                offset += instruction.sizeInBytes();
            }
        }
        ends.keySet().forEach(top -> iterations.put(top, body.reserve(1)));
        body.hasLoops = !ends.isEmpty();
        if (body.hasLoops) {
            body.old.findAttribute(Attributes.stackMapTable()).ifPresent(table -> table.entries()
                    .forEach(frame -> frames.put(body.old.labelToBci(frame.target()), frame)));
        }
    }

    void begin() {
        iterations.values().forEach(slot -> body.code.aconst_null().astore(slot));
    }

    void arrive() {
        int top = body.offset;
        if (!ends.containsKey(top)) {
            return;
        }
        int end = ends.get(top);
        for (Map.Entry<Integer, Integer> inner : ends.tailMap(top, false).entrySet()) {
            if (inner.getKey() <= end) {
                end = Math.max(end, inner.getValue());
                body.code.aconst_null().astore(iterations.get(inner.getKey()));
            }
        }
        if (body.elements.get(body.index + 1) instanceof LineNumber number) {
            body.line = number.line();
            body.code.lineNumber(body.line);
        }
        StackMapFrameInfo frame = frames.get(top);
        if (frame == null || !frame.stack().isEmpty()) {
            body.call("Iteration", "tick", "()V");
            return;
        }
        body.code.aload(iterations.get(top));
        body.call("Iteration", "begin", "(R)R");
        keep(frame, new HashSet<>(stores.subMap(top, true, end, true).values()));
        body.code.dup().astore(iterations.get(top));
        body.push(body.site("loop", "the loop"));
        body.code.invokevirtual(Names.runtime("Iteration"), "end", Body.expand("(I)V"));
    }

    private void keep(StackMapFrameInfo frame, Set<Integer> changed) {
        int slot = 0;
        for (VerificationTypeInfo local : frame.locals()) {
            if (changed.contains(slot) && local != SimpleVerificationTypeInfo.TOP) {
                body.code.invokevirtual(Names.runtime("Iteration"), "keep", Body.expand(load(local, slot)));
            }
            boolean isWide = local == SimpleVerificationTypeInfo.LONG
                    || local == SimpleVerificationTypeInfo.DOUBLE;
            slot += isWide ? 2 : 1;
        }
    }

    /** Pushes the local, and returns the type of the `keep` that takes it. */
    private String load(VerificationTypeInfo local, int slot) {
        switch (local) {
            case SimpleVerificationTypeInfo.INTEGER -> body.code.iload(slot).i2l();
            case SimpleVerificationTypeInfo.LONG -> body.code.lload(slot);
            case SimpleVerificationTypeInfo.FLOAT -> body.code.fload(slot).f2d();
            case SimpleVerificationTypeInfo.DOUBLE -> body.code.dload(slot);
            default -> {
                body.code.aload(slot);
                return "(O)R";
            }
        }
        boolean isWhole = local == SimpleVerificationTypeInfo.INTEGER
                || local == SimpleVerificationTypeInfo.LONG;
        return isWhole ? "(J)R" : "(D)R";
    }

    private void survey(Instruction instruction, int offset) {
        List<Label> targets = new ArrayList<>();
        switch (instruction) {
            case StoreInstruction store -> stores.put(offset, store.slot());
            case IncrementInstruction increment -> stores.put(offset, increment.slot());
            case BranchInstruction branch -> targets.add(branch.target());
            case TableSwitchInstruction table -> {
                table.cases().forEach(each -> targets.add(each.target()));
                targets.add(table.defaultTarget());
            }
            case LookupSwitchInstruction table -> {
                table.cases().forEach(each -> targets.add(each.target()));
                targets.add(table.defaultTarget());
            }
            default -> {}
        }
        for (Label target : targets) {
            if (body.old.labelToBci(target) <= offset) {
                ends.put(body.old.labelToBci(target), offset);
            }
        }
    }
}
