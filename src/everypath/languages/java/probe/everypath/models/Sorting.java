package everypath.models;

import everypath.runtime.Taints;
import java.util.Arrays;
import java.util.Comparator;

/** Arrays.sort for a program with inputs. A short array is sorted here, where they are followed. */
public final class Sorting {
    private static final int LONGEST = 32;

    private Sorting() {}

    public static void sort(Object[] items) { sort(items, 0, items.length, null); }
    public static <T> void sort(T[] items, Comparator<? super T> order) { sort(items, 0, items.length, order); }

    public static <T> void sort(T[] items, int from, int to, Comparator<? super T> order) {
        if (from < 0 || to > items.length || to < from || to - from > LONGEST) {
            Taints.pin(items);
            Arrays.sort(items, from, to, order);
            return;
        }
        for (int end = from + 1; end < to; end++) {
            for (int at = end; at > from && compare(order, items[at], items[at - 1]) < 0; at--) {
                T moved = items[at];
                items[at] = items[at - 1];
                items[at - 1] = moved;
            }
        }
    }

    public static void sort(int[] items) {
        if (items.length > LONGEST) {
            Taints.pin(items);
            Arrays.sort(items);
            return;
        }
        for (int end = 1; end < items.length; end++) {
            for (int at = end; at > 0 && items[at] < items[at - 1]; at--) {
                int moved = items[at];
                items[at] = items[at - 1];
                items[at - 1] = moved;
            }
        }
    }

    @SuppressWarnings("unchecked")
    static <T> int compare(Comparator<? super T> order, T a, T b) {
        if (order == null || order == (Object) Comparator.naturalOrder()) {
            return ((Comparable<? super T>) a).compareTo(b);
        }
        Taints.give(order, a);
        Taints.give(order, b);
        return order.compare(a, b);
    }
}
