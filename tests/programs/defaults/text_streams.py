"""A text stream's standard codec is a part of its one step. Any other Python code in it is not."""

import codecs
import io
import threading


def twice(job):
    threads = [threading.Thread(target=job) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def text_over(raw, **options):
    return io.TextIOWrapper(raw, write_through=True, **{"encoding": "utf-8", **options})


def test_each_write_of_print_is_one_step():
    """pass in 6 runs"""
    stream = text_over(io.BytesIO())
    twice(lambda: print("x", end="", file=stream))
    assert stream.buffer.getvalue() == b"xx"


def test_each_read_gets_a_line_of_its_own():
    """pass in 2 runs"""
    stream = text_over(io.BytesIO("a\nb\n".encode("utf-16")), encoding="utf-16")
    twice(stream.readline)
    assert stream.read() == ""


def test_a_line_end_is_a_write_of_its_own():
    """fail assertion"""
    stream = text_over(io.BytesIO())
    twice(lambda: print("x", file=stream))
    assert stream.buffer.getvalue() == b"x\nx\n"


class Counting(io.BytesIO):
    count = 0

    def write(self, data):
        self.count += 1
        return len(data)


def test_a_stream_beneath_is_observed():
    """fail assertion"""
    raw = Counting()
    streams = [text_over(raw), text_over(raw)]
    kept = streams.copy()
    twice(lambda: streams.pop().write("x"))
    assert raw.count == len(kept)


errors_seen = 0


def count_error(error):
    global errors_seen
    errors_seen += 1
    return "?", error.end


codecs.register_error("counted", count_error)


def test_an_error_handler_is_observed():
    """fail assertion"""
    twice(lambda: text_over(io.BytesIO(), encoding="ascii", errors="counted").write("é"))
    assert errors_seen == 2


def test_a_shared_decoder_is_observed():
    """fail assertion"""
    decoder, texts = codecs.getincrementaldecoder("utf-8")(), []
    decoder.decode(b"\xc3")
    decoder.errors = "replace"
    twice(lambda: texts.append(decoder.decode(b"\xa9")))
    assert texts.count("é") == 1
