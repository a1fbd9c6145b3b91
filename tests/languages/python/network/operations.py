"""What generated programs do to descriptors. It runs on the real kernel, and under everypath."""

import errno
import os
import select
import socket
import struct

HOST = "127.0.0.1"


class PipeEnd:
    """With the methods of a socket."""

    def __init__(self, number):
        self.number = number

    def fileno(self):
        return self.number

    def recv(self, size, flags=0):
        return os.read(self.number, size)

    def send(self, data):
        return os.write(self.number, data)

    def setblocking(self, blocks):
        os.set_blocking(self.number, blocks)

    def dup(self):
        return PipeEnd(os.dup(self.number))

    def close(self):
        if self.number >= 0:
            os.close(self.number)
        self.number = -1


def pair(kind):
    if kind == "pipe":
        return list(map(PipeEnd, os.pipe()))
    if kind == "unix":
        return list(socket.socketpair())
    if kind == "udp":
        ends = [socket.socket(type=socket.SOCK_DGRAM) for _ in range(2)]
        for end in ends:
            end.bind((HOST, 0))
        for end, other in zip(ends, ends[::-1], strict=True):
            end.connect(other.getsockname())
        return ends
    with socket.create_server((HOST, 0)) as listener:
        client = socket.socket()
        client.connect(listener.getsockname())
        ends = [listener.accept()[0], client]
    for end in ends:
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return ends


class World:
    """Ends 0 and 1 are a pair, and so are 2 and 3. End 4 listens, and the rest are unconnected."""

    def __init__(self, kinds, blocks):
        self.ends = [end for kind in kinds for end in pair(kind)]
        self.ends += [socket.create_server((HOST, 0)), socket.socket(), socket.socket()]
        self.address = self.ends[4].getsockname()
        self.ends[6].bind((HOST, 0))
        self.second_client = self.ends[6].getsockname()
        self.poller = select.epoll()
        self.accepted = []
        for end in self.ends:
            end.setblocking(blocks)
        self.timeout = None if blocks else 0

    def close(self):
        for end in [*self.ends, *self.accepted, self.poller]:
            end.close()

    def do(self, name, end, argument=None):
        try:
            return getattr(self, name)(end, argument)
        except OSError as error:
            return errno.errorcode[error.errno]
        except ValueError:
            return "closed"

    def recv(self, end, size):
        return end.recv(size)

    def peek(self, end, size):
        return end.recv(size, socket.MSG_PEEK)

    def send(self, end, data):
        return end.send(data)

    def shut(self, end, how):
        return end.shutdown(how)

    def end(self, end, _):
        return end.close()

    def abort(self, end, _):
        end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        return end.close()

    def has_peer(self, end, _):
        return bool(end.getpeername())

    def error(self, end, _):
        return bool(end.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR))

    def connect(self, end, _):
        return end.connect(self.address)

    def accept(self, end, _):
        """It says who connected."""
        made, peer = end.accept()
        self.accepted.append(made)
        return peer == self.second_client

    def poll(self, end, _):
        poller = select.poll()
        poller.register(end, select.POLLIN | select.POLLOUT)
        return sum(events for _, events in poller.poll(0))

    def select(self, end, other):
        ends = [end, self.ends[other]]
        return list(map(ends.index, select.select(ends, [], [], self.timeout)[0])) or "EAGAIN"

    def watch(self, end, flags):
        return self.poller.register(end, select.EPOLLIN | flags)

    def unwatch(self, end, _):
        return self.poller.unregister(end)

    def wait(self, _end, _):
        numbers = [end.fileno() for end in self.ends]
        return [numbers.index(number) for number, _ in self.poller.poll(self.timeout)] or "EAGAIN"


def alone(kinds, steps):
    world = World(kinds, blocks=False)
    log = [world.do(name, world.ends[at], argument) for name, at, argument in steps]
    world.close()
    return log
