"""Sockets and pipes between a test's own threads, and the libraries that stand on them."""

import asyncio
import ctypes
import http.client
import http.server
import os
import signal
import socket
import socketserver
import ssl
import tempfile
import threading
import time
from contextlib import suppress

import trustme

from everypath import together

LOOPBACK = "127.0.0.1", 0
AUTHORITY = trustme.CA()
SERVING, ASKING = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
AUTHORITY.issue_cert("localhost").configure_cert(SERVING)
AUTHORITY.configure_trust(ASKING)


def expect(end, data):
    assert end.recv(100) == data


def test_a_recv_comes_between_two_sends():
    """fail assertion"""
    ours, theirs = socket.socketpair()
    together(lambda: (theirs.send(b"a"), theirs.send(b"b")), lambda: expect(ours, b"ab"))


def test_a_client_comes_before_its_server_listens():
    """fail exception"""
    with socket.socket() as server:
        server.bind(LOOPBACK)
        together(server.listen, lambda: socket.create_connection(server.getsockname()).close())


def stop_accepting(stop):
    def serve():
        with suppress(OSError):
            server.accept()

    with socket.create_server(LOOPBACK) as server:
        together(serve, lambda: stop(server))


def test_close_does_not_wake_accept():
    """fail deadlock"""
    stop_accepting(socket.socket.close)


def test_shutdown_wakes_accept():
    """pass"""
    stop_accepting(lambda server: server.shutdown(socket.SHUT_RDWR))


def test_closing_a_stream_waits_for_its_reader():
    """fail deadlock"""
    ours, theirs = socket.socketpair()
    stream = ours.makefile("rb")

    def read():
        with suppress(ValueError):
            stream.readline()

    together(read, lambda: (stream.close(), theirs.close()))


def test_large_sends_in_both_directions():
    """fail deadlock"""
    ours, theirs = socket.socketpair()
    together(lambda: ours.sendall(bytes(1 << 20)), lambda: theirs.sendall(bytes(1 << 20)))


def test_tcp_holds_a_megabyte():
    """pass"""
    with socket.create_server(LOOPBACK) as server:
        with socket.create_connection(server.getsockname()) as client:
            client.sendall(bytes(1 << 20))
        assert len(server.accept()[0].makefile("rb").read()) == 1 << 20


def test_the_end_that_closes_first_keeps_its_port():
    """fail exception"""
    with socket.socket() as server:
        server.bind(LOOPBACK)
        server.listen()
        client = socket.create_connection(address := server.getsockname())
        together(client.close, server.accept()[0].close)
    with socket.socket() as again:
        again.bind(address)


def test_a_small_buffer_takes_part_of_a_send():
    """pass"""
    with socket.create_server(LOOPBACK) as server:
        client = socket.create_connection(server.getsockname(), timeout=1)
        client.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
        assert client.send(bytes(1 << 18)) < 1 << 18


def test_an_option_that_is_not_modelled():
    """incomplete unmodelled"""
    socket.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 1)


def test_sigpipe_ends_the_process():
    """fail exception"""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    reading, writing = os.pipe()
    os.close(reading)
    with suppress(BrokenPipeError):
        os.write(writing, b"a")


def test_a_signal_cuts_a_write_short():
    """pass"""
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.alarm(5)
    assert os.write(os.pipe()[1], bytes(1 << 20)) < 1 << 20


def test_a_short_timeout_ends_early():
    """fail exception"""
    ours, theirs = socket.socketpair()
    ours.settimeout(0.05)
    together(lambda: theirs.send(b"a"), lambda: ours.recv(1))


def test_a_long_timeout_takes_virtual_time():
    """pass"""
    ours, _theirs = socket.socketpair()
    ours.settimeout(500)
    began = time.monotonic()
    with suppress(TimeoutError):
        ours.recv(1)
    assert time.monotonic() - began >= 500


def test_a_loop_that_polls_a_socket():
    """pass"""
    ours, theirs = socket.socketpair()
    ours.setblocking(False)

    def poll():
        while True:
            try:
                return ours.recv(1)
            except BlockingIOError:
                continue

    together(poll, lambda: theirs.send(b"a"))


def test_a_number_is_used_again():
    """fail assertion"""
    first = socket.socket()
    number = first.fileno()
    table = {number: first}

    def add():
        made = socket.socket()
        table[made.fileno()] = made

    together(add, lambda: (first.close(), table.pop(number)))
    assert len(table) == 1


def test_a_socket_that_is_closed_by_number_closes_the_next():
    """fail exception"""
    first = socket.socket()
    os.close(first.fileno())
    with socket.socket() as second:
        del first
        second.getsockname()


def test_a_dropped_socket_ends_the_stream():
    """pass"""
    ends = [list(socket.socketpair())]
    ours = ends[0].pop()
    together(lambda: expect(ours, b""), lambda: (ends[0].append(None), ends.clear()))


def test_streams_on_a_pipe():
    """pass"""
    reading, writing = os.pipe()

    def write():
        with open(writing, "w") as stream:
            print("a", file=stream, flush=True)
            print("b", file=stream)

    def read():
        with open(reading) as stream:
            assert stream.read() == "a\nb\n"

    together(write, read)


def test_a_named_pipe():
    """pass"""
    with tempfile.TemporaryDirectory() as folder:
        os.mkfifo(f"{folder}/pipe")
        ends = [os.open(f"{folder}/pipe", mode) for mode in (os.O_RDWR, os.O_WRONLY)]
        together(lambda: os.read(ends[0], 1), lambda: os.write(ends[1], b"a"))
        list(map(os.close, ends))


def test_c_code_writes_to_a_pipe():
    """incomplete unmodelled"""
    reading, writing = os.pipe()
    together(lambda: os.read(reading, 1), lambda: ctypes.CDLL(None).write(writing, b"a", 1))


class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *_):
        pass


def test_http():
    """pass"""
    with http.server.HTTPServer(LOOPBACK, Page) as server:
        client = http.client.HTTPConnection(*server.server_address)
        client.request("GET", "/")
        threading.Thread(target=server.handle_request).start()
        assert client.getresponse().read() == b"ok"


class Shouting(socketserver.DatagramRequestHandler):
    def handle(self):
        self.wfile.write(self.rfile.read().upper())


def ask_for_a_datagram(server, client):
    with server, client:
        serving = threading.Thread(target=server.serve_forever)
        serving.start()
        client.sendto(b"a", server.server_address)
        assert client.recvfrom(9) == (b"A", server.server_address)
        server.shutdown()
        serving.join()


def test_udp():
    """pass"""
    client = socket.socket(type=socket.SOCK_DGRAM)
    ask_for_a_datagram(socketserver.UDPServer(LOOPBACK, Shouting), client)


def test_unix_sockets_with_names():
    """pass"""
    with tempfile.TemporaryDirectory() as folder:
        client = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        client.bind(f"{folder}/client")
        ask_for_a_datagram(socketserver.UnixDatagramServer(f"{folder}/server", Shouting), client)


def test_tls_records_come_one_at_a_time():
    """fail assertion"""
    ours, theirs = socket.socketpair()

    def serve():
        with SERVING.wrap_socket(theirs, server_side=True) as secure:
            secure.sendall(b"a")
            secure.sendall(b"b")
            secure.recv(1)

    threading.Thread(target=serve, daemon=True).start()
    expect(ASKING.wrap_socket(ours, server_hostname="localhost"), b"ab")


def test_threads_share_a_tls_context():
    """pass"""

    def wrap():
        ASKING.wrap_bio(ssl.MemoryBIO(), ssl.MemoryBIO(), server_hostname="localhost").cipher()

    together(wrap, wrap)


async def test_asyncio_streams():
    """pass"""

    async def echo(reader, writer):
        writer.write(await reader.readline())
        writer.close()

    async with await asyncio.start_server(echo, *LOOPBACK) as server:
        reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
        writer.write(b"a\n")
        assert await reader.read() == b"a\n"
        writer.close()


async def test_a_stream_reads_what_a_thread_has_sent_so_far():
    """fail assertion"""
    ours, theirs = socket.socketpair()
    reader, _writer = await asyncio.open_connection(sock=ours)
    threading.Thread(target=lambda: (theirs.send(b"a"), theirs.send(b"b"))).start()
    assert await reader.read(9) == b"ab"
