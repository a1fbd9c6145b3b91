import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

public class Pools {
    static int count;

    // pass
    static void oneThreadRunsTasksInOrder() throws Exception {
        ExecutorService pool = Executors.newSingleThreadExecutor();
        List<Integer> order = new ArrayList<>();
        for (int i = 0; i < 3; i++) { int task = i; pool.execute(() -> order.add(task)); }
        pool.shutdown();
        assert pool.awaitTermination(1, TimeUnit.MINUTES) && pool.isTerminated() && order.equals(List.of(0, 1, 2));
    }

    // pass
    static void invokeAllWaitsForAll() throws Exception {
        AtomicInteger total = new AtomicInteger();
        try (ExecutorService pool = Executors.newFixedThreadPool(2)) {
            Callable<Integer> task = total::incrementAndGet;
            for (Future<Integer> each : pool.invokeAll(List.of(task, task, task))) count += each.get();
        }
        assert count == 6;
    }

    // fail assertion
    static void shutdownDoesNotWait() {
        ExecutorService pool = Executors.newCachedThreadPool();
        pool.submit(() -> count = 1);
        pool.shutdown();
        assert count == 1;
    }

    // fail deadlock
    static void aTaskWaitsForOneBehindIt() throws Exception {
        ExecutorService pool = Executors.newSingleThreadExecutor();
        pool.submit(() -> pool.submit(() -> 1).get()).get();
    }

    // pass
    static void aFutureKeepsTheException() throws Exception {
        ExecutorService pool = Executors.newCachedThreadPool();
        pool.submit(() -> 1).get();
        try { pool.submit(() -> 1 / count).get(); assert false; } catch (ExecutionException e) { assert e.getCause() instanceof ArithmeticException; }
    }

    // fail exception: RejectedExecutionException
    static void submittingRacesWithShutdown() throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(1);
        Race.run(() -> pool.execute(() -> {}), pool::shutdown);
    }

    // pass
    static void cancellingInterrupts() throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(1);
        Future<?> stuck = pool.submit(() -> { new CountDownLatch(1).await(); return null; });
        assert stuck.cancel(true) && stuck.isCancelled();
        pool.submit(() -> { Thread.sleep(60_000); return null; });
        pool.shutdownNow();
        assert pool.awaitTermination(1, TimeUnit.SECONDS);
    }

    // pass
    static void cancellingNeverInterruptsTheNextTask() throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(1);
        Future<?> first = pool.submit(() -> {});
        Future<Boolean> second = pool.submit(() -> Thread.currentThread().isInterrupted());
        first.cancel(true);
        assert !second.get();
    }

    // pass
    static void aFullPoolLetsTheCallerRun() throws Exception {
        AtomicInteger total = new AtomicInteger();
        var pool = new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, new ArrayBlockingQueue<>(1), new ThreadPoolExecutor.CallerRunsPolicy());
        for (int i = 0; i < 3; i++) pool.execute(total::incrementAndGet);
        pool.close();
        assert total.get() == 3;
    }

    // pass
    static void resultsInTheOrderOfTheirEnd() throws Exception {
        try (var pool = Executors.newVirtualThreadPerTaskExecutor()) {
            var results = new ExecutorCompletionService<Integer>(pool);
            results.submit(() -> 1);
            results.submit(() -> 2);
            assert results.take().get() + results.take().get() == 3;
        }
    }

    // pass
    static void scheduledTasks() throws Exception {
        ScheduledExecutorService pool = Executors.newSingleThreadScheduledExecutor();
        List<String> order = new ArrayList<>();
        CountDownLatch ticks = new CountDownLatch(2);
        Future<?> late = pool.schedule(() -> order.add("late"), 9, TimeUnit.SECONDS);
        pool.schedule(() -> order.add("soon"), 1, TimeUnit.SECONDS);
        Future<?> ticking = pool.scheduleAtFixedRate(ticks::countDown, 2, 2, TimeUnit.SECONDS);
        ticks.await();
        ticking.cancel(false);
        late.get();
        pool.shutdown();
        assert order.equals(List.of("soon", "late"));
    }

    // pass
    static void completableFutures() throws Exception {
        CompletableFuture<Integer> two = CompletableFuture.supplyAsync(() -> 1).thenApply(n -> n + 1);
        assert two.thenCombine(CompletableFuture.supplyAsync(() -> 3), Integer::sum).get() == 5;
    }

    // pass
    static void aFailedStage() {
        assert CompletableFuture.supplyAsync(() -> 1 / count).exceptionally(e -> -1).join() == -1;
    }

    // fail assertion
    static void asynchronousStagesRace() {
        CompletableFuture.allOf(CompletableFuture.runAsync(() -> count++), CompletableFuture.runAsync(() -> count++)).join();
        assert count == 2;
    }

    // pass
    static void aFutureTimesOut() {
        assert new CompletableFuture<String>().completeOnTimeout("late", 5, TimeUnit.SECONDS).join().equals("late");
    }

    @SuppressWarnings("serial")
    static class Sum extends RecursiveTask<Integer> {
        final int from;
        final int to;

        Sum(int from, int to) { this.from = from; this.to = to; }

        @Override
        protected Integer compute() {
            if (to - from == 1) return from;
            ForkJoinTask<Integer> left = new Sum(from, (from + to) / 2).fork();
            return new Sum((from + to) / 2, to).compute() + left.join();
        }
    }

    // pass
    static void forkAndJoin() {
        assert ForkJoinPool.commonPool().invoke(new Sum(0, 4)) == 6 && new ForkJoinPool(1).invoke(new Sum(1, 3)) == 3;
    }

    // pass
    static void aPublisherDeliversBeforeItCompletes() throws Exception {
        List<Integer> got = new ArrayList<>();
        CompletableFuture<Void> done;
        try (var publisher = new SubmissionPublisher<Integer>(Runnable::run, 1)) {
            done = publisher.consume(got::add);
            publisher.submit(1);
        }
        done.get();
        new SubmissionPublisher<Integer>().close();
        assert got.equals(List.of(1));
    }

    // fail assertion
    static void eitherCallerMayRunATask() throws Exception {
        FutureTask<Thread> task = new FutureTask<>(Thread::currentThread);
        Thread first = Race.start(task::run);
        Race.start(task::run);
        assert task.get() == first;
    }

    // pass
    static void aPoolOfOneGoesOnWhileItsTaskWaitsInGet() throws Exception {
        ForkJoinPool pool = new ForkJoinPool(1);
        assert pool.submit(() -> ForkJoinTask.adapt(() -> 1).fork().get()).get() == 1;
        assert pool.submit(() -> CompletableFuture.supplyAsync(() -> 2, pool).get()).get() == 2;
    }
}
