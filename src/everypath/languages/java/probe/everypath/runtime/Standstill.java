package everypath.runtime;

import java.util.List;
import java.util.stream.Collectors;

/** Says what it means that no thread can take a step. */
final class Standstill {
    private Standstill() {}

    static Ending judge(Execution run) {
        List<ThreadState> strands = run.scheduler.strands;
        if (run.isDiscarded) {
            return Ending.DISCARDED;
        }
        if (run.scheduler.unfinished == 0 || run.isExiting) {
            return Ending.COMPLETE;
        }
        List<ThreadState> waiting =
                strands.stream().filter(s -> s.pending != null && !s.isDaemon && !s.isIdle).toList();
        if (waiting.isEmpty() || strands.stream().anyMatch(strand -> strand.isStopped)) {
            return Ending.COMPLETE;
        }
        if (run.log.findWakers()) {
            return Ending.RESTART;
        }
        for (ThreadState strand : strands) {
            if (strand.pending instanceof SpinWait retry && retry.isEndless && !strand.isDaemon) {
                run.note(Limit.Kind.STEPS, "a loop never ends (at " + retry.site.place + ")");
                return Ending.TRUNCATED;
            }
        }
        if (run.hasStrangers) {
            run.note(Limit.Kind.BLOCKED, "the program may be waiting for what is not modelled");
            return Ending.TRUNCATED;
        }
        String who = waiting.size() == 1 ? "a thread waits" : waiting.size() + " threads wait";
        String sites = waiting.stream()
                .map(strand -> strand.pending.site.name)
                .distinct()
                .sorted()
                .collect(Collectors.joining(" "));
        run.fault("deadlock", "deadlock: " + who + " for ever", sites);
        run.isDeadlocked = true;
        return Ending.COMPLETE;
    }
}
