"""Random tests of a byte and a bit, in Java's arithmetic, and which of them each input passes."""

TYPES = {"int": 32, "long": 64, "short": 16, "byte": 8}
CONSTANTS = (0, 1, -1, 3, 7, 31, 33, 100, 255, -128, 65_537, 2**31 - 1, -(2**31), 0x9E3779B)


def signed(number, bits):
    number &= (1 << bits) - 1
    return number - (number >> bits - 1 << bits)


def toward_zero(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


OPERATORS = {
    "+": lambda a, b, bits: a + b,
    "-": lambda a, b, bits: a - b,
    "*": lambda a, b, bits: a * b,
    "/": lambda a, b, bits: toward_zero(a, b),
    "%": lambda a, b, bits: a - b * toward_zero(a, b),
    "&": lambda a, b, bits: a & b,
    "|": lambda a, b, bits: a | b,
    "^": lambda a, b, bits: a ^ b,
    "<<": lambda a, b, bits: a << b % bits,
    ">>": lambda a, b, bits: a >> b % bits,
    ">>>": lambda a, b, bits: a % (1 << bits) >> b % bits,
}


def expression(random, depth):
    """Its text, its width, and its value as a function of the two inputs."""
    if not depth:
        constant = random.choice(CONSTANTS)
        leaves = [("a", 32, lambda a, b: a)] * 3 + [("b", 32, lambda a, b: b)]
        return random.choice([*leaves, *[(f"({constant})", 32, lambda a, b: constant)] * 2])
    text, bits, value = expression(random, depth - 1)
    if random.random() < 0.3:
        cast = random.choice([*TYPES, "char"])
        if cast == "char":
            return f"(int) (char) ({text})", 32, lambda a, b: value(a, b) & 0xFFFF
        return (
            f"(({cast}) {text})",
            max(TYPES[cast], 32),
            lambda a, b: signed(value(a, b), TYPES[cast]),
        )
    symbol = random.choice(list(OPERATORS))
    other_text, other_bits, other = expression(random, random.randrange(depth))
    width = bits if symbol in ("<<", ">>", ">>>") else max(bits, other_bits)

    def result(a, b):
        return signed(OPERATORS[symbol](value(a, b), other(a, b), width), width)

    return f"({text} {symbol} {other_text})", width, result


def generate(random):
    """The body of a method that throws which tests held, and all that it can throw."""
    tests = [
        (expression(random, 3), expression(random, 1), random.random() < 0.7) for _ in range(3)
    ]
    lines = [
        f's += {left[0]} {"<" if less else "=="} {right[0]} ? "T" : "F";'
        for left, right, less in tests
    ]

    def outcome(a, b):
        try:
            pairs = [(left[2](a, b), right[2](a, b), less) for left, right, less in tests]
        except ZeroDivisionError:
            return "/ by zero"
        return "".join("FT"[x < y if less else x == y] for x, y, less in pairs)

    start = 'int a = Input.anyByte(), b = Input.anyInt(0, 1); String s = "";'
    body = " ".join([start, *lines, "throw new Error(s);"])
    return body, {outcome(a, b) for a in range(-128, 128) for b in (0, 1)}
