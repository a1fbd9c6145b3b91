package everypath.rewrite;

import everypath.rewrite.Spots.Spot;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.SwitchCase;
import java.util.List;
import java.util.Map;

/** Emits tests and switches, with a probe on each way out of them if coverage is wanted. */
final class CoverCode {
    private final Body body;
    private final CodeBuilder code;
    private final Map<Integer, List<Spot>> spots;

    CoverCode(Body body) {
        this.body = body;
        code = body.code;
        boolean covers = body.loader.mode.covers() && body.type.origin == Origin.PROGRAM;
        spots = covers ? Spots.of(body.type, body.method) : Map.of();
    }

    void function() {
        spots.getOrDefault(-1, List.of()).forEach(this::reach);
    }

    void line() {
        spots.getOrDefault(body.index, List.of()).forEach(this::reach);
    }

    void branch(Opcode opcode, Label target) {
        List<Spot> outcomes = spots.get(body.index);
        if (outcomes == null) {
            code.branch(opcode, target);
            return;
        }
        code.ifThen(opcode, jumps -> {
            reach(jumps, outcomes.getLast());
            jumps.goto_(target);
        });
        reach(outcomes.getFirst());
    }

    void select(List<SwitchCase> cases, Label otherwise) {
        List<Spot> outcomes = spots.get(body.index);
        if (outcomes == null) {
            code.with(body.elements.get(body.index));
            return;
        }
        List<Label> targets = Spots.targets(cases, otherwise);
        List<Label> detours = targets.stream().map(_ -> code.newLabel()).toList();
        code.lookupswitch(detours.getLast(), cases.stream()
                .map(each -> SwitchCase.of(each.caseValue(), detours.get(targets.indexOf(each.target()))))
                .toList());
        for (int index = 0; index < targets.size(); index++) {
            code.labelBinding(detours.get(index));
            reach(outcomes.get(index));
            code.goto_(targets.get(index));
        }
    }

    private void reach(Spot spot) {
        reach(code, spot);
    }

    private void reach(CodeBuilder into, Spot spot) {
        into.loadConstant(body.loader.spots.size());
        into.invokestatic(Names.runtime("Hooks"), "reach", Body.expand("(I)V"));
        body.loader.spots.add(spot);
    }
}
