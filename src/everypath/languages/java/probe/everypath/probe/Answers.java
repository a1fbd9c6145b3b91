package everypath.probe;

import everypath.rewrite.Spots.Spot;
import everypath.runtime.Access;
import everypath.runtime.Record;
import everypath.runtime.Stacks;
import everypath.runtime.Step;
import everypath.runtime.Term;
import everypath.runtime.Tracer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** Writes what languages/java/answers.py reads. */
final class Answers {
    private final Pickle out;
    private int rows;

    Answers(Pickle out) {
        this.out = out;
    }

    void run(Record run, List<Spot> spots, long setupNanos) {
        out.open().name(run.ending.name()).each(run.threads, out::name);
        out.each(run.steps, this::step).each(run.pending, this::step);
        rows = 0;
        out.open();
        run.decisions.stream().filter(decision -> decision.condition() != null).forEach(f -> terms(f.condition()));
        out.close().each(run.decisions, this::decision);
        logged(run.logged);
        out.each(run.racy, out::name).open();
        for (Step step : run.steps) {
            if (step.site.isNewInRaces()) {
                out.open().name(step.site.name);
                frame(step.site.frame);
                out.close();
            }
        }
        out.close();
        out.each(run.faults, fault -> out.open().name(fault.kind()).text(fault.message())
                .text(fault.signature()).number(fault.steps()).close());
        out.each(run.limits, limit -> out.open().name(limit.kind().name()).text(limit.message()).close());
        out.each(run.inputs.entrySet(), input -> {
            Object value = input.getValue();
            out.open().name(input.getKey());
            (value instanceof Boolean truth ? out.truth(truth) : out.number((Long) value)).close();
        });
        out.truth(run.hasFollowedSchedule).number(setupNanos).number(run.virtualNanos).open();
        run.reached.stream().mapToObj(spots::get).forEach(spot ->
                out.open().name(fileOf(spot.place())).number(spot.number()).close());
        out.close();
        if (run.trace == null) {
            out.none();
        } else {
            trace(run.trace);
        }
        out.truth(run.endsJvm).close();
    }

    void spot(Spot spot) {
        out.open().name(spot.kind().name()).number(spot.number());
        frame(spot.place());
        out.close();
    }

    private void step(Step step) {
        out.open().number(step.thread).name(step.site.name).each(step.accesses, this::access);
        out.mask(step.enabled).mask(step.asleep).mask(step.early).numbers(step.enabledBy);
        out.truth(step.waits).numbers(step.racesWith).close();
    }

    private void access(Access access) {
        location(access.owner(), access.part()).truth(access.writes()).close();
    }

    private Pickle location(int owner, int part) {
        out.open().number(owner);
        return part == Access.WHOLE ? out.ellipsis() : out.number(part);
    }

    private void logged(List<Record.LoggedAccess> log) {
        out.each(log, each -> location(each.owner(), each.part()).truth(each.writes()).name(each.site().name).close());
        out.open();
        for (int index = 0; index < log.size(); index++) {
            Record.LoggedAccess entry = log.get(index);
            Record.LoggedAccess last = index == 0 ? null : log.get(index - 1);
            if (last == null || last.thread() != entry.thread() || last.follows() != entry.follows()) {
                out.open().number(index).number(entry.thread()).number(entry.follows()).close();
            }
        }
        out.close();
    }

    private void decision(Record.Decision decision) {
        out.open().name(decision.kind().name()).number(decision.steps()).name(decision.site().place);
        out.number(decision.taken()).number(decision.options());
        out.number(decision.condition() == null ? -1 : decision.condition().row);
        if (decision.site().frame == null) {
            out.none();
        } else {
            frame(decision.site().frame);
        }
        out.close();
    }

    /** Writes a row for each part of the term that has none, after the rows of its operands. */
    private void terms(Term root) {
        Deque<Term> open = new ArrayDeque<>(List.of(root));
        while (!open.isEmpty()) {
            Term term = open.peek();
            if (term.left != null && term.left.row < 0) {
                open.push(term.left);
            } else if (term.right != null && term.right.row < 0) {
                open.push(term.right);
            } else if (open.pop().row < 0) {
                term.row = rows++;
                out.open().name(term.operator == null ? "" : term.operator).number(term.bits);
                if (term.left != null) {
                    out.number(term.left.row).number(term.right == null ? -1 : term.right.row);
                } else {
                    (term.name != null ? out.name(term.name) : out.number(term.value)).none();
                }
                out.close();
            }
        }
    }

    private void trace(Tracer trace) {
        Map<List<StackTraceElement>, Integer> stacks = new IdentityHashMap<>();
        out.open().each(trace.labels, out::text).open();
        for (Tracer.Note note : trace.notes) {
            if (stacks.putIfAbsent(note.stack, stacks.size()) == null) {
                out.each(note.stack, this::frame);
            }
        }
        out.close().each(trace.notes, note -> {
            out.open().number(note.thread).name(note.action.name()).name(note.subject).text(note.value);
            out.number(stacks.get(note.stack)).each(note.accesses, this::access).number(note.step);
            out.truth(note.isLogged).truth(note.isEarly).truth(note.isPending);
            variables(note.variables).close();
        });
        out.each(trace.waits, wait -> out.open().number(wait.thread()).text(wait.subject())
                .each(wait.stack(), this::frame).number(wait.holder()).each(wait.heldSince(), this::frame).close());
        out.number(trace.thrower);
        out.each(trace.thrown, each -> out.open().text(each.heading()).each(each.stack(), this::frame).close());
        variables(trace.thrownVariables).text(trace.output.toString()).close();
    }

    private Pickle variables(List<List<String>> pairs) {
        return out.each(pairs, pair -> out.each(pair, out::text));
    }

    private void frame(StackTraceElement frame) {
        out.open().name(Stacks.plain(frame.getClassName())).name(frame.getMethodName()).name(fileOf(frame));
        out.number(frame.getLineNumber()).truth(Stacks.isProgram(frame)).close();
    }

    /** From the root of its packages, as in "shop/Bank.java". */
    private static String fileOf(StackTraceElement frame) {
        String type = Stacks.plain(frame.getClassName());
        String folder = type.substring(0, type.lastIndexOf('.') + 1).replace('.', '/');
        String outer = type.substring(folder.length()).split("(?<=.)\\$")[0];
        return folder + (frame.getFileName() == null ? outer + ".java" : frame.getFileName());
    }
}
