"""Makes the same random calls on real files and on the view, and prints where they first differ."""

import hashlib
import os
import random
import shutil
import stat
import sys
import traceback
from pathlib import Path

from everypath.languages.python.sandbox.phases import sandbox

NAMES = "a b d e link far twin new".split()
ENDINGS = [""] * 12 + ["/", "/.", "/.."]
FLAGS = [os.O_CREAT, os.O_EXCL, os.O_TRUNC, os.O_APPEND, os.O_NOFOLLOW]


def plant(root):
    (root / "d" / "e").mkdir(parents=True)
    for name in ("a", "b", "d/a", "d/e/b"):
        (root / name).write_text(name * 3)
    (root / "link").symlink_to("d")
    (root / "d" / "link").symlink_to("../b")
    (root / "far").symlink_to(root / "d" / "e")
    os.link(root / "a", root / "d" / "twin")


def contents(root):
    """Everything that a change would show in, but for times of access."""
    return [
        (path, status[:4], status.st_mtime_ns, status.st_ctime_ns, status.st_size)
        for folder, folders, files in os.walk(root)
        for path in [folder, *(os.path.join(folder, name) for name in folders + files)]
        for status in [os.lstat(path)]
    ]


class Caller:
    def __init__(self, root, seed):
        self.root, self.random = str(root), random.Random(seed)
        self.descriptors, self.log = [], []

    def path(self):
        pick = self.random.choice
        name = pick(["", "", "", "d/", "d/", "d/e/", "link/", "far/", "new/", "d/../"]) + pick(
            NAMES
        )
        return pick(["", "", f"{self.root}/"]) + name + pick(ENDINGS)

    def open(self, path, flags):
        self.descriptors.append(os.open(path, flags, 0o644))

    def in_folder(self, path, name):
        folder = os.open(path, os.O_RDONLY)
        try:
            os.close(os.open(name, os.O_WRONLY | os.O_CREAT, 0o644, dir_fd=folder))
            return sorted(os.listdir(folder))
        finally:
            os.close(folder)

    def visit(self, path):
        os.chdir(path)
        try:
            return os.getcwd(), sorted(os.listdir()), os.path.exists("../b")
        finally:
            os.chdir(self.root)

    def call(self):
        path, other, pick = self.path(), self.path(), self.random.choice
        flags = pick([os.O_RDONLY, os.O_WRONLY, os.O_RDWR]) | pick(FLAGS) | pick([0, *FLAGS])
        held = pick(self.descriptors or [-1])
        name = pick(NAMES)
        inside = path.removesuffix("/..")
        calls = {
            "read": lambda: Path(path).read_text(),
            "write": lambda: Path(path).write_text(name),
            "stat": lambda: described(os.stat(path)),
            "lstat": lambda: described(os.lstat(os.fsencode(path))),
            "access": lambda: os.access(path, os.F_OK),
            "same": lambda: os.path.samefile(path, other),
            "list": lambda: sorted(os.listdir(inside)),
            "scan": lambda: sorted((e.path, e.is_dir(), e.is_file()) for e in os.scandir(inside)),
            "mkdir": lambda: os.mkdir(path),
            "rmdir": lambda: os.rmdir(path),
            "unlink": lambda: os.unlink(path),
            "rename": lambda: os.rename(path, other),
            "link": lambda: os.link(path, other, follow_symlinks=False),
            "symlink": lambda: os.symlink(name, path),
            "readlink": lambda: os.readlink(path),
            "chmod": lambda: os.chmod(inside, 0o750),
            "truncate": lambda: os.truncate(path, 2),
            "copy": lambda: shutil.copy2(inside, other.removesuffix("/..")),
            "rmtree": lambda: shutil.rmtree(inside.removesuffix("/.")),
            "real path": lambda: os.path.realpath(path),
            "open": lambda: self.open(inside, flags),
            "in folder": lambda: self.in_folder(inside, name),
            "visit": lambda: self.visit(inside),
            "read held": lambda: os.read(held, 4),
            "write held": lambda: os.write(held, b"xy"),
            "stat held": lambda: described(os.fstat(held))[:3] if is_file(held) else None,
        }
        kind = pick(list(calls))
        try:
            result = calls[kind]()
        except OSError as error:
            # A call that is wrong in two ways may give either error.
            is_plain = kind not in ("rename", "link", "copy", "scan") and path[-1] not in "/."
            result = (error.errno, error.filename, error.filename2) if is_plain else "error"
        self.log.append(f"{kind} {path} {other} {flags:o}: {result}".replace(self.root, "ROOT"))

    def make(self, count):
        for _ in range(count):
            self.call()

    def close(self):
        while self.descriptors:
            os.close(self.descriptors.pop())

    def survey(self):
        for folder, folders, files in os.walk(self.root):
            folders.sort()
            for path in (Path(folder, name) for name in sorted(folders + files)):
                data = path.read_bytes() if path.is_file() else b""
                facts = described(path.lstat()), hashlib.sha1(data).hexdigest()
                self.log.append(f"{path} {facts}".replace(self.root, "ROOT"))


def is_file(descriptor):
    return stat.S_ISREG(os.fstat(descriptor).st_mode)


def described(status):
    sizes = (status.st_nlink, status.st_size) if stat.S_ISREG(status.st_mode) else ()
    return oct(status.st_mode), *sizes


def phases(root, seed, begin_test, seal):
    """Some calls stand for an import's, and some for a wider fixture's."""
    os.chdir(root)
    caller = Caller(root, seed)
    caller.make(seed % 3 * 8)
    caller.close()
    begin_test()
    caller.make(seed % 4 * 8)
    seal()
    return caller


def run(caller):
    caller.make(60)
    caller.survey()
    return caller.log


def compare(folder, seed):
    real, viewed, scratch = (folder / name for name in ("real/tree", "view/tree", "scratch"))
    for root in (real, viewed):
        plant(root)
    scratch.mkdir()
    before = contents(viewed.parent)
    if (pid := os.fork()) == 0:
        try:
            caller = phases(real, seed, int, int)
            expected = run(caller)
            caller.close()
            sandbox.open(str(scratch), outside=False)
            caller = phases(viewed, seed, lambda: sandbox.begin_test(outside=False), sandbox.seal)
            state = caller.random.getstate(), caller.log[:], len(caller.descriptors)
            for _ in range(2):
                sandbox.begin_run()
                for at, (theirs, ours) in enumerate(zip(expected, run(caller), strict=False)):
                    assert theirs == ours, "\n".join([*expected[:at], theirs, "but", ours])
                assert len(caller.log) == len(expected) and not sandbox.doubt()
                sandbox.end_run()
                caller.random.setstate(state[0])
                caller.log = state[1][:]
                while len(caller.descriptors) > state[2]:
                    os.close(caller.descriptors.pop())
        except BaseException:
            print(f"seed {seed}:", traceback.format_exc(), flush=True)
        finally:
            os._exit(0)
    assert os.waitpid(pid, 0)[1] == 0
    assert contents(viewed.parent) == before, f"seed {seed} changed the real files"


if __name__ == "__main__":
    for seed in range(*map(int, sys.argv[2:])):
        compare(Path(sys.argv[1]).resolve() / str(seed), seed)
