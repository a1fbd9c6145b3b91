"""The shared objects. Only they are listed by hand: their operations are found by trial."""

from dataclasses import dataclass

# Enough items to widen a window, and few enough for a search that takes a step for each.
SIZE = 16
# Two jobs that drain one iterator have a schedule for each way of sharing its items.
SHORT = 4
# Holds open the windows of operations that are too quick to be caught at SIZE.
LONG = 100


@dataclass(frozen=True, slots=True)
class Sample:
    name: str
    make: str  # an expression for `x`, of the range `n`, or of `base` if there is one
    contents: str = "x"
    weight: int = 1  # its share of the pairs
    size: int = SIZE
    base: "Sample | None" = None  # the container that `x` looks into
    fill: str = ""  # a statement that follows `make`
    arguments: tuple[str, ...] = ()  # what its methods need beyond the common pool
    left_out: tuple[str, ...] = ()  # members that are not tried
    is_endless: bool = False

    @property
    def setup(self) -> str:
        lines = [f"n = range({self.size})"]
        lines += [f"base = {self.base.make}"] if self.base else []
        return "\n".join([*lines, f"x = {self.make}", *filter(None, [self.fill])])

    @property
    def final(self) -> str:
        return f"({self.contents}, base)" if self.base else self.contents


def iterator(name: str, make: str, base: Sample | None = None, *, endless: bool = False) -> Sample:
    return Sample(name, make, "rest(x)", size=SHORT, base=base, is_endless=endless)


NUMBERED = "{i: i + 1 for i in n}"
NAMED = "{chr(97 + i % 26): i for i in n}"
LINES = "''.join([f'{i},{i}\\n' for i in n])"
SQL = ("'select n from t'", "'insert into t values (50)'", "'update t set n = n + 1'")
BYTES = ("bytes(range(64)) * 64",)  # long enough for C code to let go of the interpreter

LIST = Sample("list", "list(n)", weight=12)
DICT = Sample("dict", NUMBERED, weight=10)
SET = Sample("set", "set(n)", weight=8)
BYTEARRAY = Sample("bytearray", "bytearray([97 + i for i in n])", weight=5)
DEQUE = Sample("deque", "collections.deque(n)", weight=6)
ORDERED = Sample("OrderedDict", f"collections.OrderedDict({NUMBERED})", weight=5)
ARRAY = Sample("array", "array.array('i', n)", weight=4)

SAMPLES = (
    LIST,
    DICT,
    SET,
    BYTEARRAY,
    DEQUE,
    ORDERED,
    ARRAY,
    Sample("unsorted list", "[i * 7 % 16 for i in n]", weight=4),
    Sample("list of str", "[str(i) for i in n]", weight=2, arguments=("'3'",)),
    Sample("list of pairs", "[(i, i) for i in n]", weight=2, arguments=("(3, 3)",)),
    Sample("short list", "list(n)", weight=2, size=2),
    Sample("list subclass", "Items(n)", weight=2),
    Sample("dict of str", NAMED, weight=4),
    Sample("short dict", NUMBERED, size=2),
    Sample("dict subclass", f"Table({NUMBERED})", weight=2),
    Sample("short set", "set(n)", size=2),
    Sample("long list", "list(n)", "checksum(x)", size=LONG),
    Sample("long dict", NUMBERED, "checksum(x)", size=LONG),
    Sample("long set", "set(n)", "checksum(x)", size=LONG),
    Sample("long bytearray", "bytearray(n)", "checksum(x)", size=LONG),
    Sample("bounded deque", "collections.deque(n, len(n))", weight=2),
    Sample("defaultdict", f"collections.defaultdict(int, {NUMBERED})", weight=3),
    Sample("defaultdict of list", "collections.defaultdict(list, {i: [i] for i in n})", size=SHORT),
    Sample("Counter", f"collections.Counter({NUMBERED})", "dict(x)", weight=3, size=SHORT),
    Sample("memoryview", "memoryview(base)", "x.tolist()", weight=2, base=BYTEARRAY),
    Sample("dict keys", "base.keys()", "None", weight=2, base=DICT),
    Sample("dict values", "base.values()", "None", weight=2, base=DICT),
    Sample("dict items", "base.items()", "None", weight=2, base=DICT, arguments=("(3, 4)",)),
    Sample("OrderedDict items", "base.items()", "None", base=ORDERED, arguments=("(3, 4)",)),
    Sample("mappingproxy", "types.MappingProxyType(base)", "None", base=DICT),
    iterator("list iterator", "iter(base)", LIST),
    iterator("reversed list", "reversed(base)", LIST),
    iterator("dict iterator", "iter(base)", DICT),
    iterator("dict items iterator", "iter(base.items())", DICT),
    iterator("reversed dict", "reversed(base)", DICT),
    iterator("set iterator", "iter(base)", SET),
    iterator("deque iterator", "iter(base)", DEQUE),
    iterator("OrderedDict iterator", "iter(base)", ORDERED),
    iterator("bytearray iterator", "iter(base)", BYTEARRAY),
    iterator("array iterator", "iter(base)", ARRAY),
    iterator("tuple iterator", "iter(tuple(n))"),
    iterator("range iterator", "iter(n)"),
    iterator("str iterator", "iter('abcd')"),
    iterator("reversed tuple", "reversed(tuple(n))"),
    iterator("enumerate", "enumerate(base)", LIST),
    iterator("zip", "zip(base, n)", LIST),
    iterator("map", "map(abs, base)", LIST),
    iterator("filter", "filter(None, base)", LIST),
    iterator("generator", "produce(n)"),
    iterator("generator expression", "(i for i in base)", LIST),
    iterator("count", "itertools.count(len(n))", endless=True),
    iterator("count by steps", "itertools.count(0.5, len(n))", endless=True),
    iterator("cycle", "itertools.cycle(n)", endless=True),
    iterator("repeat", "itertools.repeat(1, len(n))"),
    iterator("chain", "itertools.chain(n[:2], list(n[2:]))"),
    iterator("islice", "itertools.islice(list(n), 1, 4)"),
    iterator("accumulate", "itertools.accumulate(n)"),
    iterator("pairwise", "itertools.pairwise(n)"),
    iterator("batched", "itertools.batched(n, 2)"),
    iterator("product", "itertools.product(n[:2], n[2:])"),
    iterator("combinations", "itertools.combinations(n, 3)"),
    iterator("permutations", "itertools.permutations(n[:2])"),
    iterator("zip_longest", "itertools.zip_longest(n, n[:2])"),
    iterator("takewhile", "itertools.takewhile((3).__gt__, n)"),
    iterator("dropwhile", "itertools.dropwhile((1).__gt__, n)"),
    iterator("compress", "itertools.compress(n, (1, 0, 1, 1))"),
    iterator("starmap", "itertools.starmap(pow, zip(n, n))"),
    iterator("groupby", "map(operator.itemgetter(0), itertools.groupby(n))"),
    iterator("tee", "itertools.tee(n)[0]"),
    iterator("finditer", "map(re.Match.group, re.finditer('.', 'abcd'))"),
    iterator("iter_unpack", "struct.iter_unpack('B', bytes(n))"),
    iterator("csv reader", f"csv.reader({LINES}.split())"),
    Sample(
        "csv writer", "csv.writer(text := io.StringIO())", "text.getvalue()", arguments=("['ab']",)
    ),
    Sample("StringIO", f"io.StringIO({LINES})", "(x.tell(), x.getvalue())", 3, SHORT),
    Sample("BytesIO", f"io.BytesIO({LINES}.encode())", "(x.tell(), x.getvalue())", 3, SHORT),
    Sample(
        "BufferedRandom",
        f"io.BufferedRandom(io.BytesIO({LINES}.encode()))",
        "(x.tell(), x.seek(0), x.read())",
        size=SHORT,
    ),
    Sample(
        "TextIOWrapper",
        f"io.TextIOWrapper(io.BytesIO({LINES}.encode()), 'utf-8')",
        "(x.read(), x.seek(0), x.read())",
        size=SHORT,
    ),
    Sample(
        "mmap",
        "mmap.mmap(-1, len(n), mmap.MAP_PRIVATE)",
        "(x.tell(), x[:])",
        fill="x[:] = bytes(n)",
    ),
    Sample("ctypes array", "(ctypes.c_int * len(n))(*n)", "x[:]"),
    Sample(
        "incremental decoder",
        "codecs.getincrementaldecoder('shift_jis')()",
        "x.getstate()",
        fill=r"x.decode(b'\x82')",
        arguments=(r"b'\x82'", r"b'\xa0\x82'"),
    ),
    Sample("Pickler", "pickle.Pickler(data := io.BytesIO())", "data.getvalue()"),
    Sample("TreeBuilder", "ElementTree.TreeBuilder()", "x.close()", fill="x.start('root', {})"),
    Sample("cell", "types.CellType(n[0])", "x.cell_contents"),
    Sample("SimpleNamespace", f"types.SimpleNamespace(**{NAMED})", "vars(x)", 2, SHORT),
    Sample("instance", "Plain(n[0])", "vars(x)", weight=3),
    Sample("instance with slots", "Slotted(n[0])"),
    Sample(
        "class",
        "type('Made', (), {'a': n[0], 'b': 0})",
        "(x.__name__, [getattr(x, name, None) for name in ('a', 'b', 'ab')])",
        weight=2,
    ),
    Sample("function", "lambda a=n[0], *, b=0: (a, b)", "(x(), x.__name__, vars(x))"),
    Sample("exception", "ValueError(*n)", "(x.args, x.__cause__, vars(x))", size=SHORT),
    Sample("partial", "functools.partial(gather, *n, a=1)", "(x(), vars(x))", size=SHORT),
    Sample("lru_cache", "functools.lru_cache(2)(negate)", "x.cache_info()", fill="x(1)"),
    Sample("cache", "functools.cache(abs)", "x.cache_info()", fill="x(1)"),
    Sample("sha256", "hashlib.sha256(bytes(n))", arguments=BYTES),
    Sample("blake2b", "hashlib.blake2b(bytes(n))", "x.hexdigest()", arguments=BYTES),
    Sample("compressobj", "zlib.compressobj(1, 8, 9, 1)", "x.flush()", arguments=BYTES),
    Sample(
        "decompressobj",
        "zlib.decompressobj()",
        "(x.eof, x.unused_data, x.unconsumed_tail, x.flush())",
        arguments=(r"b'x\x9cKLJNI\x05\x00\x05\xc8\x01\xf0'",),
    ),
    Sample("Struct", "struct.Struct('2B')", "(x.format, x.size)", arguments=("'h'",)),
    Sample("decimal Context", "decimal.Context(1, traps=[])", arguments=("decimal.Decimal(25)",)),
    Sample("Random", "random.Random(n[0])", "x.random()", weight=2),
    Sample("Element", "tree(n)", weight=2, arguments=("ElementTree.Element('new')", "'e3'")),
    Sample(
        "SimpleQueue",
        "queue.SimpleQueue()",
        "[x.get() for _ in range(x.qsize())]",
        size=SHORT,
        fill="for i in n: x.put(i)",
    ),
    Sample(
        "sqlite3 Connection",
        "database(n)",
        "(x.in_transaction, x.execute('select n from t').fetchall())",
        size=SHORT,
        arguments=SQL,
        # The first opens a file, and deleting any other crashes the interpreter on one thread.
        left_out=("__init__", "autocommit", "row_factory", "text_factory"),
    ),
    Sample(
        "sqlite3 Cursor",
        "database(n).execute('select n from t')",
        "(x.rowcount, x.lastrowid, x.fetchall())",
        size=SHORT,
        arguments=SQL,
        left_out=("row_factory",),  # deleting it crashes the next fetch
    ),
)


def twin(sample: Sample) -> str:
    """An expression for another object of the sample's type, which shares half of its items."""
    make = f"(lambda base: {sample.make})({sample.base.make})" if sample.base else sample.make
    return f"(lambda n: {make})(range({sample.size // 2}, {sample.size * 3 // 2}))"
