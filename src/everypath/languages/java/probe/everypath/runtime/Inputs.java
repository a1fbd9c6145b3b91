package everypath.runtime;

import everypath.runtime.Record.DecisionKind;

/** Draws inputs. Like a rewritten method, `draw` takes and gives shadows. */
public final class Inputs {
    private Inputs() {}

    public static int anyInt(int low, int high) {
        return (int) drawAsCalled(32, low, high, false, "anyInt(II)I");
    }

    public static long anyLong(long low, long high) {
        return drawAsCalled(64, low, high, false, "anyLong(JJ)J");
    }

    public static boolean anyBoolean() {
        return drawAsCalled(32, 0, 1, true, "anyBoolean()Z") != 0;
    }

    public static void discard() {
        Execution run = Execution.current();
        run.isDiscarded = true;
        run.halt();
    }

    /** The input for a parameter of the test's method. Its value is boxed as that type. */
    public static Object parameter(String name, Class<?> type, Term[] shadows, int index) {
        Site site = new Site(name, "the parameter " + name, name);
        int size = type == byte.class ? 8 : type == short.class ? 16 : type == long.class ? 64 : 32;
        long high = type == boolean.class ? 1 : type == char.class ? 0xFFFF : -1L >>> 65 - size;
        long low = type == boolean.class || type == char.class ? 0 : ~high;
        Term[] bounds = new Term[2];
        Term term = draw(name, Math.max(size, 32), low, high, type == boolean.class, bounds, site);
        shadows[index] = term;
        long value = term.value;
        return switch (type.getName()) {
            case "boolean" -> value != 0;
            case "char" -> (char) value;
            case "byte" -> (byte) value;
            case "short" -> (short) value;
            case "int" -> (int) value;
            default -> value;
        };
    }

    private static long drawAsCalled(int bits, long low, long high, boolean isTruth, String method) {
        Term[] arguments = Shadows.enter(method.intern());
        Term[] bounds = arguments == null || arguments.length < 2 ? new Term[2] : arguments;
        Site site = ThreadState.current().call;
        String name = site.result.isEmpty() ? site.subject.replaceAll("\\(.*", "()") : site.result;
        Term term = draw(name, bits, low, high, isTruth, bounds, site);
        if (Execution.current().image.hasShadows) {
            Shadows.leave(term, arguments);
        }
        return term.value;
    }

    private static Term draw(
            String base, int bits, long low, long high, boolean isTruth, Term[] bounds, Site site) {
        Execution run = Execution.current();
        run.initialisation.mustBeObserved();
        if (!run.image.hasShadows && !run.plan.traced()) {
            run.record.needsShadows = true;
            run.stop(Ending.RESTART);
        }
        run.thread.effects++;
        Decisions decisions = run.decisions;
        String name = decisions.name(base.isEmpty() ? "input" : base);
        long value = Math.clamp(run.plan.inputs().getOrDefault(name, 0L), low, high);
        run.record.inputs.put(name, isTruth ? (Object) (value != 0) : (Object) value);
        Term term = new Term("word", name, bits, null, null, value);
        long most = -1L >>> 65 - bits;
        if (run.image.hasShadows && (low != ~most || bounds[0] != null)) {
            Term bound = decisions.operand(bounds[0], bits, low);
            decisions.record(DecisionKind.ASSUMPTION, "bvsle", bound, term, true, site);
        }
        if (run.image.hasShadows && (high != most || bounds[1] != null)) {
            Term bound = decisions.operand(bounds[1], bits, high);
            decisions.record(DecisionKind.ASSUMPTION, "bvsle", term, bound, true, site);
        }
        return term;
    }
}
