package everypath.probe;

import com.sun.source.util.JavacTask;
import com.sun.source.util.TaskEvent;
import com.sun.source.util.TaskListener;
import java.io.File;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.TypeElement;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** Compiles a source file, and the files under its root that it needs, as `java Main.java` does. */
final class Compiler {
    /** `errors` is empty if it compiled. `classes` are the file's own, with those that have a main. */
    record Result(String errors, List<String> sources, List<String> classes, List<String> mains) {}

    private static final class Source extends SimpleJavaFileObject {
        final Path path;
        final String binaryName;

        Source(Path path, String binaryName) {
            super(path.toUri(), Kind.SOURCE);
            this.path = path;
            this.binaryName = binaryName;
        }

        @Override public String getName() { return path.toString(); }
        @Override public boolean isNameCompatible(String name, Kind kind) { return !name.endsWith("-info"); }

        @Override
        public CharSequence getCharContent(boolean ignoresErrors) throws IOException {
            return new String(Files.readAllBytes(path), StandardCharsets.UTF_8).replaceFirst("^\uFEFF", "");
        }
    }

    private static final JavaCompiler JAVAC = ToolProvider.getSystemJavaCompiler();

    private Compiler() {}

    static Result compile(String file, String root, List<String> classPath, String output) throws IOException {
        List<String> path = new ArrayList<>(classPath);
        path.add(System.getProperty("java.class.path"));
        List<String> options = List.of("-g", "-proc:none", "-nowarn", "-Xlint:none", "-Xmaxerrs", "5",
                "-Xprefer:source", "-d", output, "-sourcepath", root, "-cp", String.join(File.pathSeparator, path));
        StringWriter messages = new StringWriter();
        Source source = new Source(Path.of(file), null);
        Result result = new Result("", new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        try (var files = JAVAC.getStandardFileManager(null, Locale.ROOT, StandardCharsets.UTF_8)) {
            JavacTask task = (JavacTask) JAVAC.getTask(messages, reading(files), null, options, null, List.of(source));
            task.addTaskListener(noting(source, result));
            return task.call() ? result : new Result(messages.toString(), List.of(), List.of(), List.of());
        }
    }

    private static TaskListener noting(Source source, Result result) {
        return new TaskListener() {
            @Override
            public void finished(TaskEvent event) {
                TypeElement type = event.getTypeElement();
                if (event.getKind() == TaskEvent.Kind.PARSE) {
                    result.sources.add(event.getSourceFile().getName());
                } else if (event.getKind() == TaskEvent.Kind.ANALYZE
                        && event.getSourceFile().toUri().equals(source.toUri())) {
                    result.classes.add(type.getQualifiedName().toString());
                    if (type.getEnclosedElements().stream().anyMatch(
                            m -> m.getKind() == ElementKind.METHOD && m.getSimpleName().contentEquals("main"))) {
                        result.mains.add(type.getQualifiedName().toString());
                    }
                }
            }
        };
    }

    /** Has the other source files read as the first is. */
    private static JavaFileManager reading(StandardJavaFileManager files) {
        return new ForwardingJavaFileManager<>(files) {
            @Override
            public Iterable<JavaFileObject> list(Location where, String name, Set<JavaFileObject.Kind> kinds,
                    boolean recurses) throws IOException {
                List<JavaFileObject> found = new ArrayList<>();
                for (JavaFileObject each : super.list(where, name, kinds, recurses)) {
                    if (where != StandardLocation.SOURCE_PATH) {
                        found.add(each);
                    } else if (each.getKind() == JavaFileObject.Kind.SOURCE) {
                        found.add(new Source(files.asPath(each), files.inferBinaryName(where, each)));
                    }
                }
                return found;
            }

            @Override
            public String inferBinaryName(Location where, JavaFileObject file) {
                return file instanceof Source source ? source.binaryName : super.inferBinaryName(where, file);
            }

            @Override
            public JavaFileObject getJavaFileForInput(Location where, String name, JavaFileObject.Kind kind)
                    throws IOException {
                return name.equals("module-info") && where == StandardLocation.SOURCE_PATH
                        ? null
                        : super.getJavaFileForInput(where, name, kind);
            }
        };
    }
}
