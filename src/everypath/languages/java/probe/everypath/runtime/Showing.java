package everypath.runtime;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.StringJoiner;

/** Values as short text. None of the program's code is run for it, not even `toString`. */
final class Showing {
    private static final int LONGEST_STRING = 40;
    private static final int MAX_ITEMS = 6;

    private final Map<Object, String> names = new IdentityHashMap<>();
    private final Map<String, Integer> counts = new HashMap<>();

    String text(Object value) {
        if (value == null || !value.getClass().isArray()) {
            return brief(value);
        }
        StringJoiner items = new StringJoiner(", ", "[", "]");
        int length = Array.getLength(value);
        for (int index = 0; index < Math.min(length, MAX_ITEMS); index++) {
            items.add(brief(Array.get(value, index)));
        }
        return (length > MAX_ITEMS ? items.add("…") : items).toString();
    }

    /** As in "Account#1{balance=100}", for an object of one of the program's classes. */
    String withFields(Object value) {
        if (value == null || value instanceof Enum || !isProgram(value.getClass())) {
            return text(value);
        }
        StringJoiner fields = new StringJoiner(", ", "{", "}").setEmptyValue("");
        int shown = 0;
        try {
            for (Field field : value.getClass().getDeclaredFields()) {
                boolean isOwn = !Modifier.isStatic(field.getModifiers()) && !field.isSynthetic();
                if (isOwn && shown++ < MAX_ITEMS && field.trySetAccessible()) {
                    fields.add(field.getName() + "=" + text(field.get(value)));
                }
            }
        } catch (IllegalAccessException | LinkageError unreadable) {
            return text(value);
        }
        return text(value) + fields;
    }

    private static boolean isProgram(Class<?> type) {
        return Kinds.isRewritten(type) && !type.getName().startsWith("everypath.");
    }

    private String brief(Object value) {
        return switch (value) {
            case null -> "null";
            case String text when text.length() > LONGEST_STRING ->
                    '"' + text.substring(0, LONGEST_STRING) + "…\"";
            case String text -> '"' + text + '"';
            case Character letter -> "'" + letter + "'";
            case Enum<?> constant -> constant.name();
            case Boolean truth -> truth.toString();
            case Number number when !Kinds.isRewritten(number.getClass()) -> number.toString();
            default -> names.computeIfAbsent(value, this::name);
        };
    }

    private String name(Object value) {
        String type = value.getClass().getTypeName();
        boolean isLambda = type.contains(Stacks.ADDED) || value.getClass().isHidden();
        String name = isLambda ? "lambda" : Stacks.simpleName(type).replaceAll(".*\\.(?=\\D)", "");
        return name + "#" + counts.merge(name, 1, Integer::sum);
    }
}
