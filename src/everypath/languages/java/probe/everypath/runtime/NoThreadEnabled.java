package everypath.runtime;

import java.util.List;
import java.util.stream.Collectors;

/** Says what it means that no thread can take a step. */
final class NoThreadEnabled {
    private NoThreadEnabled() {}

    static Ending judge(Execution run) {
        List<ThreadState> threads = run.scheduler.threads;
        if (run.isDiscarded) {
            return Ending.DISCARDED;
        }
        if (run.scheduler.unfinished == 0 || run.isExiting) {
            return Ending.COMPLETE;
        }
        List<ThreadState> waiting =
                threads.stream().filter(s -> s.pending != null && !s.isDaemon && !s.isIdle).toList();
        if (waiting.isEmpty() || threads.stream().anyMatch(thread -> thread.isStopped)) {
            return Ending.COMPLETE;
        }
        if (run.log.findWakers()) {
            return Ending.RESTART;
        }
        for (ThreadState thread : threads) {
            if (thread.pending instanceof SpinWait spin && spin.isEndless && !thread.isDaemon) {
                run.note(Limit.Kind.STEPS, "a loop never ends (at " + spin.site.place + ")");
                return Ending.TRUNCATED;
            }
        }
        if (run.hasStrangers) {
            run.note(Limit.Kind.BLOCKED, "the program may be waiting for what is not modelled");
            return Ending.TRUNCATED;
        }
        String who = waiting.size() == 1 ? "a thread waits" : waiting.size() + " threads wait";
        String sites = waiting.stream()
                .map(thread -> thread.pending.site.name)
                .distinct()
                .sorted()
                .collect(Collectors.joining(" "));
        run.fault("deadlock", "deadlock: " + who + " for ever", sites);
        run.isDeadlocked = true;
        return Ending.COMPLETE;
    }
}
