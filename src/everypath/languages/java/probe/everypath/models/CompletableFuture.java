package everypath.models;

import everypath.runtime.Faults;
import everypath.runtime.Gate;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * java.util.concurrent.CompletableFuture, and CompletionStage too. Each method has three forms: one
 * that runs in the completing thread, one for the common pool, and one for a given executor.
 */
public class CompletableFuture<T> extends Stage<T> {
    /** As in the JDK. */
    public interface AsynchronousCompletionTask {}

    public CompletableFuture() {}

    public static <U> CompletableFuture<U> supplyAsync(Supplier<U> f) { return supplyAsync(f, pool()); }
    public static CompletableFuture<Void> runAsync(Runnable f) { return runAsync(f, pool()); }
    public static CompletableFuture<Void> runAsync(Runnable f, Executor e) { return supplyAsync(() -> run(f), e); }
    public static <U> CompletableFuture<U> completedStage(U value) { return completedFuture(value); }
    public static <U> CompletableFuture<U> failedStage(Throwable error) { return failedFuture(error); }
    public static Executor delayedExecutor(long time, TimeUnit unit) { return delayedExecutor(time, unit, pool()); }

    public static <U> CompletableFuture<U> supplyAsync(Supplier<U> f, Executor e) {
        return new CompletableFuture<U>().completeAsync(f, e);
    }

    public static <U> CompletableFuture<U> completedFuture(U value) {
        CompletableFuture<U> done = new CompletableFuture<>();
        done.complete(value);
        return done;
    }

    public static <U> CompletableFuture<U> failedFuture(Throwable error) {
        CompletableFuture<U> done = new CompletableFuture<>();
        done.completeExceptionally(error);
        return done;
    }

    public static CompletableFuture<Void> allOf(CompletableFuture<?>... all) {
        CompletableFuture<Void> next = new CompletableFuture<>();
        next.gather(all.clone(), 0, null);
        return next;
    }

    public static CompletableFuture<Object> anyOf(CompletableFuture<?>... all) {
        CompletableFuture<Object> next = new CompletableFuture<>();
        for (CompletableFuture<?> each : all) {
            each.then(() -> next.relay(each));
        }
        return next;
    }

    public static Executor delayedExecutor(long time, TimeUnit unit, Executor e) {
        return task -> after(new Gate(0), time, unit, () -> e.execute(task));
    }

    public Executor defaultExecutor() { return pool(); }
    public <U> CompletableFuture<U> newIncompleteFuture() { return new CompletableFuture<>(); }
    public CompletableFuture<T> toCompletableFuture() { return this; }
    public CompletableFuture<T> copy() { return thenApply(value -> value); }
    public CompletableFuture<T> minimalCompletionStage() { return copy(); }
    public CompletableFuture<T> completeAsync(Supplier<T> f) { return completeAsync(f, pool()); }

    public CompletableFuture<T> completeAsync(Supplier<T> f, Executor e) {
        Objects.requireNonNull(f);
        e.execute(() -> compute(null, f::get));
        return this;
    }

    public CompletableFuture<T> orTimeout(long time, TimeUnit unit) {
        after(state, time, unit, () -> completeExceptionally(new TimeoutException()));
        return this;
    }

    public CompletableFuture<T> completeOnTimeout(T result, long time, TimeUnit unit) {
        after(state, time, unit, () -> complete(result));
        return this;
    }

    public <U> CompletableFuture<U> thenApply(Function<T, U> f) { return thenApplyAsync(f, null); }
    public <U> CompletableFuture<U> thenApplyAsync(Function<T, U> f) { return thenApplyAsync(f, pool()); }
    public <U> CompletableFuture<U> thenApplyAsync(Function<T, U> f, Executor e) {
        return onValue(e, () -> f.apply(value));
    }

    public CompletableFuture<Void> thenAccept(Consumer<T> f) { return thenAcceptAsync(f, null); }
    public CompletableFuture<Void> thenAcceptAsync(Consumer<T> f) { return thenAcceptAsync(f, pool()); }
    public CompletableFuture<Void> thenAcceptAsync(Consumer<T> f, Executor e) {
        return onValue(e, () -> run(() -> f.accept(value)));
    }

    public CompletableFuture<Void> thenRun(Runnable f) { return thenRunAsync(f, null); }
    public CompletableFuture<Void> thenRunAsync(Runnable f) { return thenRunAsync(f, pool()); }
    public CompletableFuture<Void> thenRunAsync(Runnable f, Executor e) { return onValue(e, () -> run(f)); }

    public <U> CompletableFuture<U> thenCompose(Function<T, CompletableFuture<U>> f) {
        return thenComposeAsync(f, null);
    }
    public <U> CompletableFuture<U> thenComposeAsync(Function<T, CompletableFuture<U>> f) {
        return thenComposeAsync(f, pool());
    }
    public <U> CompletableFuture<U> thenComposeAsync(Function<T, CompletableFuture<U>> f, Executor e) {
        return flattened(thenApplyAsync(f, e));
    }

    public <U, V> CompletableFuture<V> thenCombine(CompletableFuture<U> o, BiFunction<T, U, V> f) {
        return thenCombineAsync(o, f, null);
    }
    public <U, V> CompletableFuture<V> thenCombineAsync(CompletableFuture<U> o, BiFunction<T, U, V> f) {
        return thenCombineAsync(o, f, pool());
    }
    public <U, V> CompletableFuture<V> thenCombineAsync(CompletableFuture<U> o, BiFunction<T, U, V> f, Executor e) {
        return allOf(this, o).onValue(e, () -> f.apply(value, o.value));
    }

    public <U> CompletableFuture<Void> thenAcceptBoth(CompletableFuture<U> o, BiConsumer<T, U> f) {
        return thenAcceptBothAsync(o, f, null);
    }
    public <U> CompletableFuture<Void> thenAcceptBothAsync(CompletableFuture<U> o, BiConsumer<T, U> f) {
        return thenAcceptBothAsync(o, f, pool());
    }
    public <U> CompletableFuture<Void> thenAcceptBothAsync(CompletableFuture<U> o, BiConsumer<T, U> f, Executor e) {
        return runAfterBothAsync(o, () -> f.accept(value, o.value), e);
    }

    public CompletableFuture<Void> runAfterBoth(CompletableFuture<?> o, Runnable f) {
        return runAfterBothAsync(o, f, null);
    }
    public CompletableFuture<Void> runAfterBothAsync(CompletableFuture<?> o, Runnable f) {
        return runAfterBothAsync(o, f, pool());
    }
    public CompletableFuture<Void> runAfterBothAsync(CompletableFuture<?> o, Runnable f, Executor e) {
        return allOf(this, o).thenRunAsync(f, e);
    }

    public <U> CompletableFuture<U> applyToEither(CompletableFuture<T> o, Function<Object, U> f) {
        return applyToEitherAsync(o, f, null);
    }
    public <U> CompletableFuture<U> applyToEitherAsync(CompletableFuture<T> o, Function<Object, U> f) {
        return applyToEitherAsync(o, f, pool());
    }
    public <U> CompletableFuture<U> applyToEitherAsync(CompletableFuture<T> o, Function<Object, U> f, Executor e) {
        return anyOf(this, o).thenApplyAsync(f, e);
    }

    public CompletableFuture<Void> acceptEither(CompletableFuture<T> o, Consumer<Object> f) {
        return acceptEitherAsync(o, f, null);
    }
    public CompletableFuture<Void> acceptEitherAsync(CompletableFuture<T> o, Consumer<Object> f) {
        return acceptEitherAsync(o, f, pool());
    }
    public CompletableFuture<Void> acceptEitherAsync(CompletableFuture<T> o, Consumer<Object> f, Executor e) {
        return anyOf(this, o).thenAcceptAsync(f, e);
    }

    public CompletableFuture<Void> runAfterEither(CompletableFuture<?> o, Runnable f) {
        return runAfterEitherAsync(o, f, null);
    }
    public CompletableFuture<Void> runAfterEitherAsync(CompletableFuture<?> o, Runnable f) {
        return runAfterEitherAsync(o, f, pool());
    }
    public CompletableFuture<Void> runAfterEitherAsync(CompletableFuture<?> o, Runnable f, Executor e) {
        return anyOf(this, o).thenRunAsync(f, e);
    }

    public <U> CompletableFuture<U> handle(BiFunction<T, Throwable, U> f) { return handleAsync(f, null); }
    public <U> CompletableFuture<U> handleAsync(BiFunction<T, Throwable, U> f) { return handleAsync(f, pool()); }
    public <U> CompletableFuture<U> handleAsync(BiFunction<T, Throwable, U> f, Executor e) {
        return onEnd(e, () -> f.apply(value, error));
    }

    public CompletableFuture<T> whenComplete(BiConsumer<T, Throwable> f) { return whenCompleteAsync(f, null); }
    public CompletableFuture<T> whenCompleteAsync(BiConsumer<T, Throwable> f) { return whenCompleteAsync(f, pool()); }
    public CompletableFuture<T> whenCompleteAsync(BiConsumer<T, Throwable> f, Executor e) {
        return onEnd(e, () -> observedBy(f));
    }

    public CompletableFuture<T> exceptionally(Function<Throwable, T> f) { return exceptionallyAsync(f, null); }
    public CompletableFuture<T> exceptionallyAsync(Function<Throwable, T> f) { return exceptionallyAsync(f, pool()); }
    public CompletableFuture<T> exceptionallyAsync(Function<Throwable, T> f, Executor e) {
        return onEnd(e, () -> error == null ? value : f.apply(error));
    }

    public CompletableFuture<T> exceptionallyCompose(Function<Throwable, CompletableFuture<T>> f) {
        return exceptionallyComposeAsync(f, null);
    }
    public CompletableFuture<T> exceptionallyComposeAsync(Function<Throwable, CompletableFuture<T>> f) {
        return exceptionallyComposeAsync(f, pool());
    }
    public CompletableFuture<T> exceptionallyComposeAsync(Function<Throwable, CompletableFuture<T>> f, Executor e) {
        return flattened(onEnd(e, () -> error == null ? this : f.apply(error)));
    }

    private static Executor pool() {
        return ForkJoinPool.commonPool();
    }

    private static Void run(Runnable action) {
        action.run();
        return null;
    }

    /** A daemon waits that long, unless the gate changes first, and then acts. */
    private static void after(Gate cancelled, long time, TimeUnit unit, Runnable action) {
        Thread.ofPlatform().daemon().name("delay").start(() -> {
            if (!cancelled.awaitUninterruptibly(RESULT, now -> now != OPEN, unit.toNanos(time))) {
                action.run();
            }
        });
    }

    private static <U> CompletableFuture<U> flattened(CompletableFuture<CompletableFuture<U>> outer) {
        CompletableFuture<U> next = new CompletableFuture<>();
        outer.then(() -> {
            if (outer.error != null || outer.value == null) {
                next.failWith(outer.error != null ? outer.error : new NullPointerException());
            } else {
                outer.value.then(() -> next.relay(outer.value));
            }
        });
        return next;
    }

    private <U> CompletableFuture<U> onEnd(Executor executor, Callable<U> work) {
        CompletableFuture<U> next = newIncompleteFuture();
        then(() -> next.compute(executor, work));
        return next;
    }

    private <U> CompletableFuture<U> onValue(Executor executor, Callable<U> work) {
        CompletableFuture<U> next = newIncompleteFuture();
        then(() -> {
            if (error == null) {
                next.compute(executor, work);
            } else {
                next.failWith(error);
            }
        });
        return next;
    }

    private void gather(CompletableFuture<?>[] all, int index, Throwable first) {
        if (index < all.length) {
            all[index].then(() -> gather(all, index + 1, first != null ? first : all[index].error));
        } else {
            finish(null, first == null ? null : wrapped(first));
        }
    }

    /** This one's own failure counts before the observer's. */
    private T observedBy(BiConsumer<T, Throwable> observer) {
        try {
            observer.accept(value, error);
        } catch (RuntimeException | Error failure) {
            Faults.inspect(failure);
            throw wrapped(error != null ? error : failure);
        }
        if (error != null) {
            throw wrapped(error);
        }
        return value;
    }
}
