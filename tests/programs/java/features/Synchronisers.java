import java.lang.invoke.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;

public class Synchronisers {
    static int count;
    volatile int state;

    // pass in 6 runs
    static void aLockOrdersThreeThreads() throws Exception {
        Lock lock = new ReentrantLock();
        Race.Task add = () -> { lock.lock(); lock.lock(); count++; lock.unlock(); lock.unlock(); };
        Race.run(add, add, add);
        assert count == 3;
    }

    // fail assertion
    static void tryLockCanFail() throws Exception {
        Lock lock = new ReentrantLock();
        Race.Task add = () -> { if (lock.tryLock()) { count++; lock.unlock(); } };
        Race.run(add, add);
        assert count == 2;
    }

    // pass
    static void aFairLockGoesByArrival() throws Exception {
        Lock lock = new ReentrantLock(true);
        List<Integer> order = new ArrayList<>();
        lock.lock();
        Thread first = Race.start(() -> { lock.lock(); order.add(1); lock.unlock(); });
        Thread.sleep(1000);
        Thread second = Race.start(() -> { lock.lock(); order.add(2); lock.unlock(); });
        Thread.sleep(1000);
        lock.unlock();
        first.join();
        second.join();
        assert order.equals(List.of(1, 2));
    }

    // fail assertion
    static void aShortSleepDoesNotLoseAFairLock() throws Exception {
        Lock lock = new ReentrantLock(true);
        Race.run(() -> { lock.lock(); count = 1; lock.unlock(); }, () -> { Thread.sleep(1); lock.lock(); assert count == 1; lock.unlock(); });
    }

    // fail deadlock
    static void aReadLockCannotBeUpgraded() {
        ReadWriteLock lock = new ReentrantReadWriteLock();
        lock.readLock().lock();
        lock.writeLock().lock();
    }

    // pass
    static void aWriteLockCanBeDowngraded() throws Exception {
        ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
        Race.Task task = () -> {
            lock.writeLock().lock();
            int mine = ++count;
            lock.readLock().lock();
            lock.writeLock().unlock();
            assert count == mine;
            lock.readLock().unlock();
        };
        Race.run(task, task);
    }

    // fail deadlock
    static void aWaitingWriterHoldsUpAReader() throws Exception {
        ReadWriteLock lock = new ReentrantReadWriteLock();
        Race.Task read = () -> { lock.readLock().lock(); lock.readLock().unlock(); };
        Race.run(() -> { lock.readLock().lock(); Race.run(read); lock.readLock().unlock(); },
                () -> { lock.writeLock().lock(); lock.writeLock().unlock(); });
    }

    // pass
    static void aWaitingWriterHoldsUpNoHolderAndNoTry(boolean isFair) throws Exception {
        ReadWriteLock lock = new ReentrantReadWriteLock(isFair);
        Lock read = lock.readLock(), write = lock.writeLock();
        write.lock();
        Thread writer = Race.start(() -> { write.lock(); write.unlock(); });
        Thread.sleep(1000);
        read.lock();
        write.unlock();
        Thread.sleep(1000);
        read.lock();
        Race.run(() -> { assert !read.tryLock(1, TimeUnit.SECONDS) && read.tryLock(); read.unlock(); });
        read.unlock();
        read.unlock();
        writer.join();
    }

    // pass
    static void aWriterThatGivesUpLetsReadersIn() throws Exception {
        ReadWriteLock lock = new ReentrantReadWriteLock();
        lock.readLock().lock();
        Race.run(() -> { assert !lock.writeLock().tryLock(5, TimeUnit.SECONDS); }, lock.readLock()::lock);
    }

    // fail deadlock
    static void aWaiterForTwoPermitsHoldsUpAWaiterForOne(boolean isFair) throws Exception {
        Semaphore permits = new Semaphore(0, isFair);
        Race.run(() -> permits.acquire(2), () -> { permits.acquire(); permits.release(2); }, permits::release);
    }

    // pass
    static void theFirstWaiterForPermitsIsNotHeldUp(boolean isFair) throws Exception {
        Semaphore permits = new Semaphore(0, isFair);
        Race.run(() -> { permits.acquire(); permits.release(2); },
                () -> { Thread.sleep(1000); permits.acquire(2); },
                () -> { Thread.sleep(2000); permits.release(); });
    }

    // fail assertion
    static void twoPermitsLetTwoIn() throws Exception {
        Semaphore permits = new Semaphore(2);
        Race.Task add = () -> { permits.acquire(); count++; permits.release(); };
        Race.run(add, add);
        assert count == 2;
    }

    // fail assertion
    static void aWaiterCouldHaveComeBeforeAFailedTry() throws Exception {
        Semaphore permits = new Semaphore(1);
        Thread first = Race.start(() -> { permits.acquire(); permits.tryAcquire(); });
        Thread.ofPlatform().daemon().start(() -> { permits.acquireUninterruptibly(); assert false; });
        first.join();
    }

    // pass
    static void aBarrierSeparatesPhases() throws Exception {
        int[] cells = new int[2];
        CyclicBarrier barrier = new CyclicBarrier(2, () -> count += cells[0] + cells[1]);
        Race.run(() -> { cells[0] = 1; barrier.await(); assert count == 3; barrier.await(); },
                () -> { cells[1] = 2; barrier.await(); barrier.await(); });
        assert count == 6;
    }

    // pass
    static void aTimeoutBreaksABarrier() throws Exception {
        CyclicBarrier barrier = new CyclicBarrier(3);
        Race.run(() -> { try { barrier.await(); assert false; } catch (BrokenBarrierException expected) {} },
                () -> { try { barrier.await(5, TimeUnit.SECONDS); assert false; } catch (TimeoutException expected) {} });
        assert barrier.isBroken();
    }

    // fail assertion
    static void arrivingAtAPhaserTooEarly() throws Exception {
        Phaser phaser = new Phaser(2);
        Race.run(() -> { phaser.arrive(); count = 1; }, () -> { phaser.arriveAndAwaitAdvance(); assert count == 1; });
    }

    // pass
    static void anExchanger() throws Exception {
        Exchanger<String> exchanger = new Exchanger<>();
        Race.run(() -> { assert exchanger.exchange("a").equals("b"); }, () -> { assert exchanger.exchange("b").equals("a"); });
    }

    // fail assertion
    static void anOptimisticReadMustBeValidated() throws Exception {
        StampedLock lock = new StampedLock();
        int[] pair = new int[2];
        Race.run(() -> { long stamp = lock.writeLock(); pair[0] = 1; pair[1] = 1; lock.unlockWrite(stamp); },
                () -> { lock.tryOptimisticRead(); assert pair[0] == pair[1]; });
    }

    @SuppressWarnings("serial")
    static class OwnLock extends AbstractQueuedSynchronizer {
        @Override protected boolean tryAcquire(int ignored) { return compareAndSetState(0, 1); }
        @Override protected boolean tryRelease(int ignored) { setState(0); return true; }
    }

    // pass
    static void aLockOfOnesOwn() throws Exception {
        OwnLock lock = new OwnLock();
        Race.Task add = () -> { lock.acquire(1); count++; lock.release(1); };
        Race.run(add, add);
        assert count == 2;
    }

    // pass
    void handlesAndUpdaters() throws Exception {
        VarHandle handle = MethodHandles.lookup().findVarHandle(Synchronisers.class, "state", int.class);
        var updater = AtomicIntegerFieldUpdater.newUpdater(Synchronisers.class, "state");
        Race.run(() -> { while (!handle.compareAndSet(this, 0, 1)) {} count++; state = 0; },
                () -> { while (!updater.compareAndSet(this, 0, 1)) {} count++; handle.setVolatile(this, 0); });
        assert count == 2;
    }

    // pass
    static void atomics() throws Exception {
        AtomicInteger small = new AtomicInteger(Integer.MAX_VALUE);
        AtomicReference<String> text = new AtomicReference<>("");
        LongAdder adder = new LongAdder();
        Race.Task task = () -> { small.getAndIncrement(); text.updateAndGet(old -> old + "x"); adder.add(2); };
        Race.run(task, task);
        assert small.get() == Integer.MIN_VALUE + 1 && text.get().equals("xx") && adder.sum() == 4;
    }

    // fail assertion
    static void aba() throws Exception {
        AtomicStampedReference<String> stamped = new AtomicStampedReference<>("a", 0);
        Race.run(() -> { stamped.set("b", 1); stamped.set("a", 2); },
                () -> { int stamp = stamped.getStamp(); if (stamped.getReference() == "a") assert stamped.getStamp() == stamp; });
    }

    // pass
    static void aHandOff() throws Exception {
        BlockingQueue<Integer> queue = new SynchronousQueue<>();
        assert !queue.offer(0) && queue.poll() == null;
        Race.run(() -> { queue.put(1); queue.put(2); }, () -> { assert queue.take() == 1 && queue.take() == 2; });
    }

    // pass
    static void otherQueues() throws Exception {
        BlockingDeque<Integer> deque = new LinkedBlockingDeque<>(1);
        BlockingQueue<Integer> sorted = new PriorityBlockingQueue<>(List.of(3, 1));
        Race.run(() -> deque.putFirst(sorted.take()), () -> { assert deque.takeLast() == 1; });
        assert sorted.poll(1, TimeUnit.SECONDS) == 3 && sorted.poll(1, TimeUnit.SECONDS) == null;
    }

    // fail exception: NoSuchElementException
    static void checkThenRemove() throws Exception {
        Queue<Integer> queue = new ConcurrentLinkedQueue<>(List.of(1));
        Race.Task take = () -> { if (!queue.isEmpty()) queue.remove(); };
        Race.run(take, take);
    }
}
