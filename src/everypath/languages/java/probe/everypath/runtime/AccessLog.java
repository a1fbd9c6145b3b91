package everypath.runtime;

import everypath.runtime.Record.LoggedAccess;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The accesses that were not steps. The search checks that none of them had to be one. */
final class AccessLog {
    private static final int LONGEST = 4_000_000;
    private static final int NOBODY = -1;
    private static final int SEVERAL = -2;

    /** Who has touched a location. */
    private static final class Use {
        int thread = NOBODY;
        boolean isWritten;
    }

    final List<LoggedAccess> entries = new ArrayList<>();

    private final Execution run;
    /** The locations that spinning threads waited on, and from which entry. */
    private final Map<Access, Integer> awaited = new HashMap<>();

    AccessLog(Execution run) {
        this.run = run;
    }

    void add(int owner, int part, boolean writes, Site site) {
        ThreadState me = run.thread;
        entries.add(new LoggedAccess(owner, part, writes, site, me.number, me.follows));
        if (entries.size() > LONGEST) {
            run.cut(Limit.Kind.STEPS, "a run made more than 4,000,000 accesses", site);
        }
    }

    void await(Access location, int from) {
        awaited.putIfAbsent(location, from);
    }

    /** Only a step can end a wait, so a logged write to what was waited on must become one. */
    boolean findWakers() {
        awaited.forEach((location, from) -> {
            for (LoggedAccess entry : entries.subList(from, entries.size())) {
                if (entry.writes() && location.overlaps(entry.owner(), entry.part())) {
                    run.record.racy.add(entry.site().name);
                }
            }
        });
        run.record.racy.removeAll(run.plan.racy());
        return !run.record.racy.isEmpty();
    }

    /** Those that could be in a race: several threads use the location, and one writes it. */
    List<LoggedAccess> contested() {
        BitSet logged = new BitSet();
        entries.forEach(entry -> logged.set(entry.owner()));
        List<LoggedAccess> all = new ArrayList<>(entries);
        for (Step step : run.record.steps) {
            for (Access access : step.accesses) {
                if (logged.get(access.owner())) {
                    all.add(new LoggedAccess(access.owner(), access.part(), access.writes(), null, step.thread, 0));
                }
            }
        }
        BitSet written = new BitSet();
        BitSet wholes = new BitSet();
        for (LoggedAccess each : all) {
            written.set(each.owner(), written.get(each.owner()) || each.writes());
            wholes.set(each.owner(), wholes.get(each.owner()) || each.part() == Access.WHOLE);
        }
        all.removeIf(each -> !written.get(each.owner()));
        Map<Long, Use> uses = HashMap.newHashMap(Math.min(all.size(), 1 << 10));
        for (LoggedAccess each : all) {
            Use use = uses.computeIfAbsent(key(each, wholes), _ -> new Use());
            use.thread = use.thread == NOBODY || use.thread == each.thread() ? each.thread() : SEVERAL;
            use.isWritten |= each.writes();
        }
        Set<LoggedAccess> kept = new LinkedHashSet<>();
        for (LoggedAccess each : all) {
            Use use = uses.get(key(each, wholes));
            if (each.site() != null && use.thread == SEVERAL && use.isWritten) {
                kept.add(each);
            }
        }
        return new ArrayList<>(kept);
    }

    private static long key(LoggedAccess access, BitSet wholes) {
        // Multiplied, because a Long's hash is the XOR of its halves.
        return access.owner() * 0x1_9E37_79B1L + (wholes.get(access.owner()) ? 0 : access.part());
    }
}
