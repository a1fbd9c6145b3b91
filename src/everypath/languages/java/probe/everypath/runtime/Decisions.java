package everypath.runtime;

import everypath.runtime.Record.DecisionKind;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Makes a run's terms, and records what it learns about its inputs, each fact once. */
final class Decisions {
    /** Past these, inputs are followed no further: the solver would not get to the end. */
    private static final int MAX_TERMS = 50_000;
    private static final int MAX_FACTS = 2_000;

    private record Shape(String operator, int bits, Term left, Term right, long value) {}

    private final Execution run;
    private final Map<Shape, Term> terms = new HashMap<>();
    private final Set<Term> known = new HashSet<>();
    private final Map<String, Integer> draws = new HashMap<>();
    private boolean hasGivenUp;

    Decisions(Execution run) {
        this.run = run;
    }

    /** Null, which stands for a plain value, once there are too many. */
    Term term(String operator, int bits, Term left, Term right, long value) {
        if (hasGivenUp || terms.size() > MAX_TERMS) {
            giveUp("a run did too much with its inputs to follow them to its end");
            return null;
        }
        return terms.computeIfAbsent(new Shape(operator, bits, left, right, value),
                _ -> new Term(operator, null, bits, left, right, value));
    }

    /** The term of an operand, which is a constant if it has no shadow. */
    Term operand(Term shadow, int bits, long value) {
        if (shadow != null && (shadow.value != value || shadow.bits != bits)) {
            giveUp("the JDK changed a value that came from an input");
        }
        return shadow != null ? shadow : term(null, bits, null, null, value);
    }

    void record(DecisionKind kind, String relation, Term left, Term right, boolean truth, Site site) {
        Term condition = hasGivenUp ? null : term(relation, left.bits, left, right, truth ? 1 : 0);
        if (condition == null || !known.add(condition)) {
            return;
        }
        if (known.size() > MAX_FACTS) {
            giveUp("a run tested its inputs too often to follow them to its end");
            return;
        }
        run.thread.effects++;
        Term fact = truth ? condition : new Term("not", null, 1, condition, null, 1);
        run.record.decisions.add(
                new Record.Decision(kind, run.record.steps.size(), site, truth ? 1 : 0, 0, fact));
    }

    void pin(Term term, Site site) {
        record(DecisionKind.CONCRETIZATION, "bveq", term, operand(null, term.bits, term.value), true, site);
    }

    /** Each draw is a variable of its own, named the same however the threads interleave. */
    String name(String base) {
        ThreadState me = run.thread;
        String name = me.number == 0 ? base : base + " in thread " + me.name.substring(2);
        int count = draws.merge(name, 1, Integer::sum);
        return count == 1 ? name : name + " #" + count;
    }

    private void giveUp(String why) {
        if (!hasGivenUp) {
            run.note(Limit.Kind.INPUT, why + Stacks.at(null));
        }
        hasGivenUp = true;
    }
}
