import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;

public class Threads {
    static final Object LOCK = new Object();
    static int count;
    static boolean plainFlag;
    static volatile boolean flag;
    static volatile int turn;

    // pass in 1 runs
    static void aSubclassOverridesStart() throws Exception {
        Thread thread = new Thread("named") {
            @Override public synchronized void start() { count++; super.start(); }
            @Override public void run() { assert currentThread() == this && getName().equals("named"); count++; }
        };
        assert thread.getState() == Thread.State.NEW && Thread.currentThread().getName().equals("main");
        thread.start();
        thread.join();
        assert count == 2 && !thread.isAlive();
    }

    // fail exception: IllegalThreadStateException
    static void startedTwice() {
        Thread thread = new Thread();
        thread.start();
        thread.start();
    }

    // fail exception: IllegalStateException: lost
    static void anExceptionInAThread() {
        new Thread(() -> { throw new IllegalStateException("lost"); }).start();
    }

    // pass
    static void aHandlerExpectsTheException() throws Exception {
        Thread thread = new Thread(() -> { throw new IllegalStateException(); });
        thread.setUncaughtExceptionHandler((t, e) -> count++);
        thread.start();
        thread.join();
        assert count == 1;
    }

    // pass
    static void aDaemonMayWaitForEver() {
        Thread.ofPlatform().daemon().start(LockSupport::park);
        Thread.startVirtualThread(() -> { while (!flag) Thread.onSpinWait(); });
    }

    // pass in 1 runs
    static void threadLocals() throws Exception {
        ThreadLocal<int[]> own = ThreadLocal.withInitial(() -> new int[1]);
        InheritableThreadLocal<String> inherited = new InheritableThreadLocal<>();
        inherited.set("parent");
        Race.Task task = () -> { own.get()[0]++; assert own.get()[0] == 1 && inherited.get().equals("parent"); System.out.println(own.get()[0]); };
        Race.run(task, task);
    }

    // pass
    static void spinningOnAPlainField() throws Exception {
        Race.run(() -> { while (!plainFlag) Thread.yield(); assert count == 1; }, () -> { count = 1; plainFlag = true; });
    }

    static boolean isSet() { synchronized (LOCK) { return plainFlag; } }

    // pass
    static void pollingUnderALock() throws Exception {
        Race.run(() -> { while (!isSet()) Thread.sleep(1); }, () -> { synchronized (LOCK) { plainFlag = true; } });
    }

    // pass
    static void aSpinLock() throws Exception {
        AtomicBoolean held = new AtomicBoolean();
        Race.run(() -> { while (held.getAndSet(true)) {} count++; held.set(false); },
                () -> { while (!held.compareAndSet(false, true)) {} count++; held.set(false); });
        assert count == 2;
    }

    // pass
    static void peterson() throws Exception {
        AtomicIntegerArray wants = new AtomicIntegerArray(2);
        Race.Task[] tasks = new Race.Task[2];
        for (int i = 0; i < 2; i++) {
            int me = i;
            tasks[i] = () -> { wants.set(me, 1); turn = 1 - me; while (wants.get(1 - me) == 1 && turn != me) {} count++; wants.set(me, 0); };
        }
        Race.run(tasks);
        assert count == 2;
    }

    // fail deadlock
    static void spinningForWhatNeverComes() throws Exception {
        Race.run(() -> { while (!flag) {} });
    }

    // incomplete steps: a loop never ends
    static void anEndlessLoop() {
        while (true) {}
    }

    // incomplete steps: --max-steps (at Threads.java:
    static void anEndlessCount() {
        while (true) count++;
    }

    // fail assertion
    static void aShortSleepOrdersNothing() throws Exception {
        Race.start(() -> count = 1);
        Thread.sleep(10);
        assert count == 1;
    }

    // pass
    static void aLongSleepDoes() throws Exception {
        long before = System.currentTimeMillis();
        Instant then = Instant.now();
        Race.start(() -> turn = 1);
        TimeUnit.SECONDS.sleep(5);
        assert turn == 1 && System.currentTimeMillis() - before >= 5000;
        assert Duration.between(then, Instant.now()).toSeconds() == 5 && new Date().getTime() - before < 6000;
    }

    // pass
    static void pollingTheClock() {
        long end = System.nanoTime() + 2_000_000_000L;
        while (System.nanoTime() < end) {}
    }

    // pass
    static void anInterruptEndsALoopOrASleep() throws Exception {
        Thread spinner = Race.start(() -> { while (!Thread.currentThread().isInterrupted()) {} });
        Thread sleeper = Race.start(() -> { try { Thread.sleep(60_000); assert false; } catch (InterruptedException e) { count++; } });
        spinner.interrupt();
        sleeper.interrupt();
        spinner.join();
        sleeper.join();
        assert count == 1;
    }

    // fail deadlock
    static void aLostNotify() throws Exception {
        Race.run(() -> { synchronized (LOCK) { LOCK.wait(); } }, () -> { synchronized (LOCK) { LOCK.notify(); } });
    }

    // pass
    static void aTimedWaitEnds() throws Exception {
        Race.run(() -> { synchronized (LOCK) { LOCK.wait(50); } }, () -> { synchronized (LOCK) { LOCK.notify(); } });
    }

    // fail exception: IllegalMonitorStateException
    static void notifyWithoutTheMonitor() {
        LOCK.notifyAll();
    }

    // fail deadlock
    static void permitsDoNotAddUp() throws Exception {
        Thread parker = Race.start(() -> { LockSupport.park(); LockSupport.park(); });
        LockSupport.unpark(parker);
        LockSupport.unpark(parker);
    }

    // pass
    static void exitEndsWaitingThreads() {
        Race.start(LockSupport::park);
        try { System.exit(0); } finally { assert false; }
    }

    // fail exception: System.exit: the program exited with status 3
    static void exitWithAnError() throws Exception {
        Race.start(() -> flag = true);
        System.exit(flag ? 3 : 0);
    }

    // pass in 2 runs
    static void propertiesArePutBack() throws Exception {
        assert System.getProperty("mine") == null;
        System.setProperty("mine", "set");
        Race.run(() -> turn = 1, () -> turn = 2);
    }

    // pass
    static void aTimer() throws Exception {
        CountDownLatch rung = new CountDownLatch(1);
        Timer timer = new Timer();
        timer.schedule(new TimerTask() { @Override public void run() { rung.countDown(); } }, 1000);
        rung.await();
        timer.cancel();
    }
}
