package everypath.runtime;

import everypath.runtime.Record.LoggedAccess;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A loop's next iteration. It is ready once another thread has written what the last one read. */
final class SpinWait extends Operation {
    /** Nothing that a thread could do would end the loop. */
    final boolean isEndless;

    private final List<Step> steps;
    private final int thread;
    /** Each location, with the step at or after which it was first read. */
    private final Map<Access, Integer> reads = new LinkedHashMap<>();
    private int checked;
    private boolean isWritten;

    SpinWait(Execution run, Site site, Iteration iteration, boolean isEndless) {
        super(site, Action.WAIT);
        this.isEndless = isEndless;
        steps = run.record.steps;
        thread = run.thread.number;
        checked = iteration.stepCount;
        for (int index = iteration.stepCount; index < steps.size(); index++) {
            for (Access access : steps.get(index).accesses) {
                if (steps.get(index).thread == thread && !access.writes()) {
                    reads.putIfAbsent(access, index);
                }
            }
        }
        List<LoggedAccess> log = run.log.entries;
        for (LoggedAccess entry : log.subList(iteration.logLength, log.size())) {
            if (entry.thread() == thread && !entry.writes()) {
                Access access = new Access(entry.owner(), entry.part(), false);
                reads.merge(access, entry.follows(), Math::min);
            }
        }
        reads.keySet().forEach(access -> run.log.await(access, iteration.logLength));
    }

    @Override
    List<Access> accesses() {
        return List.copyOf(reads.keySet());
    }

    @Override
    boolean isReady() {
        for (; !isWritten && checked < steps.size(); checked++) {
            Step step = steps.get(checked);
            if (step.thread != thread) {
                reads.forEach((read, at) ->
                        isWritten |= at < checked && Access.conflict(List.of(read), step.accesses));
            }
        }
        return isWritten;
    }

    @Override
    String awaited() {
        return "a change that ends its loop";
    }
}
