package everypath.rewrite;

import java.lang.classfile.Label;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What is on the operand stack at the instruction that is being rewritten. */
final class Operands {
    /**
     * `text` is the expression as the source may have spelt it. Without `hasShadow` it cannot depend
     * on an input, and the local for its shadow holds nothing of use.
     */
    record Operand(TypeKind kind, String text, boolean hasShadow, boolean isThis) {}

    private static final int LONGEST_TEXT = 60;

    private final Map<Label, List<Operand>> atLabels = new HashMap<>();
    private List<Operand> stack = new ArrayList<>();
    private boolean isReachable = true;

    int size() {
        return stack.size();
    }

    boolean isReachable() {
        return isReachable;
    }

    /** Counted from the bottom. */
    Operand get(int index) {
        return stack.get(index);
    }

    /** Counted from the top. */
    Operand peek(int depth) {
        return stack.get(stack.size() - 1 - depth);
    }

    Operand pop() {
        return stack.removeLast();
    }

    void push(Operand operand) {
        stack.add(operand);
    }

    void replace(int count, TypeKind kind, String text) {
        stack.subList(stack.size() - count, stack.size()).clear();
        if (kind != TypeKind.VOID) {
            push(new Operand(kind.asLoadable(), text.length() > LONGEST_TEXT ? "…" : text, false, false));
        }
    }

    void markShadow(int index) {
        Operand old = stack.get(index);
        stack.set(index, new Operand(old.kind, old.text, true, old.isThis));
    }

    void jumpTo(Label target) {
        atLabels.putIfAbsent(target, List.copyOf(stack));
    }

    void handleAt(Label handler) {
        atLabels.put(handler, List.of(new Operand(TypeKind.REFERENCE, "e", false, false)));
    }

    void endBlock() {
        isReachable = false;
    }

    /** Code that only a later jump leads to is taken to start with an empty stack. */
    void arriveAt(Label label) {
        List<Operand> known = atLabels.get(label);
        if (!isReachable) {
            stack = new ArrayList<>(known == null ? List.of() : known);
        } else if (known != null) {
            for (int index = 0; index < stack.size(); index++) {
                Operand own = stack.get(index);
                if (!own.text.equals(known.get(index).text)) {
                    stack.set(index, new Operand(own.kind, "…", own.hasShadow, false));
                }
            }
        }
        isReachable = true;
    }

    /** For each place on the stack after a pop, dup or swap, the place that it comes from. */
    List<Integer> shuffle(Opcode opcode) {
        List<Integer> sources = new ArrayList<>();
        for (int index = 0; index < stack.size(); index++) {
            sources.add(index);
        }
        int size = stack.size();
        switch (opcode) {
            case POP -> sources.removeLast();
            case POP2 -> sources.subList(below(size, 2), size).clear();
            case SWAP -> sources.add(size - 2, sources.removeLast());
            default -> {
                String name = opcode.name();
                int copied = below(size, name.startsWith("DUP2") ? 2 : 1);
                int to = below(copied, name.endsWith("X1") ? 1 : name.endsWith("X2") ? 2 : 0);
                sources.addAll(to, List.copyOf(sources.subList(copied, size)));
            }
        }
        return sources;
    }

    void rearrange(List<Integer> sources) {
        List<Operand> old = stack;
        stack = new ArrayList<>();
        sources.forEach(index -> stack.add(old.get(index)));
    }

    /** The place that lies this many of the JVM's slots below another. */
    private int below(int place, int slots) {
        int index = place;
        for (int left = slots; left > 0; left -= stack.get(index).kind.slotSize()) {
            index--;
        }
        return index;
    }
}
