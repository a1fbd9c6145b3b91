package everypath.runtime;

import everypath.runtime.Record.Quiet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The accesses that were not steps. The search checks that none of them had to be one. */
final class QuietLog {
    private static final int LONGEST = 4_000_000;
    private static final int SEVERAL = -1;

    /** Who has touched a location. */
    private static final class Use {
        int thread;
        boolean isWritten;
    }

    final List<Quiet> entries = new ArrayList<>();

    private final Execution run;
    /** The locations that spinning threads waited on, and from which entry. */
    private final Map<Access, Integer> awaited = new HashMap<>();

    QuietLog(Execution run) {
        this.run = run;
    }

    void add(int owner, int part, boolean writes, Site site) {
        Strand me = run.strand;
        entries.add(new Quiet(owner, part, writes, site, me.number, me.follows));
        if (entries.size() > LONGEST) {
            run.cut(Limit.Kind.STEPS, "a run made more than 4,000,000 accesses", site);
        }
    }

    void await(Access location, int from) {
        awaited.putIfAbsent(location, from);
    }

    /** Only a step can end a wait, so a quiet write to what was waited on must become one. */
    boolean findWakers() {
        awaited.forEach((location, from) -> {
            for (Quiet entry : entries.subList(from, entries.size())) {
                if (entry.writes() && location.overlaps(entry.owner(), entry.part())) {
                    run.record.racy.add(entry.site().name);
                }
            }
        });
        run.record.racy.removeAll(run.plan.racy());
        return !run.record.racy.isEmpty();
    }

    /** Those that could be in a race: several threads use the location, and one writes it. */
    List<Quiet> contested() {
        if (entries.isEmpty()) {
            return entries;
        }
        Set<Integer> wholes = new HashSet<>();
        visitAll((owner, part, _, _) -> {
            if (part == Access.WHOLE) {
                wholes.add(owner);
            }
        });
        Map<Long, Use> uses = new HashMap<>();
        visitAll((owner, part, writes, thread) -> {
            Use use = uses.computeIfAbsent(key(owner, part, wholes), _ -> new Use());
            use.thread = use.thread == 0 || use.thread == thread + 1 ? thread + 1 : SEVERAL;
            use.isWritten |= writes;
        });
        Set<Quiet> kept = new LinkedHashSet<>();
        for (Quiet entry : entries) {
            Use use = uses.get(key(entry.owner(), entry.part(), wholes));
            if (use.thread == SEVERAL && use.isWritten) {
                kept.add(entry);
            }
        }
        return new ArrayList<>(kept);
    }

    private interface Visitor {
        void visit(int owner, int part, boolean writes, int thread);
    }

    private void visitAll(Visitor visitor) {
        for (Quiet entry : entries) {
            visitor.visit(entry.owner(), entry.part(), entry.writes(), entry.thread());
        }
        for (Step step : run.record.steps) {
            for (Access access : step.accesses) {
                visitor.visit(access.owner(), access.part(), access.writes(), step.thread);
            }
        }
    }

    private static long key(int owner, int part, Set<Integer> wholes) {
        // Multiplied, because a Long's hash is the XOR of its halves.
        return owner * 0x1_9E37_79B1L + (wholes.contains(owner) ? 0 : part);
    }
}
