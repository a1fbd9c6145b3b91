package everypath.rewrite;

import java.lang.classfile.Attributes;
import java.lang.classfile.attribute.CodeAttribute;
import java.lang.classfile.attribute.LocalVariableInfo;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The names of a method's local variables, where it was compiled with them. */
final class Variables {
    private final List<LocalVariableInfo> table = new ArrayList<>();
    /** What was last stored in each slot, which names the compiler's own variables. */
    private final Map<Integer, String> stored = new HashMap<>();
    private final Body body;

    Variables(Body body, CodeAttribute code) {
        this.body = body;
        code.findAttributes(Attributes.localVariableTable())
                .forEach(attribute -> table.addAll(attribute.localVariables()));
        if (!body.isStatic) {
            stored.put(0, "this");
        }
    }

    List<LocalVariableInfo> inScope(int offset) {
        List<LocalVariableInfo> found = new ArrayList<>();
        for (LocalVariableInfo variable : table) {
            if (variable.startPc() <= offset && offset < variable.startPc() + variable.length()) {
                found.add(variable);
            }
        }
        return found;
    }

    /** Empty if it has none. */
    String nameOf(int slot, int offset) {
        for (LocalVariableInfo variable : inScope(offset)) {
            if (variable.slot() == slot) {
                return variable.name().stringValue();
            }
        }
        return "";
    }

    String textOf(int slot) {
        String name = nameOf(slot, body.offset);
        return name.isEmpty() ? stored.getOrDefault(slot, "…") : name;
    }

    void remember(int slot, String text) {
        stored.put(slot, text.matches("[\\w.\\[\\]]+") && !text.matches("\\d+|null") ? text : "…");
    }
}
