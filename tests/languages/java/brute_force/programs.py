"""Random programs of two or three threads, and their Java source.

A statement is a tuple that starts with its kind. A block's last item is its statements.
"""

from pathlib import Path
from string import Template

FRAME = Template(Path(__file__).with_name("Generated.java.template").read_text())
VARIABLES = ("x", "y", "CELLS[0]", "CELLS[1]")

# What each simple statement is in Java. `s +=` notes what the thread saw.
JAVA = {
    "read": "s += {0};",
    "write": "{0} = {1};",
    "increase": "{0}++;",
    "spin": "while ({0} == 0) Thread.onSpinWait();",
    "add": "s += ATOMIC.getAndAdd({0});",
    "swap": "s += ATOMIC.getAndSet({0});",
    "cas": "s += ATOMIC.compareAndSet({0}, {1}) ? 1 : 0;",
    "acquire": "PERMITS.acquire({0});",
    "try acquire": "s += PERMITS.tryAcquire({0}) ? 1 : 0;",
    "release": "PERMITS.release({0});",
    "count down": "LATCH.countDown();",
    "await latch": "LATCH.await();",
    "timed await": "s += LATCH.await(1, TimeUnit.MILLISECONDS) ? 1 : 0;",
    "put": "QUEUE.put({0});",
    "take": "s += QUEUE.take();",
    "poll": "s += orMinusOne(QUEUE.poll());",
    "map get": "s += orMinusOne(MAP.get({0}));",
    "map put": "s += orMinusOne(MAP.putIfAbsent({0}, {1}));",
    "map remove": "s += orMinusOne(MAP.remove({0}));",
    "map size": "s += MAP.size();",
    "interrupt": "THREADS[{0}].interrupt();",
    "interrupted": "s += Thread.interrupted() ? 1 : 0;",
    "is alive": "s += THREADS[{0}].isAlive() ? 1 : 0;",
    "join": "THREADS[{0}].join();",
    "wait": "MONITOR.wait();",
    "timed wait": "MONITOR.wait(1);",
    "notify": "MONITOR.notify();",
    "notify all": "MONITOR.notifyAll();",
    "await": "CHANGED.await();",
    "signal": "CHANGED.signal();",
}
BLOCKS = {
    "monitor": "synchronized (MONITOR) {{ {body} }}",
    "lock": "LOCK.lock(); try {{ {body} }} finally {{ LOCK.unlock(); }}",
    "interruptibly": "LOCK.lockInterruptibly(); try {{ {body} }} finally {{ LOCK.unlock(); }}",
    "try lock": "if (!LOCK.tryLock()) s += 9; else try {{ {body} }} finally {{ LOCK.unlock(); }}",
    "reading": "READ.lock(); try {{ {body} }} finally {{ READ.unlock(); }}",
    "timed reading": (
        "if (!READ.tryLock(1, TimeUnit.MILLISECONDS)) s += 9; "
        "else try {{ {body} }} finally {{ READ.unlock(); }}"
    ),
    "writing": "WRITE.lock(); try {{ {body} }} finally {{ WRITE.unlock(); }}",
    "if": "if ({0} == {1}) {{ {body} }}",
    "if input": "if (input * 3 > {0}) {{ s += 7; {body} }}",
}
# A program draws on a few of these, so that its threads meet.
THEMES = (
    ("read", "write", "increase", "if"),
    ("read", "write", "spin"),
    ("add", "swap", "cas"),
    ("acquire", "try acquire", "release"),
    ("count down", "await latch", "timed await"),
    ("put", "take", "poll"),
    ("map get", "map put", "map remove", "map size"),
    ("interrupt", "interrupted", "join", "is alive"),
    ("monitor",),
    ("monitor", "interrupt"),
    ("lock", "try lock", "interruptibly"),
    ("lock", "interruptibly", "interrupt"),
    ("reading", "writing"),
    ("reading", "timed reading", "writing", "join"),
    ("if input", "write", "read"),
)
INSIDE = {
    "monitor": ("wait", "timed wait", "notify", "notify", "notify all"),
    "lock": ("await", "signal"),
}


def generate(random):
    kinds = [kind for theme in random.sample(THEMES, 2) for kind in theme]
    count = random.choice((2, 3))

    def statement(me, depth, also=()):
        kind = random.choice(also if also and random.random() < 0.7 else kinds)
        if kind in BLOCKS and depth > 1:
            kind = "increase"
        variable, small = random.choice(VARIABLES[: random.choice((2, 4))]), random.randrange(2)
        if kind in BLOCKS:
            inner = [
                statement(me, depth + 1, INSIDE.get(kind, ()))
                for _ in range(1 + (random.random() < 0.2))
            ]
            return kind, *{"if": (variable, small), "if input": (3 * small,)}.get(kind, ()), inner
        if kind in ("interrupt", "join", "is alive"):
            return kind, random.choice([other for other in range(count) if other != me])
        if kind in ("read", "write", "increase", "spin"):
            return kind, variable, random.randrange(3)
        return kind, small + (kind in ("acquire", "try acquire", "release")), random.randrange(3)

    return [[statement(me, 0) for _ in range(random.randint(1, 5 - count))] for me in range(count)]


def uses_input(program):
    return "if input" in repr(program)


def java_source(name, program):
    def text(statements):
        return " ".join(
            BLOCKS[kind].format(*rest, body=text(rest[-1]))
            if kind in BLOCKS
            else JAVA[kind].format(*rest)
            for kind, *rest in statements
        )

    bodies = ",".join(
        f'\n            input -> {{ String s = ""; {text(body)} return s; }}' for body in program
    )
    drawn = "Input.anyInt(-1, 2)" if uses_input(program) else "0"
    return FRAME.substitute(name=name, count=len(program), bodies=bodies, input=drawn)
