package everypath.rewrite;

import everypath.runtime.Stacks;
import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Instruction;
import java.lang.classfile.Label;
import java.lang.classfile.MethodModel;
import java.lang.classfile.instruction.*;
import java.lang.reflect.AccessFlag;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** What coverage counts in a method: that it is entered, its lines, and the ways out of its tests. */
public final class Spots {
    /** The kinds of spot. A test has a FALLS and then a JUMPS, and a switch a CASE for each target. */
    public enum Kind { FUNCTION, LINE, FALLS, JUMPS, CASE }

    /** Its number is the same whenever the class is loaded. A line's is the line. */
    public record Spot(Kind kind, int number, StackTraceElement place) {}

    private Spots() {}

    /** Every spot of a class file. One that cannot be read has none, as no run can have used it. */
    public static List<Spot> in(Path file) {
        try {
            Type type = new Type(Origin.PROGRAM, ClassFile.of().parse(Files.readAllBytes(file)));
            List<Spot> all = new ArrayList<>();
            for (MethodModel method : type.model.methods()) {
                new TreeMap<>(of(type, method)).values().forEach(all::addAll);
            }
            return all;
        } catch (IOException | RuntimeException unreadable) {
            return List.of();
        }
    }

    /** By the index of the element that they belong to. The method's own is at -1. */
    static Map<Integer, List<Spot>> of(Type type, MethodModel method) {
        Map<Integer, List<Spot>> found = new HashMap<>();
        if (method.code().isEmpty() || !isWritten(type, method)) {
            return found;
        }
        List<CodeElement> elements = method.code().get().elementList();
        String name = method.methodName().stringValue();
        int seed = (type.name + name).hashCode() * 31 + type.model.methods().indexOf(method);
        StackTraceElement place = null;
        Instruction previous = null;
        int count = 0;
        for (int index = 0; index < elements.size(); index++) {
            List<Kind> kinds = List.of();
            if (elements.get(index) instanceof LineNumber number) {
                place = new StackTraceElement(Stacks.LOADER, null, null,
                        type.name.replace('/', '.'), name, type.fileName(), number.line());
                found.putIfAbsent(-1, List.of(new Spot(Kind.FUNCTION, number(seed, 0), place)));
                found.put(index, List.of(new Spot(Kind.LINE, number.line(), place)));
            } else if (elements.get(index) instanceof Instruction instruction) {
                kinds = place == null ? kinds : outcomes(instruction, previous);
                previous = instruction;
            }
            for (Kind kind : kinds) {
                found.computeIfAbsent(index, _ -> new ArrayList<>())
                        .add(new Spot(kind, number(seed, ++count), place));
            }
        }
        return found;
    }

    static List<Label> targets(List<SwitchCase> cases, Label otherwise) {
        Set<Label> targets = new LinkedHashSet<>();
        cases.stream().map(SwitchCase::target).filter(to -> to != otherwise).forEach(targets::add);
        targets.add(otherwise);
        return List.copyOf(targets);
    }

    private static List<Kind> outcomes(Instruction instruction, Instruction previous) {
        List<Label> targets = switch (instruction) {
            case TableSwitchInstruction table -> targets(table.cases(), table.defaultTarget());
            case LookupSwitchInstruction table -> targets(table.cases(), table.defaultTarget());
            default -> List.of();
        };
        boolean isOfAssertions = previous instanceof FieldInstruction field
                && field.name().equalsString(Type.ASSERTIONS)
                || previous instanceof InvokeInstruction call
                && call.name().equalsString("desiredAssertionStatus");
        if (instruction instanceof BranchInstruction test && Effects.operandsOf(test) > 0) {
            return isOfAssertions ? List.of() : List.of(Kind.FALLS, Kind.JUMPS);
        }
        return targets.stream().map(_ -> Kind.CASE).toList();
    }

    /** Whether a person wrote it, and not the compiler. */
    private static boolean isWritten(Type type, MethodModel method) {
        String name = method.methodName().stringValue();
        boolean isMade = method.flags().has(AccessFlag.SYNTHETIC) && !name.startsWith("lambda$")
                || name.equals("<clinit>") && !type.hasStaticState()
                || Records.isImplicit(type, method)
                || type.model.flags().has(AccessFlag.ENUM) && name.matches("values|valueOf");
        return !isMade && !name.contains(Stacks.ADDED) && !type.model.flags().has(AccessFlag.SYNTHETIC);
    }

    /** Above every line number, and within 31 bits. */
    private static int number(int seed, int count) {
        return (seed * 0x9E3779B1 + count * 0x85EBCA6B) >>> 2 | 1 << 30;
    }
}
